extends "../support/demo_case.gd"
## The demo's player crosses the water.

const STOPS: Array[Vector3] = [Vector3(725, 0, -200), Vector3(825, 0, -200)]
const LANDINGS: Array[Vector3] = [Vector3(715, 0, -200), Vector3(835, 0, -200)]
## The ferry rests for 10 s and sails for the rest of this, by the wall clock.
const LEG_MS := 29_634


func test_the_player_boards_walks_and_jumps_on_the_ferry_without_a_correction() -> void:
	await start_demo()
	# The stop that it can be met at soonest, with time to walk aboard.
	var from := ceili((Time.get_unix_time_from_system() * 1000.0 - 2000.0) / LEG_MS) % 2
	controls.travel(LANDINGS[from])
	await until(heard.has.bind("placed", 2), "the teleport")
	var ferry := await find(Sample.Kind.FERRY)
	await comes_to(ferry, STOPS[from], 70.0)
	await walk_to(STOPS[from])
	equal(walker.player.carrier, ferry, "it has boarded")
	var is_fast := func() -> bool: return client.view.motion(ferry).velocity.length() > 6.0
	await until(is_fast, "the crossing")

	await jump()
	key(KEY_D, true)
	await sleep(2.0)
	await jump()
	key(KEY_D, false)
	await sleep(1.0)
	var aboard := client.view.relative_motion(client.me).position
	var bytes := client.sent_bytes
	await sleep(2.0)
	check(client.sent_bytes - bytes < 60, "a rider who stands sends only acknowledgements")
	near(client.view.relative_motion(client.me).position, aboard, 0.001, "it stays put")
	equal([client.view.carrier(client.me), walker.player.carrier], [ferry, ferry])
	await check_agreement(2)

	await comes_to(ferry, STOPS[1 - from], 30.0)
	await walk_to(STOPS[1 - from])
	await walk_to(LANDINGS[1 - from])
	await check_agreement(2)
	equal([client.view.carrier(client.me), walker.player.carrier], [0, 0])
