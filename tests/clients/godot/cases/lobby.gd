extends "../support/client_case.gd"
## Logging in and out, against a real server.

const SECRET := "a-secret-that-is-only-for-these-tests"


func test_characters_are_created_refused_deleted_and_entered() -> void:
	client.connect_to_server(add_server().url, "guest:ada")
	await hear("lobby_entered")
	equal([client.account, client.characters.size(), client.tick_ms], ["guest:ada", 0, 50])
	client.create_character("Ada")
	client.create_character("Early")
	await hear("character_created")
	contains(heard.refusal().detail, "yet to answer")
	client.create_character("Ada")
	await hear("refused", 2)
	equal([heard.refusal().name, heard.refusal().request], ["NAME_TAKEN", 0])
	client.create_character("Åsa")
	await hear("character_created", 2)
	client.delete_character(client.characters[0].id)
	await hear("characters_changed", 3)
	equal([client.characters.size(), client.characters[0].name], [1, "Åsa"])
	client.enter(client.characters[0].id)
	await sees_itself()
	equal(Sample.name_of(client.view.entities[client.me]), "Åsa")
	equal([client.zone, heard.last("mobility_changed")], ["field", [7.0, 8.0, false]])

	client.return_to_lobby()
	client.return_to_lobby()
	await hear("lobby_entered", 2)
	equal([client.view.entities.size(), heard.count("entity_left"), client.me], [0, 1, 0])
	check(not client.characters[0].summary.is_empty(), "the character has a summary")
	client.enter(client.characters[0].id)
	await hear("arrived", 2)
	client.log_out()
	await hear("disconnected")
	equal([heard.refusal("disconnected").name, client.stage], ["LOGGED_OUT", Client.Stage.OFFLINE])


func test_play_reuses_its_character_and_each_ending_has_its_name() -> void:
	var url := add_server().url
	var endings := {
		"BAD_TOKEN": [url, "nonsense", "Ada"],
		"BAD_NAME": [url, "guest:ada", "!"],
		"MESSAGE_TOO_LARGE": [url, "x".repeat(5000), "Ada"],
		"CONNECTION_LOST": [url + "/elsewhere", "guest:ada", "Ada"],
	}
	for ending: String in endings:
		client.play.callv(endings[ending])
		await hear("disconnected", heard.count("disconnected") + 1)
		equal(heard.refusal("disconnected").name, ending)
	contains(heard.refusal("disconnected").detail, "404")

	client.play(url.replace("127.0.0.1", "localhost"), "guest:ada", "Ada")
	await sees_itself()
	var second := add_client()
	second.play(url, "guest:ada", "ada")
	await sees_itself(second)
	await hear("disconnected", 5)
	# The goodbye comes together with the close. If it were lost, the two would take turns for ever.
	equal(heard.refusal("disconnected").name, "LOGGED_IN_ELSEWHERE")
	equal(
		[second.characters.size(), heard.count("reconnecting"), heard.count("lobby_entered")],
		[1, 0, 0]
	)


func test_a_login_to_a_full_zone_waits_in_the_queue() -> void:
	var url := add_server(Server.EMPTY_WORLD + "max_players = 1").url
	var first := add_client()
	first.play(url, "guest:bo", "Bo")
	await sees_itself(first)
	client.wait_in_queue = false
	client.play(url, "guest:ada", "Ada")
	await hear("disconnected")
	equal(heard.refusal("disconnected").name, "ZONE_FULL")
	client.wait_in_queue = true
	client.play(url, "guest:ada", "Ada")
	await hear("queued")
	equal([heard.last("queued"), heard.count("arrived")], [[1, 1], 0])
	first.log_out()
	await sees_itself()


func test_a_renewed_token_changes_the_role_and_a_bad_one_nothing() -> void:
	var url := add_server(Server.EMPTY_WORLD, ["--token-secret", SECRET]).url
	var plain: String = Server.command(["token", "ada", "--token-secret", SECRET])[1]
	var master: String = Server.command(["token", "ada", "--gm", "--token-secret", SECRET])[1]
	client.connect_to_server(url, plain)
	await hear("lobby_entered")
	client.renew_token("nonsense", 9)
	await hear("refused")
	equal([heard.refusal().name, heard.refusal().request, client.token], ["BAD_TOKEN", 9, plain])
	client.renew_token(master)
	await hear("role_changed")
	equal([client.game_master, client.token], [true, master])

	client.play(url, plain, "Ada")
	await sees_itself()
	equal(heard.count("disconnected"), 0, "a replaced connection ends without a signal")
	client.command("who", 7)
	await hear("refused", 2)
	equal([heard.refusal().name, heard.refusal().request], ["NOT_ALLOWED", 7])
	client.renew_token(master)
	await hear("role_changed", 2)
	client.command("who")
	await hear("replied")
	contains(heard.last("replied")[0], "Ada")


func test_tls_takes_a_trusted_certificate_and_brings_the_goodbye() -> void:
	var crypto := Crypto.new()
	var key := crypto.generate_rsa(2048)
	var year: int = Time.get_date_dict_from_system()["year"]
	var certificate := crypto.generate_self_signed_certificate(
		key, "CN=localhost,O=test,C=GB", "%d0101000000" % (year - 1), "%d0101000000" % (year + 2)
	)
	key.save(scratch("key.pem"))
	certificate.save(scratch("cert.pem"))
	var flags := ["--tls-cert", scratch("cert.pem"), "--tls-key", scratch("key.pem")]
	var url := "wss://localhost:%d" % add_server(Server.EMPTY_WORLD, flags).port
	Engine.print_error_messages = false
	client.play(url, "gm:ada", "Ada")
	await hear("disconnected")
	Engine.print_error_messages = true
	contains(heard.refusal("disconnected").detail, "not trusted")

	client.tls_options = TLSOptions.client(certificate)
	client.play(url, "gm:ada", "Ada")
	await sees_itself()
	client.command("kick Ada enough")
	await hear("disconnected", 2)
	equal([heard.refusal("disconnected").name, heard.count("reconnecting")], ["KICKED", 0])
