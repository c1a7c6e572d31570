extends "../support/client_case.gd"
## A line that goes silent without closing. It takes half a minute, and so has a file of its own.

const Relay := preload("../support/relay.gd")


func test_it_resumes_when_a_real_line_has_gone_silent() -> void:
	var relay := Relay.new(add_server().port)
	add_child(relay)
	client.play(relay.url, "guest:ada", "Ada")
	await sees_itself()
	relay.silence()
	await until(heard.has.bind("reconnecting"), "the silence to be noticed", 60.0)
	contains(heard.refusal("reconnecting").detail, "nothing has come for 30 s")
	await hear("placed", 2)
	equal([relay.accepted, heard.count("disconnected")], [2, 0])
