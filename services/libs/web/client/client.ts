// A session on a WebSocket and the system's clock. If the gateway goes, it connects again.

import { Code, ThrongError } from "./error.js";
import type { ClientEvent } from "./event.js";
import type { Lobby } from "./lobby.js";
import type { Motion } from "./motion.js";
import { type Login, Pipe, hello } from "./pipe.js";
import type { Scene } from "./scene/scene.js";
import type { LobbyReturn, Session } from "./session.js";
import { encode } from "./wire.js";

const FIRST_DELAY_MS = 50;
const LONGEST_DELAY_MS = 1000;
/** A page cannot send WebSocket pings, so only silence shows that a link is dead. */
const SILENCE_MS = 30_000;
const BROKEN: number[] = [Code.CONNECTION_LOST, Code.SHUTTING_DOWN];
const NOT_BACK_YET: number[] = [Code.UNAVAILABLE, Code.SERVER_FULL, Code.TOO_MANY_CONNECTIONS];

/** A player in the world. No method waits, so a game can call them from its own loop. */
export class Client {
  /** Called when something has come. A hidden tab gets no animation frames, so it can poll from here. */
  onReceived: (() => void) | undefined;
  #pipe: Pipe | undefined;
  #receivedBytes = 0;
  #sentBytes = 0;
  #heardMs = performance.now();
  /** While it is reconnecting: the next delay, and since when. */
  #resuming: { delayMs: number; sinceMs: number } | undefined;
  /** What a new connection must be told again. */
  #intervalMs = 0;
  #logout: { toLobby: boolean } | undefined;

  /** `Lobby.enter` makes one. */
  constructor(
    private readonly session: Session,
    pipe: Pipe,
    private readonly login: Login,
    readonly character: bigint,
    private readonly resumeWithinMs: number,
    private readonly openLobby: (pipe: Pipe, returned: LobbyReturn) => Lobby,
  ) {
    this.#use(pipe);
  }

  get scene(): Scene {
    return this.session.scene;
  }

  /** The zone of the last `arrived`. */
  get zone(): string | undefined {
    return this.session.zone;
  }

  /** The player's own entity. Draw it from the game's own motion, not from the scene. */
  get me(): number | undefined {
    return this.session.me;
  }

  get tickMs(): number {
    return this.session.tickMs;
  }

  /** In metres a second squared, for `after`. */
  get gravity(): number {
    return this.session.gravity;
  }

  /** How many frames have brought a tick or finished a snapshot. */
  get updates(): number {
    return this.session.updates;
  }

  /** The bytes of all frames so far. */
  get receivedBytes(): number {
    return this.#receivedBytes;
  }

  /** The bytes of all messages from the world so far. */
  get sentBytes(): number {
    return this.#sentBytes;
  }

  /** Gives the client a fresh token to reconnect with, since the first one soon expires. */
  setToken(token: string): void {
    this.login.token = token;
  }

  /**
   * Like `setToken`, and also shows the token on the live connection, which keeps a game master's role
   * from expiring. `role` or `refused` follows, unless the server lacks the capability "renewal".
   */
  renewToken(token: string, request = 0): void {
    this.session.renewToken(token, request);
    this.setToken(token);
    this.#flush();
  }

  /** Call it once a frame. A client that is not polled stops acknowledging, and is skipped. */
  poll(): ClientEvent[] {
    this.#read();
    const lobby = this.#handOver();
    this.#flush();
    const events = this.session.poll(performance.now());
    if (lobby) return [...events, { type: "lobby", lobby }];
    for (const event of events) {
      // A place in the queue shows that the new connection works, as a tick does.
      if (event.type === "queued") this.#resuming = undefined;
      if (event.type === "refused" && event.error.code === Code.LOGOUT_INTERRUPTED) this.#logout = undefined;
    }
    const last = events.at(-1);
    if (last?.type !== "disconnected") return events;
    const wasResuming = this.#resuming !== undefined;
    this.#pipe?.close();
    this.#pipe = undefined;
    if (!this.#reconnect(last.error)) return events;
    events.pop();
    return wasResuming ? events : [...events, { type: "reconnecting", error: last.error }];
  }

  /** Says how the player moves now. Call it once a frame; only what the server needs is sent. */
  steer(motion: Motion): void {
    this.session.steer(motion, performance.now());
    this.#flush();
  }

  /**
   * Like `steer`, while the player stands on a carrier's deck or jumps above it. The motion is relative to the
   * carrier as it is drawn: see `toCarrier`. The next `steer` steps off.
   */
  steerAboard(carrier: number, motion: Motion): void {
    this.session.steerAboard(carrier, motion, performance.now());
    this.#flush();
  }

  /**
   * Sends an action to the game's rules. Throws `MESSAGE_TOO_LARGE` for one that would end the connection.
   * Its refusal repeats `request`, a whole number of 32 bits, if the server has the capability "requests".
   */
  act(data: Uint8Array, request = 0): void {
    this.session.act(data, request);
    this.#flush();
  }

  /** Sends a game master's command, which gets a `reply` or is `refused`. Otherwise like `act`. */
  command(line: string, request = 0): void {
    this.session.command(line, request);
    this.#flush();
  }

  /** Asks for a frame only every `intervalMs`, up to a second. Nothing is dropped. 0 undoes it. */
  pace(intervalMs: number): void {
    this.session.pace(intervalMs);
    this.#intervalMs = intervalMs;
    this.#flush();
  }

  /** `disconnected` follows, with `LOGGED_OUT`, once the character is saved. `leaving` may come first. */
  logOut(): void {
    this.#leave(false);
  }

  /**
   * Logs out or leaves the queue, and keeps the connection: `lobby` follows instead of `disconnected`.
   * If the server lacks the capability "lobby", it is the same as `logOut`.
   */
  returnToLobby(): void {
    // A second one could reach the server when the connection is in the lobby already.
    if (!this.#logout?.toLobby) this.#leave(true);
  }

  #leave(toLobby: boolean): void {
    this.#logout = { toLobby };
    this.session.logOut(toLobby);
    this.#flush();
  }

  /** Gives the connection up if the server has sent it back to the lobby. */
  #handOver(): Lobby | undefined {
    const pipe = this.#pipe;
    const returned = this.session.lobbyReturn;
    if (!pipe || !returned) return undefined;
    this.#pipe = undefined;
    pipe.onReceived = undefined;
    return this.openLobby(pipe, returned);
  }

  #use(pipe: Pipe): void {
    this.#pipe = pipe;
    this.#heardMs = performance.now();
    pipe.onReceived = () => this.onReceived?.();
  }

  #read(): void {
    const updates = this.session.updates;
    for (let received = this.#pipe?.take(); received; received = this.#pipe?.take()) {
      if (received instanceof ThrongError) {
        this.session.end(received);
      } else {
        this.#receivedBytes += received.frame.length;
        this.#heardMs = received.arrivedMs;
        this.session.receive(received.frame, received.arrivedMs);
      }
      if (this.session.lobbyReturn) return;
    }
    if (this.session.updates > updates) this.#resuming = undefined;
    if (performance.now() - this.#heardMs > SILENCE_MS) this.#pipe?.fail(`nothing has come for ${SILENCE_MS / 1000} s`);
  }

  #flush(): void {
    for (const message of this.session.outgoing(performance.now())) {
      if (!this.#pipe) return;
      this.#sentBytes += message.length;
      this.#pipe.send(message);
    }
  }

  /** Returns whether it tries again. */
  #reconnect({ code }: ThrongError): boolean {
    const isPassing = BROKEN.includes(code) || (this.#resuming !== undefined && NOT_BACK_YET.includes(code));
    const { delayMs, sinceMs } = this.#resuming ?? { delayMs: FIRST_DELAY_MS, sinceMs: performance.now() };
    if (!isPassing || performance.now() - sinceMs >= this.resumeWithinMs) return false;
    this.#resuming = { delayMs: Math.min(2 * delayMs, LONGEST_DELAY_MS), sinceMs };
    // The jitter keeps a stopped gateway's players from all coming back at once.
    const pipe = new Pipe(this.login.url, delayMs * (1 + Math.random()));
    pipe.send(encode({ hello: hello(this.login), enter: { character: this.character } }));
    this.#use(pipe);
    this.session.reopen();
    this.session.pace(this.#intervalMs);
    if (this.#logout) this.session.logOut(this.#logout.toLobby);
    return true;
  }
}
