// One WebSocket connection, as two queues of encoded messages.

import { ThrongError, raise, violation } from "./error.js";
import type { Outgoing } from "./wire.js";

const PROTOCOL = 1;
/** These only add fields and events, which a program may ignore. The queue changes what a full zone does. */
const CAPABILITIES = ["summaries", "leaving", "roles", "topics", "carriers"];
const CONNECT_WITHIN_MS = 5000;
/** Messages that may wait for the connection to open, and bytes that may wait once it has. */
const MAX_WAITING = 1024;
const MAX_BUFFERED_BYTES = 1 << 20;
/** A page cannot stop reading a WebSocket, so frames that nobody takes end the connection instead. */
const MAX_INCOMING = 16_384;
const MAX_INCOMING_BYTES = 64 << 20;

/** Where to connect, and as whom. */
export interface Login {
  /** A gateway's WebSocket address, such as `wss://play.example.com/play`. */
  url: string;
  /** A JWT from the studio's login service. */
  token: string;
  /** The game's build, for servers that check it. */
  build?: string;
  /** Waits for room in a full zone, with `queued` events, instead of ending with `ZONE_FULL`. */
  queue?: boolean;
  /** `false` asks for plain frames, which any protobuf tool can read, at several times the bytes. */
  packed?: boolean;
}

export function hello({ token, build, queue, packed = true }: Login): Outgoing["hello"] {
  const capabilities = [...CAPABILITIES];
  if (packed) capabilities.push("packed");
  if (queue) capabilities.push("queue");
  return { protocol: PROTOCOL, token, build, capabilities };
}

/** A frame and when it came, or why no more will. */
type Received = { frame: Uint8Array; arrivedMs: number } | ThrongError;

export class Pipe {
  /** Called whenever there is more to take. */
  onReceived: (() => void) | undefined;
  readonly #incoming: Received[] = [];
  #incomingBytes = 0;
  readonly #waiting: Uint8Array[] = [];
  #socket: WebSocket | undefined;
  #timer: ReturnType<typeof setTimeout>;
  closed = false;

  /** Connects in the background, after `delayMs`. Messages may be sent at once. */
  constructor(
    private readonly url: string,
    delayMs: number,
  ) {
    this.#timer = setTimeout(() => this.#open(), delayMs);
  }

  send(message: Uint8Array): void {
    const socket = this.#socket;
    if (this.closed) return;
    if (socket && socket.readyState !== socket.CONNECTING) {
      // If it is closing, its close event will say why.
      if (socket.readyState === socket.OPEN) socket.send(message);
      if (socket.bufferedAmount > MAX_BUFFERED_BYTES) this.fail("the connection takes nothing");
    } else if (this.#waiting.push(message) > MAX_WAITING) {
      this.fail(`${MAX_WAITING} messages wait to be sent`);
    }
  }

  take(): Received | undefined {
    const received = this.#incoming.shift();
    if (received && !(received instanceof ThrongError)) this.#incomingBytes -= received.frame.length;
    return received;
  }

  /** Closes the connection. The last thing to take is `CONNECTION_LOST`. */
  fail(detail: string): void {
    this.#receive(raise("CONNECTION_LOST", `${this.url}: ${detail}`));
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.#timer);
    this.#socket?.close();
  }

  #open(): void {
    let socket: WebSocket;
    try {
      socket = this.#socket = new WebSocket(this.url);
    } catch (error) {
      this.fail(String(error));
      return;
    }
    socket.binaryType = "arraybuffer";
    this.#timer = setTimeout(() => this.fail("the server does not answer"), CONNECT_WITHIN_MS);
    let opened = false;
    socket.onopen = () => {
      opened = true;
      clearTimeout(this.#timer);
      for (const message of this.#waiting.splice(0)) socket.send(message);
    };
    socket.onmessage = ({ data }: MessageEvent<unknown>) => {
      if (!(data instanceof ArrayBuffer)) {
        this.#receive(violation("the server sent text"));
      } else if (this.#incoming.length >= MAX_INCOMING || this.#incomingBytes + data.byteLength > MAX_INCOMING_BYTES) {
        this.fail("too much has come since the last poll");
      } else {
        this.#incomingBytes += data.byteLength;
        this.#receive({ frame: new Uint8Array(data), arrivedMs: performance.now() });
      }
    };
    // Browsers do not tell a page why a connection failed.
    socket.onclose = socket.onerror = () => this.fail(opened ? "the connection has ended" : "cannot connect");
  }

  #receive(received: Received): void {
    if (this.closed) return;
    if (received instanceof ThrongError) this.close();
    this.#incoming.push(received);
    // Not at once, since `send` can lead here from within a poll.
    queueMicrotask(() => this.onReceived?.());
  }
}
