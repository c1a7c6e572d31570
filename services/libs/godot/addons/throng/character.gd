class_name ThrongCharacter
extends RefCounted
## One of an account's characters, as the lobby lists it.

## All 64 bits count, so show it with [method String.num_uint64].
var id := 0
var name := ""
var zone := ""
## What the game shows of it, in the game's own encoding. It may be empty.
var summary := PackedByteArray()
