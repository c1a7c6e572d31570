extends "../support/demo_case.gd"
## The demo's player goes through the crypt.

const LIFT := Vector3(10, 0.2, -42.4)
const GALLERY := 5.0


func test_the_player_chats_opens_the_door_and_takes_the_lift_without_a_correction() -> void:
	await start_demo()
	press(KEY_ENTER)
	var line: LineEdit = demo.get_node("Hud/Chat/Line")
	await until(line.has_focus, "the chat line")
	line.text = "[b]hello[/b]"
	press(KEY_ENTER)
	await until(heard.has.bind("chat_received"), "its own line")
	contains((demo.get_node("Hud/Chat/Log") as Label).text, "[b]hello[/b]")

	check(walker.is_on_floor() and absf(walker.position.y) < 0.05, "it stands on the plaza")
	await until(heard.has.bind("party_changed"), "the roster, which the dungeon needs")
	press(KEY_3)
	await until(heard.has.bind("placed", 2), "the dungeon")
	equal(Client.zone_template(client.zone), "crypt")
	var door := await find(Sample.Kind.DOOR)
	await walk_to(Vector3(0, 0, -13))
	controls.rotation.y = 0.0
	key(KEY_W, true)
	await sleep(1.0)
	key(KEY_W, false)
	check(walker.position.z > -14.0, "the shut door stops the player")
	press(KEY_E)
	await until(func() -> bool: return Sample.is_open(client.view.entities[door]), "the door")
	await walk_to(Vector3(0, 0, -17))
	await walk_to(Vector3(10, 0, -22))
	await jump()
	await walk_to(Vector3(10, 0, -39.5))

	var lift := await find(Sample.Kind.LIFT)
	await until(func() -> bool: return client.view.motion(lift).position.y > 1.0, "the lift aloft")
	await comes_to(lift, LIFT, 20.0)
	await walk_to(LIFT)
	await until(func() -> bool: return walker.position.y > 1.5, "the ride")
	await jump()
	equal([client.view.carrier(client.me), walker.player.carrier], [lift, lift])
	await comes_to(lift, Vector3(LIFT.x, GALLERY, LIFT.z), 20.0)
	await walk_to(Vector3(10, GALLERY, -47))
	await walk_to(Vector3(0, GALLERY, -47))
	near(walker.position, Vector3(0, GALLERY, -47), 1.0, "on the gallery")
	await walk_to(Vector3(0, 0, -38))
	await check_agreement(2)
	check(walker.position.y < 0.1, "it has dropped into the hall")
