// One WebSocket connection, as two queues of encoded messages.

import { ThrongError, raise, violation } from "./error.js";
import type { Outgoing } from "./wire.js";

const PROTOCOL = 1;
const CONNECT_WITHIN_MS = 5000;
/** Messages that may wait for the connection to open, and bytes that may wait once it has. */
const MAX_WAITING = 1024;
const MAX_BUFFERED_BYTES = 1 << 20;

/** Where to connect, and as whom. */
export interface Login {
  /** A gateway's WebSocket address, such as `wss://play.example.com/play`. */
  url: string;
  /** A JWT from the studio's login service. */
  token: string;
  /** The game's build, for servers that check it. */
  build?: string;
}

export function hello({ token, build }: Login): Outgoing["hello"] {
  return { protocol: PROTOCOL, token, build };
}

/** A frame and when it came, or why no more will. */
export type Received = { frame: Uint8Array; arrivedMs: number } | ThrongError;

export class Pipe {
  readonly incoming: Received[] = [];
  /** Called whenever `incoming` has grown. */
  onReceived: (() => void) | undefined;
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

  /** Closes the connection, and ends `incoming` with `CONNECTION_LOST`. */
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
      const isFrame = data instanceof ArrayBuffer;
      this.#receive(
        isFrame ? { frame: new Uint8Array(data), arrivedMs: performance.now() } : violation("the server sent text"),
      );
    };
    // Browsers do not tell a page why a connection failed.
    socket.onclose = socket.onerror = () => this.fail(opened ? "the connection has ended" : "cannot connect");
  }

  #receive(received: Received): void {
    if (this.closed) return;
    if (received instanceof ThrongError) this.close();
    this.incoming.push(received);
    // Not at once, since `send` can lead here from within a poll.
    queueMicrotask(() => this.onReceived?.());
  }
}
