// The WebGL socket under Node, with a stand-in for Emscripten's heap and linker: against a real server, and against a
// scripted socket for its limits.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { runInNewContext } from "node:vm";

/** @type {(name: string) => string} */
const source = (name) => readFileSync(new URL(`../../../services/libs/csharp/Runtime/Unity/${name}`, import.meta.url), "utf8");
const STATUSES = /enum Status \{ (.*) \}/.exec(source("WebGLTransport.cs"))[1].split(", ");
const AT = 1024;

/**
 * Links the library as Emscripten does, from the text of each member, so that nothing else in the file is in scope.
 * @param {typeof WebSocket} socketClass
 */
function link(socketClass) {
  const library = {};
  runInNewContext(source("ThrongSocket.jslib"), { LibraryManager: { library }, mergeInto: Object.assign, autoAddDeps() {} });
  /** @type {(value: unknown) => string} */
  const text = (value) =>
    typeof value === "object" ? `{${Object.entries(value).map(([key, member]) => `${key}: ${text(member)}`)}}` : String(value);
  const heap = Buffer.alloc(5 << 20);
  const HEAPU8 = new Uint8Array(heap.buffer);
  const built = { WebSocket: socketClass, performance, HEAPU8, UTF8ToString: (at) => heap.toString("utf8", at, heap.indexOf(0, at)) };
  runInNewContext(Object.entries(library).map(([name, value]) => `var ${name.replace("$", "")} = ${text(value)};`).join("\n"), built);

  /** What WebGLTransport.cs does. @param {string} url */
  function open(url) {
    heap.write(`${url}\0`, AT);
    const id = built.ThrongSocketOpen(AT);
    return {
      status: () => STATUSES[built.ThrongSocketStatus(id)],
      close: () => built.ThrongSocketClose(id),
      /** @param {Buffer} message */
      send(message) {
        built.ThrongSocketSend(id, AT, message.copy(heap, AT));
        heap.fill(0, AT, AT + message.length);
      },
      take() {
        const length = built.ThrongSocketNextLength(id);
        if (length < 0) return undefined;
        return { ageMs: built.ThrongSocketTake(id, AT), bytes: Buffer.from(heap.subarray(AT, AT + length)) };
      },
    };
  }
  return { library, open };
}

/** @type {(holds: () => unknown) => Promise<void>} */
async function until(holds) {
  for (const deadline = Date.now() + 40_000; !holds(); await sleep(10)) assert.ok(Date.now() < deadline, `waited in vain for ${holds}`);
}

function scripted() {
  let socket;
  class ScriptedSocket {
    static OPEN = 1;
    readyState = 1;
    bufferedAmount = 0;
    constructor() {
      socket = this;
    }
    send() {}
    close() {
      this.readyState = 3;
    }
  }
  const transport = link(ScriptedSocket).open("ws://127.0.0.1:1/play");
  return { transport, socket };
}

test("it has each function that C# imports, with as many parameters, and only ES5's syntax", () => {
  const imports = [...source("WebGLTransport.cs").matchAll(/extern \w+ (\w+)\((.*)\)/g)].map(([, name, list]) => [name, list.split(",").length]);
  const functions = Object.entries(link(WebSocket).library).filter(([name]) => !name.startsWith("$"));
  assert.deepEqual(functions.map(([name, member]) => [name, member.length]), imports);
  assert.doesNotMatch(source("ThrongSocket.jslib").replace(/\/\*[^]*?\*\/|\/\/.*/g, ""), /=>|`|\?\.|\.\.\.|\b(let|const|class)\b/);
});

test("it carries a hello and a logout to a real server, and tells a refused connection from an ended one", async (context) => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const address = `127.0.0.1:${probe.address().port}`;
  await once(probe.close(), "close");
  const { open } = link(WebSocket);
  for (const early of [open(`ws://${address}/play`), open("no url")]) await until(() => early.status() === "Unreachable");

  const data = mkdtempSync(join(tmpdir(), "throng-jslib-"));
  const world = fileURLToPath(new URL("world.toml", import.meta.url));
  const options = ["--bots", "0", "--log", "warn", "--world", world, "--data-dir", data, "--listen", address, "--admin", "127.0.0.1:0"];
  const server = spawn(process.env.THRONG_BIN, ["dev", ...options]);
  context.after(async () => {
    if (server.kill("SIGKILL")) await once(server, "exit");
    rmSync(data, { recursive: true });
  });
  let output = "";
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (output += chunk));
  await until(() => output.includes(address));

  const transport = open(`ws://${address}/play`);
  transport.send(Buffer.from("\x0a\x0d\x08\x01\x12\x09guest:ada", "latin1"));
  assert.equal(transport.status(), "Connecting");
  await until(() => transport.status() === "Open");
  transport.send(Buffer.from("4a00", "hex"));
  await until(() => transport.status() === "Ended");
  await sleep(50);
  const [welcome, goodbye] = [transport.take(), transport.take()];
  assert.ok(welcome.bytes.includes("guest:ada") && welcome.ageMs >= 40);
  assert.ok(goodbye.bytes.includes("LOGGED_OUT"));
  assert.equal(transport.take(), undefined);
});

test("16,384 frames or 64 MiB wait for a poll, and a frame is binary and holds 4 MiB", () => {
  for (const [count, data, last, status] of [
    [16_384, new ArrayBuffer(0), new ArrayBuffer(0), "Unread"],
    [16, new ArrayBuffer(4 << 20), new ArrayBuffer(1), "Unread"],
    [1, new ArrayBuffer(4 << 20), new ArrayBuffer((4 << 20) + 1), "Oversized"],
    [1, new ArrayBuffer(1), "text", "Text"],
  ]) {
    const { transport, socket } = scripted();
    socket.onopen();
    for (let sent = 0; sent < count; sent++) socket.onmessage({ data });
    assert.equal(transport.status(), "Open");
    socket.onmessage({ data: last });
    assert.deepEqual([transport.status(), socket.readyState, transport.take().bytes.length], [status, 3, data.byteLength]);
  }
});

test("1 MiB waits to be sent, before the socket opens and after", () => {
  const early = scripted();
  early.transport.send(Buffer.alloc(1 << 20));
  assert.equal(early.transport.status(), "Connecting");
  const late = scripted();
  late.socket.onopen();
  late.socket.bufferedAmount = 1 << 20;
  for (const { transport } of [early, late]) {
    transport.send(Buffer.alloc(1));
    assert.equal(transport.status(), "Unsent");
    transport.close();
    assert.equal(transport.status(), "Ended");
  }
});
