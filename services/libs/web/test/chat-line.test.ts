// What the playable page makes of a typed line.

import assert from "node:assert/strict";
import { test } from "node:test";
import { faultOf, parseChatLine } from "../play/chat-line.js";

const parse = (line: string): unknown => parseChatLine(line, "guild");

test("a line goes to the chosen channel, unless it names another", () => {
  assert.deepEqual(parse("a / b"), { type: "say", channel: "guild", text: "a / b" });
  assert.deepEqual(parse("/world  Hello all"), { type: "say", channel: "world", text: "Hello all" });
  assert.deepEqual(parse("/s /kick"), { type: "say", channel: "local", text: "/kick" });
});

test("a tell's name is one word, or in double quotes", () => {
  assert.deepEqual(parse('/tell Ada Say "hi"'), { type: "tell", to: "Ada", text: 'Say "hi"' });
  assert.deepEqual(parse('/t "Ada O\'Neil" Say "hi"'), { type: "tell", to: "Ada O'Neil", text: 'Say "hi"' });
  assert.deepEqual(parse('/tell "Ada is never closed'), { type: "tell", to: "Ada is never closed", text: "" });
  assert.deepEqual(parse("/tell"), { type: "tell", to: "", text: "" });
});

test("a name that ends its line needs no quotes, and may have them", () => {
  for (const line of ["/ignore Bo Peep", '/ignore "Bo Peep"']) assert.deepEqual(parse(line), { type: "ignore", name: "Bo Peep" });
});

test("game masters' commands are left for the server, and /w says nothing to the world", () => {
  for (const line of ["/who", "/teleport Ada 0 0 0", "/gate harbour shut", "/instances", "/replicas", "/parcels", "/keys", "/w Ada a secret", "/"]) {
    assert.equal(parse(line), undefined, line);
  }
});

test("a command is known in any case", () => {
  assert.deepEqual(parse("/Tell Ada Hi"), { type: "tell", to: "Ada", text: "Hi" });
});

test("a line may have 256 code points, without its command and name", () => {
  for (const start of ["", "/world ", "/tell Ada ", "/r "]) {
    const fault = (length: number): string | undefined => faultOf(parseChatLine(start + "😀".repeat(length), "local") ?? assert.fail());
    assert.equal(fault(256), undefined);
    assert.equal(fault(259), "A line holds 256 characters, and this is 3 over.");
  }
});
