extends "../support/client_case.gd"
## The spawner and the player, on frames that the sample game does not send at will.

const Frames := preload("../support/frames.gd")
const Reader := Sample.Reader
const ScriptedServer := preload("../support/scripted_server.gd")
const Spawner := preload("res://addons/throng/spawner.gd")
const Walker := preload("res://demo/walker.gd")
const WALKER := preload("res://demo/walker.tscn")

var _server := ScriptedServer.new()
var _spawner := Spawner.new()
var _walker: Walker = WALKER.instantiate()
var _tick := 10


func test_the_spawner_follows_placements_and_nodes_that_the_game_frees() -> void:
	await _enter([1, 2, 3])
	await until(func() -> bool: return _spawner.get_child_count() == 3, "three nodes")
	_server.send(Frames.item(Frames.Kind.PLACEMENT, Frames.placement(1)))
	await until(func() -> bool: return not _spawner.node_of(1), "the own node to go")
	_server.send(Frames.item(Frames.Kind.PLACEMENT, Frames.placement(2)))
	await until(func() -> bool: return _spawner.node_of(1) != null, "the old body to show")
	equal(_spawner.node_of(2), null)
	_spawner.node_of(3).free()
	await sleep(0.1)
	equal(_spawner.node_of(3), null)
	near(_spawner.node_of(1).position, Vector3.RIGHT, 0.001)
	_send_tick(Frames.Writer.new().add_int(6, 3).add_int(6, 1))
	await until(func() -> bool: return _spawner.get_child_count() == 0, "the rest to leave")


func test_a_player_put_aboard_waits_for_its_carrier_and_goes_with_it() -> void:
	await _enter([1])
	var aboard := Frames.Writer.new().add_int(1, 5).add_vector3(2, Vector3(0, 0, 1))
	var placement := Frames.placement(1, Vector3(5, 0, 1)).add_message(6, aboard)
	_server.send(Frames.item(Frames.Kind.PLACEMENT, placement))
	await hear("placed_aboard")
	await sleep(0.2)
	equal([_walker.player.can_move, _walker.position], [false, Vector3(5, 0, 1)])
	_send_tick(Frames.Writer.new().add_message(1, Frames.entity(5)))
	await until(func() -> bool: return _walker.player.can_move, "the carrier")
	await until(_walker.is_on_floor, "the deck")

	var turned := Frames.Writer.new().add_sint(2, 900).add_sint(8, 90).add_int(11, 1)
	var change := Frames.Writer.new().add_int(1, 5).add_message(4, turned)
	_send_tick(Frames.Writer.new().add_message(4, change))
	await until(func() -> bool: return _walker.position.x > 8.0, "the carrier to move")
	await sleep(0.3)
	near(_walker.position, Vector3(10, 0, 0), 0.02)
	near(_walker.basis.z, Vector3.RIGHT, 0.01, "it has turned too")
	equal(_walker.player.carrier, 5)
	for move in _moves():
		equal(move.get_int(8), 5, "no move steps off")


func test_a_knock_back_is_flown_and_reported_at_more_than_the_own_speed() -> void:
	await _enter([1])
	var placement := Frames.placement(1, Vector3(50, 0, 0)).add_vector3(5, Vector3(15, 10, 0))
	_server.send(Frames.item(Frames.Kind.PLACEMENT, placement))
	await until(func() -> bool: return _walker.position.y > 2.0, "the flight")
	await until(func() -> bool: return not _moves().is_empty(), "a move")
	check(_moves()[0].has(7) and _moves()[0].get_vector3(4).x > 5.0, "an arc, though it is rooted")


func _enter(ids: Array) -> void:
	_spawner.client = client
	_spawner.spawn_function = _make_deck
	_walker.get_node("Player").set("client", client)
	_walker.get_node("Player").set("spawner", _spawner)
	for node: Node in [_server, _spawner, _walker]:
		add_child(node)
	client.play(_server.url, "guest:ada", "Ada")
	await until(_server.has_hello, "the hello")
	_server.send(Frames.welcome())
	await until(func() -> bool: return client.stage == Client.Stage.WORLD, "the enter")
	_server.send(Frames.snapshot(_tick, ids))


func _send_tick(block: Frames.Writer) -> void:
	_tick += 1
	_server.send(Frames.tick(_tick, block))


func _moves() -> Array[Reader]:
	var moves: Array[Reader] = []
	for message in _server.received:
		moves.append_array(Reader.new(message).get_repeated_messages(6))
	return moves


func _make_deck(_entity: RefCounted) -> Node3D:
	var shape := CollisionShape3D.new()
	shape.shape = BoxShape3D.new()
	shape.shape.set("size", Vector3(4, 1, 4))
	shape.position.y = -0.5
	var deck := StaticBody3D.new()
	deck.add_child(shape)
	return deck
