// A player's side of the protocol in the world, without I/O or a clock: frames and times go in,
// events and messages come out.

import { ThrongError, raise, violation } from "./error.js";
import type { Channel, ClientEvent, Party } from "./event.js";
import type * as wire from "./generated/client_pb.js";
import { type Motion, ZERO, hasFiniteNumbers, standing } from "./motion.js";
import { type Change, Replica } from "./replica.js";
import { LiveScene, type Scene } from "./scene/scene.js";
import { Steering } from "./steering.js";
import { type Outgoing, decode, encode } from "./wire.js";

/** An acknowledgement goes with a move, or alone after this long. */
const ACK_MS = 280;
/** The server's limit on a message, less room for what goes beside an action. */
const MAX_ACTION_BYTES = 4096 - 16;
const CHANNELS: Channel[] = ["local", "party", "zone"];

/** `Client` says what the methods do. All times are milliseconds on one steady clock of the caller's. */
export class Session {
  readonly #scene: LiveScene;
  readonly #replica = new Replica();
  #steering = new Steering();
  #place: { zone: string; epoch: bigint } | undefined;
  #me: number | undefined;
  #newestTick = 0;
  #owesAck = false;
  #acknowledgedMs = -Infinity;
  #updates = 0;
  readonly #events: ClientEvent[] = [];
  #outgoing: Outgoing[] = [];
  #ended = false;

  /** With the two numbers from the server's welcome. */
  constructor(
    readonly tickMs: number,
    readonly gravity: number,
  ) {
    this.#scene = new LiveScene(tickMs, gravity);
  }

  get scene(): Scene {
    return this.#scene;
  }

  get zone(): string | undefined {
    return this.#place?.zone;
  }

  get me(): number | undefined {
    return this.#me;
  }

  get updates(): number {
    return this.#updates;
  }

  /** Takes one encoded frame, and the time at which it arrived. */
  receive(frame: Uint8Array, arrivedMs: number): void {
    if (this.#ended) return;
    try {
      this.#apply(decode(frame), arrivedMs);
    } catch (error) {
      if (!(error instanceof ThrongError)) throw error;
      this.end(error);
    }
  }

  /** Call it once a frame. It moves the scene on, and returns what has happened. */
  poll(nowMs: number): ClientEvent[] {
    if (!this.#ended) this.#scene.advance(nowMs, this.#events);
    return this.#events.splice(0);
  }

  steer(motion: Motion, nowMs: number): void {
    this.#steering.steer(motion, nowMs);
  }

  act(data: Uint8Array): void {
    checkSize("an action", data);
    this.#outgoing.push({ action: { data } });
  }

  command(line: string): void {
    checkSize("a command", new TextEncoder().encode(line));
    this.#outgoing.push({ command: line });
  }

  pace(intervalMs: number): void {
    if (intervalMs !== intervalMs >>> 0) throw new RangeError(`${intervalMs} is not a whole number of milliseconds`);
    this.#outgoing.push({ pace: { intervalMs } });
  }

  logOut(): void {
    this.#outgoing.push({ logout: {} });
  }

  /** The encoded messages to send now, in order. */
  outgoing(nowMs: number): Uint8Array[] {
    const move = this.#steering.due(nowMs, this.gravity);
    const ackDue = this.#owesAck && (move !== undefined || nowMs - this.#acknowledgedMs >= ACK_MS);
    if (ackDue) [this.#owesAck, this.#acknowledgedMs] = [false, nowMs];
    // First, so that an action meets the player where the game shows it.
    if (ackDue || move) this.#outgoing.unshift({ ack: ackDue ? { tick: this.#newestTick } : undefined, move });
    return this.#outgoing.splice(0).map(encode);
  }

  /** For a transport that has failed: ends the session, unless it has ended. */
  end(error: ThrongError): void {
    if (!this.#ended) this.#events.push({ type: "disconnected", error });
    this.#ended = true;
  }

  /** Makes an ended session ready for a new connection. The scene stays until a snapshot mends it. */
  reopen(): void {
    this.#ended = this.#owesAck = false;
    this.#steering = new Steering();
    this.#replica.abandonSnapshot();
  }

  #apply(frame: wire.Frame, arrivedMs: number): void {
    let hasTicks = false;
    for (const { kind } of frame.items) {
      if (kind.case === "tick") {
        this.#applyTick(kind.value);
        hasTicks = true;
      } else if (kind.case === "snapshot") {
        hasTicks = this.#applyPart(kind.value) || hasTicks;
      } else if (kind.case === "placement") {
        this.#applyPlacement(kind.value, arrivedMs);
      } else if (kind.case === "ping") {
        this.#outgoing = [...this.#outgoing.filter(({ pong }) => !pong), { pong: kind.value }];
      } else if (kind.case === "goodbye") {
        throw new ThrongError(kind.value);
      } else {
        const event = eventOf(kind);
        if (event) this.#events.push(event);
      }
    }
    if (!hasTicks) return;
    this.#updates += 1;
    this.#scene.frameArrived(this.#newestTick, frame.intervalMs, arrivedMs);
  }

  #applyTick(tick: wire.Tick): void {
    if (!this.#place || tick.number !== this.#newestTick + 1) {
      throw violation(`tick ${tick.number} came after tick ${this.#newestTick}`);
    }
    this.#complete(tick.number, this.#replica.applyTick(tick));
  }

  /** Returns whether the part finished a snapshot. */
  #applyPart(part: wire.Snapshot): boolean {
    const { zone, epoch, last, tick } = part;
    this.#replica.addPart(part);
    if (!last || !tick) return false;
    if (this.#place?.zone !== zone || this.#place.epoch !== epoch) {
      this.#replica.clear();
      this.#scene.clear(this.#events);
      this.#events.push({ type: "arrived", zone });
      this.#place = { zone, epoch };
    }
    this.#complete(tick.number, this.#replica.finishSnapshot());
    return true;
  }

  #complete(tick: number, changes: Change[]): void {
    this.#scene.add(tick, changes);
    this.#newestTick = tick;
    this.#owesAck = true;
  }

  #applyPlacement({ entity, counter, position, heading, velocity }: wire.Placement, arrivedMs: number): void {
    let motion = standing(position ?? ZERO, heading);
    if (velocity)
      motion = { ...motion, velocity: { x: velocity.x, y: velocity.y, z: velocity.z }, floor: motion.position.y };
    if (!hasFiniteNumbers(motion)) throw violation("a placement holds NaN or infinity");
    this.#me = entity;
    this.#steering.place(counter, motion, arrivedMs);
    this.#events.push({ type: "placed", motion });
  }
}

function checkSize(what: string, data: Uint8Array): void {
  if (data.length > MAX_ACTION_BYTES)
    throw raise("MESSAGE_TOO_LARGE", `${what} holds ${MAX_ACTION_BYTES} bytes at most`);
}

/** The event for an item that changes nothing in the session. */
function eventOf(kind: wire.Item["kind"]): ClientEvent | undefined {
  switch (kind.case) {
    case "mobility":
      return { type: "mobility", speed: kind.value.speed, jumpSpeed: kind.value.jumpSpeed, flying: kind.value.flying };
    case "message":
      return { type: "message", data: kind.value };
    case "own":
      return { type: "ownState", slot: kind.value.index, data: kind.value.data };
    case "refusal":
      return { type: "refused", error: new ThrongError(kind.value) };
    case "roster":
      return { type: "party", party: partyOf(kind.value) };
    case "invitation":
      return { type: "invited", party: kind.value.party, from: kind.value.from };
    case "chat":
      return {
        type: "chat",
        channel: CHANNELS[kind.value.channel] ?? "local",
        from: kind.value.from,
        text: kind.value.text,
      };
    case "announcement":
      return { type: "announcement", text: kind.value };
    case "reply":
      return { type: "reply", text: kind.value.text, json: kind.value.json };
    default:
      return undefined;
  }
}

function partyOf({ party, version, leader, members }: wire.Roster): Party | undefined {
  if (members.length === 0) return undefined;
  const listed = members.map(({ character, name, zone, healthPercent }) => ({
    character,
    name,
    zone: zone || undefined,
    healthPercent,
  }));
  return { id: party, version, leader, members: listed };
}
