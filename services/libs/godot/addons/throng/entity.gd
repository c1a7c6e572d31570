class_name ThrongEntity
extends RefCounted
## Something in the player's view, with its public state as of the drawn time.

var id := 0
## The game's number for what sort of thing this is.
var kind := 0
## Whether it is a corpse or scenery.
var inert := false
## The slots that are set, by index, in the game's own encoding.
var slots: Dictionary[int, PackedByteArray] = {}


## A slot that is not set is empty.
func slot(index: int) -> PackedByteArray:
	return slots.get(index, PackedByteArray())
