class_name ThrongParty
extends RefCounted
## The player's party.

var id := 0
## Rises with each change.
var version := 0
## A member's [code]character[/code].
var leader := 0
## In the order of their joining.
var members: Array[Member] = []


class Member:
	## A character's id, not an entity's.
	var character := 0
	var name := ""
	## Empty while the member is in no zone.
	var zone := ""
	var health_percent := 0
