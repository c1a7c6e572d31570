extends "../support/client_case.gd"
## Playing and resuming, against a real server.

const Party := preload("res://addons/throng/party.gd")
const Relay := preload("../support/relay.gd")
const Spawner := preload("res://addons/throng/spawner.gd")
const Walker := preload("res://demo/walker.gd")
const WALKER := preload("res://demo/walker.tscn")


func test_two_players_see_each_other_chat_and_form_a_party() -> void:
	var url := add_server().url
	var other := add_client()
	var other_heard := Heard.new(other)
	var spawner := Spawner.new()
	spawner.client = other
	spawner.default_scene = PackedScene.new()
	var model := Node3D.new()
	spawner.default_scene.pack(model)
	model.free()
	add_child(spawner)
	client.play(url, "guest:ada", "Ada")
	other.play(url, "guest:bo", "Bo")
	await sees_itself()
	await until(func() -> bool: return spawner.node_of(client.me) != null, "Ada's node")
	await sees_itself(other)
	equal(spawner.get_child_count(), 1, "Bo has no node of his own")

	var ada := spawner.node_of(client.me)
	var there := ada.position + Vector3(0.2, 0, 0)
	client.steer(Motion.new(there, Vector3.ZERO, 90.0))
	await until(func() -> bool: return ada.position.distance_to(there) < 0.01, "Ada's step")
	near(ada.basis.z, Vector3.RIGHT, 0.1, "a heading of 90 faces +X")
	equal(Sample.name_of(spawner.entity_of(ada)), "Ada")

	client.act(Sample.say(Sample.Channel.LOCAL, "[b]héj[/b] 世界"))
	await hear("chat_received", 1, other_heard)
	equal(other_heard.last("chat_received"), [Client.Channel.LOCAL, "Ada", "[b]héj[/b] 世界"])
	client.act(Sample.say(Sample.Channel.WORLD, "all"))
	await hear("topic_received", 1, other_heard)
	equal(other_heard.last("topic_received"), ["world", "Ada", "all", PackedByteArray()])
	client.act(Sample.attack(other.me))
	await hear("effect_received", 1, other_heard)
	await until(
		func() -> bool: return Sample.vitals_of(other.view.entities[other.me]).x < 100, "harm"
	)

	client.act(Sample.invite("Bo"))
	await hear("invited", 1, other_heard)
	other.act(Sample.accept(other_heard.last("invited")[0]))
	var has_both := func() -> bool:
		var party: Party = heard.last("party_changed")[0] if heard.has("party_changed") else null
		return party != null and party.members.size() == 2 and party.members[1].name == "Bo"
	await until(has_both, "a party of two")

	client.log_out()
	await hear("leaving")
	other.act(Sample.attack(client.me))
	await hear("refused")
	equal(heard.refusal().name, "LOGOUT_INTERRUPTED")
	other.close()
	await until(func() -> bool: return spawner.get_child_count() == 0, "the nodes to go")


func test_refusals_have_names_and_a_bad_move_brings_a_placement() -> void:
	client.act(Sample.revive(), 3)
	await hear("refused")
	equal([heard.refusal().name, heard.refusal().request], ["UNEXPECTED_MESSAGE", 3])
	client.play(add_server().url, "guest:ada", "Ada")
	await sees_itself()
	var data := PackedByteArray()
	data.resize(4091)
	client.act(data, 4)
	await hear("refused", 2)
	equal([heard.refusal().name, heard.refusal().request], ["MESSAGE_TOO_LARGE", 4])
	client.act(data.slice(1))
	await hear("refused", 3)
	check(heard.refusal().trace_id != "", "the server has read a message of 4,096 bytes")
	client.steer(Motion.new(Vector3(90, 0, 0)))
	await hear("placed", 2)
	await hear("refused", 4)
	equal([heard.refusal().name, client.stage], ["MOVE_TOO_FAST", Client.Stage.WORLD])


func test_a_body_sends_few_moves_on_a_straight_run_and_none_at_rest() -> void:
	var walker := _add_walker()
	client.play(add_server().url, "guest:ada", "Ada")
	await sees_itself()
	await sleep(0.5)
	var moves := func() -> RefCounted: return client._connection.session.steering._sent
	var resting: RefCounted = moves.call()
	await sleep(1.0)
	check(moves.call() == resting, "no move is sent at rest")
	walker.wish = Vector3.RIGHT
	var sent: Dictionary[RefCounted, bool] = {}
	for frame in 150:
		await get_tree().process_frame
		sent[moves.call()] = true
	var seconds := walker.position.x / 7.0
	check(sent.size() > 3 and sent.size() < 10 + 8 * seconds, "%d moves" % sent.size())
	walker.wish = Vector3.ZERO
	var agrees := func() -> bool:
		var seen := client.view.motion(client.me)
		return seen.velocity == Vector3.ZERO and seen.position.distance_to(walker.position) < 0.02
	await until(agrees, "the zone to have the body where it has stopped")
	equal([heard.count("placed"), heard.count("refused")], [1, 0])


func test_it_resumes_after_a_cut_line_and_after_a_restart() -> void:
	var server := add_server()
	var relay := Relay.new(server.port)
	add_child(relay)
	client.play(relay.url, "guest:ada", "Ada")
	await sees_itself()
	client.pace(200)
	await until(func() -> bool: return client.view.interval_ms == 200, "the slower pace")
	relay.cut()
	await hear("placed", 2)
	equal(
		[heard.count("reconnecting"), heard.count("arrived"), heard.count("entity_left")], [1, 1, 0]
	)
	await sleep(1.0)
	equal(client.view.interval_ms, 200, "the pace is asked for again")

	var direct := add_client()
	var direct_heard := Heard.new(direct)
	direct.play(server.url, "guest:bo", "Bo")
	await sees_itself(direct)
	server.kill()
	await hear("reconnecting", 1, direct_heard)
	await sleep(0.5)
	server.start()
	await hear("arrived", 2, direct_heard)
	await sees_itself(direct)
	equal([direct_heard.count("reconnecting"), direct.stage], [1, Client.Stage.WORLD])


func _add_walker() -> Walker:
	var ground := StaticBody3D.new()
	var shape := CollisionShape3D.new()
	shape.shape = WorldBoundaryShape3D.new()
	ground.add_child(shape)
	add_child(ground)
	var walker: Walker = WALKER.instantiate()
	walker.get_node("Player").set("client", client)
	add_child(walker)
	return walker
