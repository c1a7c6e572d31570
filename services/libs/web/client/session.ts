// A player's side of the protocol in the world, without I/O or a clock: frames and times go in,
// events and messages come out.

import { ThrongError, violation } from "./error.js";
import type { Channel, ClientEvent, Party } from "./event.js";
import type * as wire from "./generated/client_pb.js";
import { type Motion, ZERO, hasFiniteNumbers, standing } from "./motion.js";
import { Predictor } from "./packed/predictor.js";
import { type Change, Replica } from "./replica.js";
import { LiveScene, type Scene } from "./scene/scene.js";
import { Steering } from "./steering.js";
import { type Outgoing, checkSize, checkToken, decode, encode } from "./wire.js";

/** An acknowledgement goes with a move, or alone after this long. */
const ACK_MS = 280;
const CHANNELS: Channel[] = ["local", "party", "zone"];

/** What the lobby takes over when the server has sent the connection back to it. */
export interface LobbyReturn {
  characters: wire.Character[];
  /** The rest of the frame. */
  unread: wire.Item[];
}

/** What the session holds as of its newest tick. The entities change with the next one. */
export interface View {
  zone: string;
  epoch: bigint;
  tick: number;
  /** `undefined` until a placement has come in this zone and epoch, and on this connection. */
  me: number | undefined;
  entities: Replica["entities"];
}

/** `Client` says what the methods do. All times are milliseconds on one steady clock of the caller's. */
export class Session {
  /** The server's optional features. A reconnection may lead to another release. */
  capabilities: readonly string[] = [];
  gameMaster = false;
  /** Called after each tick and finished snapshot, for tests that compare the replica with a zone's truth. */
  onTick: ((view: View) => void) | undefined;
  readonly #scene: LiveScene;
  readonly #replica: Replica;
  #steering = new Steering();
  #place: Pick<View, "zone" | "epoch" | "me"> | undefined;
  #me: number | undefined;
  #newestTick = 0;
  #owesAck = false;
  #acknowledgedMs = -Infinity;
  #updates = 0;
  readonly #events: ClientEvent[] = [];
  #outgoing: Outgoing[] = [];
  #ended = false;
  #lobbyReturn: LobbyReturn | undefined;

  /** With the two numbers from the server's welcome. */
  constructor(
    readonly tickMs: number,
    readonly gravity: number,
  ) {
    this.#scene = new LiveScene(tickMs, gravity);
    this.#replica = new Replica(new Predictor(tickMs, gravity));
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

  /** Set once the session has ended that way. Later frames are the lobby's. */
  get lobbyReturn(): LobbyReturn | undefined {
    return this.#lobbyReturn;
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
    this.#steering.steer(0, motion, nowMs);
  }

  steerAboard(carrier: number, motion: Motion, nowMs: number): void {
    if (carrier !== carrier >>> 0) throw new RangeError(`${carrier} is not an entity's id`);
    this.#steering.steer(carrier, motion, nowMs);
  }

  act(data: Uint8Array, request = 0): void {
    checkSize("an action", data);
    this.#ask({ action: { data } }, request);
  }

  command(line: string, request = 0): void {
    checkSize("a command", line);
    this.#ask({ command: line }, request);
  }

  renewToken(token: string, request = 0): void {
    checkToken(token);
    if (this.capabilities.includes("renewal")) this.#ask({ token }, request);
  }

  pace(intervalMs: number): void {
    if (intervalMs !== intervalMs >>> 0) throw new RangeError(`${intervalMs} is not a whole number of milliseconds`);
    this.#outgoing.push({ pace: { intervalMs } });
  }

  /** A server without the capability "lobby" does not know `toLobby`, and so takes it as a plain logout. */
  logOut(toLobby = false): void {
    this.#outgoing.push({ logout: { toLobby } });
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
    if (this.#place) this.#place.me = undefined;
    this.#replica.abandonSnapshot();
  }

  #ask(message: Outgoing, request: number): void {
    if (request !== request >>> 0) throw new RangeError(`a request's number is a whole number of 32 bits, not ${request}`);
    this.#outgoing.push({ ...message, request });
  }

  #apply(frame: wire.Frame, arrivedMs: number): void {
    let hasTicks = false;
    for (const [index, { kind }] of frame.items.entries()) {
      if (kind.case === "tick") {
        this.#applyTick(kind.value);
        hasTicks = true;
      } else if (kind.case === "snapshot") {
        hasTicks = this.#applyPart(kind.value) || hasTicks;
      } else if (kind.case === "placement") {
        this.#applyPlacement(kind.value, arrivedMs);
      } else if (kind.case === "ping") {
        this.#outgoing = [...this.#outgoing.filter(({ pong }) => !pong), { pong: kind.value }];
      } else if (kind.case === "welcome") {
        this.capabilities = kind.value.capabilities;
        if (kind.value.gameMaster !== this.gameMaster) this.#applyRole(kind.value.gameMaster);
      } else if (kind.case === "role") {
        this.#applyRole(kind.value.gameMaster);
      } else if (kind.case === "lobby") {
        this.#lobbyReturn = { characters: kind.value.characters, unread: frame.items.slice(index + 1) };
        this.#ended = true;
        return;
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

  #applyRole(gameMaster: boolean): void {
    this.gameMaster = gameMaster;
    this.#events.push({ type: "role", gameMaster });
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
      this.#place = { zone, epoch, me: undefined };
    }
    this.#complete(tick.number, this.#replica.finishSnapshot());
    return true;
  }

  #complete(tick: number, changes: Change[]): void {
    this.#scene.add(tick, changes);
    this.#newestTick = tick;
    this.#owesAck = true;
    if (this.#place) this.onTick?.({ ...this.#place, tick, entities: this.#replica.entities });
  }

  #applyPlacement(placement: wire.Placement, arrivedMs: number): void {
    const motion = placedMotion(placement);
    const aboard = placement.aboard?.carrier ? { carrier: placement.aboard.carrier, motion: placedMotion(placement.aboard) } : undefined;
    this.#me = placement.entity;
    if (this.#place) this.#place.me = placement.entity;
    this.#steering.place(placement.counter, aboard ?? { carrier: 0, motion }, arrivedMs);
    this.#events.push({ type: "placed", motion });
    if (aboard) this.#events.push({ type: "placedAboard", ...aboard });
  }
}

function placedMotion({ position, heading, velocity }: wire.Placement | wire.Aboard): Motion {
  let motion = standing(position ?? ZERO, heading);
  if (velocity) motion = { ...motion, velocity: { x: velocity.x, y: velocity.y, z: velocity.z }, floor: motion.position.y };
  if (!hasFiniteNumbers(motion)) throw violation("a placement holds NaN or infinity");
  return motion;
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
    case "topic":
      return { type: "topic", topic: kind.value.topic, from: kind.value.from, text: kind.value.text, data: kind.value.data };
    case "announcement":
      return { type: "announcement", text: kind.value };
    case "reply":
      return { type: "reply", text: kind.value.text, json: kind.value.json };
    case "queue":
      return { type: "queued", place: kind.value.place, length: kind.value.length };
    case "leavingMs":
      return { type: "leaving", ms: kind.value };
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
