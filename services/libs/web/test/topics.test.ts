// Messages on topics.

import assert from "node:assert/strict";
import { test } from "node:test";
import { frame } from "./frames.js";
import { Network, heard } from "./network.js";

test("a line on a topic has its speaker, and what the rules publish has only data", async (t) => {
  const network = new Network(t);
  const client = await network.enter();
  network.socket.deliver(
    frame(
      { case: "topic", value: { topic: "guild:rats", from: "Ada", text: "<b>Hello</b>" } },
      { case: "topic", value: { topic: "character:7", data: Uint8Array.of(1, 2, 3) } },
    ),
  );
  assert.deepEqual(client.poll(), [
    { type: "topic", topic: "guild:rats", from: "Ada", text: "<b>Hello</b>", data: new Uint8Array() },
    { type: "topic", topic: "character:7", from: "", text: "", data: Uint8Array.of(1, 2, 3) },
  ]);
});

test("a topic's message comes at once, in its order among the other items", async (t) => {
  const network = new Network(t);
  const client = await network.enter();
  network.socket.deliver(frame({ case: "chat", value: {} }, { case: "topic", value: { topic: "world" } }, { case: "announcement", value: "" }));
  assert.deepEqual(heard(client), ["chat", "topic", "announcement"]);
});
