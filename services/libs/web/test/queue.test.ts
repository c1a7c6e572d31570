// What a hello asks for, and a login that waits for room.

import assert from "node:assert/strict";
import { test } from "node:test";
import { frame, snapshot } from "./frames.js";
import { LOGIN, NEW_CAPABILITIES, Network, heard } from "./network.js";

const ALWAYS = ["summaries", "leaving", "roles", "topics", "carriers"];
const QUEUED = frame({ case: "queue", value: { place: 2, length: 5 } });

test("a hello names the queue and the packed encoding as the login says, on a reconnection too", async (t) => {
  const network = new Network(t);
  const cases = [
    [LOGIN, [...ALWAYS, "packed"]],
    [{ ...LOGIN, queue: true }, [...ALWAYS, "packed", "queue"]],
    [{ ...LOGIN, packed: false }, ALWAYS],
  ] as const;
  for (const [login, named] of cases) {
    const client = (await network.lobby([], login)).enter(1n);
    assert.deepEqual(network.socket.takeSent()[0]?.hello?.capabilities, named);
    assert.deepEqual(network.reconnect(client).takeSent()[0]?.hello?.capabilities, named);
  }
});

test("a queued login hears its place, and waits for as long as it does", async (t) => {
  const network = new Network(t);
  const client = (await network.lobby(NEW_CAPABILITIES, { ...LOGIN, queue: true })).enter(1n);
  for (let waitedMs = 0; waitedMs < 3_600_000; waitedMs += 10_000) {
    network.pass(10_000);
    network.socket.deliver(QUEUED);
    assert.deepEqual(client.poll(), [{ type: "queued", place: 2, length: 5 }]);
  }
  network.socket.deliver(frame(snapshot([])));
  assert.deepEqual(heard(client), ["arrived"]);
});

test("each break in the queue gets the whole time to reconnect", async (t) => {
  const network = new Network(t);
  const client = (await network.lobby(NEW_CAPABILITIES, { ...LOGIN, queue: true })).enter(1n, { resumeWithinMs: 5000 });
  for (let breaks = 0; breaks < 3; breaks++) {
    network.reconnect(client).deliver(QUEUED);
    assert.deepEqual(heard(client), ["queued"]);
    network.pass(10_000);
  }
});
