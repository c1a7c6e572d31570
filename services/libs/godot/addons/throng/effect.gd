class_name ThrongEffect
extends RefCounted
## One target's share of something that happened, or the whole of it if no target is in view.

## The game's number for what happened.
var kind := 0
var urgent := false
## In the game's own encoding.
var data := PackedByteArray()
## An entity's id, or 0 if there is none or it is not in view.
var source := 0
var target := 0
var amount := 0
