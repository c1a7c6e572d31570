// The lobby and the client when the connection is slow, full or broken.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Lobby } from "../client/index.js";
import { frame } from "./frames.js";
import { LOGIN, Network, heard } from "./network.js";

test("an address that is not a WebSocket's is refused by name", async () => {
  await assert.rejects(Lobby.connect({ ...LOGIN, url: "http://127.0.0.1" }), /must start with ws:\/\/ or wss:\/\//);
});

test("connecting may take 5 s, and an answer in the lobby 30 s", async (t) => {
  const network = new Network(t);
  for (const [opens, limitMs] of [[false, 5000], [true, 30_000]] as const) {
    const lobby = network.connect();
    if (opens) network.socket.open();
    network.pass(limitMs - 1);
    assert.equal(network.socket.closed, false);
    network.pass(1);
    await assert.rejects(lobby, { name: "CONNECTION_LOST" });
  }
});

test("over 30 s of silence breaks the connection", async (t) => {
  const network = new Network(t);
  const client = await network.enter();
  network.pass(30_000);
  assert.deepEqual(heard(client), []);
  network.pass(1);
  assert.deepEqual([...heard(client), ...heard(client)], ["reconnecting CONNECTION_LOST"]);
});

test("it tries to reconnect for 30 s, or for as long as it is told", async (t) => {
  const network = new Network(t);
  for (const options of [undefined, { resumeWithinMs: 5000 }]) {
    const client = await network.enter(options);
    const failAfter = (ms: number): string[] => {
      network.pass(ms);
      network.socket.onclose?.();
      return heard(client);
    };
    assert.deepEqual(failAfter(0), ["reconnecting CONNECTION_LOST"]);
    assert.deepEqual(failAfter((options?.resumeWithinMs ?? 30_000) - 1), []);
    assert.deepEqual(failAfter(200), ["disconnected CONNECTION_LOST"]);
  }
});

test("while it reconnects, only a refusal that may pass makes it try again", async (t) => {
  const network = new Network(t);
  for (const [code, name, events] of [
    [0x0004_0003, "UNAVAILABLE", []],
    [0x0001_0009, "SERVER_FULL", []],
    [0x0001_000a, "TOO_MANY_CONNECTIONS", []],
    [0x0002_0005, "BANNED", ["disconnected BANNED"]],
    [0x0003_0007, "ACCOUNT_IN_PLAY", ["disconnected ACCOUNT_IN_PLAY"]],
    [0x0001_0002, "MESSAGE_TOO_LARGE", ["disconnected MESSAGE_TOO_LARGE"]],
  ] as const) {
    const client = await network.enter();
    network.socket.onclose?.();
    assert.deepEqual(heard(client), ["reconnecting CONNECTION_LOST"]);
    network.pass(100);
    const refused = network.socket.open();
    refused.deliver(frame({ case: "goodbye", value: { code, name } }));
    assert.deepEqual(heard(client), events);
    network.pass(200);
    assert.equal(network.socket !== refused, events.length === 0, name);
  }
});

test("1,024 messages wait for a connection to open", async (t) => {
  const network = new Network(t);
  const client = await network.enter();
  network.socket.onclose?.();
  client.poll();
  network.pass(100);
  // The hello and the pace are waiting already.
  for (let waiting = 2; waiting < 1024; waiting++) client.act(Uint8Array.of(1));
  assert.equal(network.socket.closed, false);
  client.act(Uint8Array.of(1));
  assert.equal(network.socket.closed, true);
});

test("1 MiB waits to be sent on an open connection", async (t) => {
  const network = new Network(t);
  const client = await network.enter();
  for (const [bytes, events] of [[1 << 20, []], [(1 << 20) + 1, ["reconnecting CONNECTION_LOST"]]] as const) {
    network.socket.bufferedAmount = bytes;
    client.act(Uint8Array.of(1));
    assert.deepEqual(heard(client), events);
  }
});

test("16,384 frames or 64 MiB wait for a poll", async (t) => {
  const network = new Network(t);
  const mebibyte = frame({ case: "message", value: new Uint8Array((1 << 20) - 8) });
  assert.equal(mebibyte.length, 1 << 20);
  for (const [count, each] of [[16_384, frame({ case: "announcement", value: "" })], [64, mebibyte]] as const) {
    const client = await network.enter();
    const fill = (): void => {
      for (let index = 0; index < count; index++) network.socket.deliver(each);
    };
    fill();
    assert.equal(heard(client).length, count);
    fill();
    network.socket.deliver(Uint8Array.of(0));
    assert.deepEqual(heard(client).slice(count), ["reconnecting CONNECTION_LOST"]);
  }
});

test("text from the server is a bad frame", async (t) => {
  const network = new Network(t);
  const client = await network.enter();
  network.socket.onmessage?.({ data: "hello" });
  assert.deepEqual(heard(client), ["disconnected BAD_FRAME"]);
});

test("create returns the character that was asked for, though another connection has made one too", async (t) => {
  const network = new Network(t);
  const creating = (await network.lobby()).create({ name: " Ada " });
  network.socket.deliver(frame({ case: "characters", value: { characters: [{ id: 1n, name: "Ada" }, { id: 2n, name: "Bo" }] } }));
  assert.equal((await creating).id, 1n);
});
