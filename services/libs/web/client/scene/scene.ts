// What the game draws: the replica's past, a little behind the newest tick, without gaps in motion or
// floods of events.

import { type Aboard, toCarrier, toWorld } from "../carrier.js";
import { violation } from "../error.js";
import type { ClientEvent, Effect } from "../event.js";
import type { Motion, Vector } from "../motion.js";
import { type Change, type Known, NO_BYTES, setSlot } from "../replica.js";
import type { Path } from "../wire.js";
import { Clock } from "./clock.js";
import { Pacing } from "./pacing.js";
import { Track } from "./track.js";

const MAX_INTERVAL_MS = 2000;
/** Changes that may wait for the drawn time. A damaged tick number can put it out of reach for good. */
const MAX_TIMELINE = 1_000_000;

/** An entity that has entered. */
export interface Entity {
  /** The game's number for what sort of thing this is. */
  readonly kind: number;
  /** Whether it is a corpse or scenery. */
  readonly inert: boolean;
  /** The slots of its public state that are set. */
  readonly slots: ReadonlyMap<number, Uint8Array>;
}

export interface Scene {
  /** Every entity that has entered and not left, by its id. */
  readonly entities: ReadonlyMap<number, Entity>;
  /** The zone time to draw this frame at. It never runs backwards within a zone. */
  readonly timeMs: number;
  /** How far the drawn time is behind the newest tick. It is negative while the client is starved. */
  readonly delayMs: number;
  /** The time between frames that the server last announced. */
  readonly intervalMs: number;
  /** A slot of an entity's public state. One that is not set is empty. */
  slot(id: number, index: number): Uint8Array;
  /**
   * Where to draw an entity this frame, which way it faces, and how it is moving. It is in world coordinates,
   * for a rider too, and `undefined` for one whose carrier is not known.
   */
  motion(id: number): Motion | undefined;
  /** What an entity rides this frame, and its motion relative to that. Animate a rider's walk by this one. */
  aboard(id: number): Aboard | undefined;
  /** Where an entity is at a zone time, from half a second before `timeMs` on. */
  positionAt(id: number, timeMs: number): Vector | undefined;
}

/** A scene, with the methods that only its session calls. */
export class LiveScene implements Scene {
  readonly entities = new Map<number, Known>();
  /** Entities whose enter waits for its frame. */
  readonly #waiting = new Map<number, Known>();
  readonly #tracks = new Map<number, Track>();
  /** Changes that the drawn time has not reached. */
  #timeline: { dueMs: number; change: Change }[] = [];
  #pacing = new Pacing<number | Effect>();
  #clock: Clock;

  constructor(
    private readonly tickMs: number,
    private readonly gravity: number,
  ) {
    this.#clock = new Clock(tickMs);
  }

  get timeMs(): number {
    return this.#clock.drawnMs;
  }

  get delayMs(): number {
    return this.#clock.newestMs - this.#clock.drawnMs;
  }

  get intervalMs(): number {
    return this.#clock.intervalMs;
  }

  slot(id: number, index: number): Uint8Array {
    return this.entities.get(id)?.slots.get(index) ?? NO_BYTES;
  }

  motion(id: number): Motion | undefined {
    const track = this.#shownTrack(id);
    const motion = track && this.#drawn(track);
    return motion && this.#reframe(motion, track.carrierAt(this.timeMs), 0, this.timeMs);
  }

  aboard(id: number): Aboard | undefined {
    const track = this.#shownTrack(id);
    const carrier = track?.carrierAt(this.timeMs) ?? 0;
    const motion = track && carrier !== 0 ? this.#drawn(track) : undefined;
    return motion && { carrier, motion };
  }

  positionAt(id: number, timeMs: number): Vector | undefined {
    const track = this.#shownTrack(id);
    const motion = track?.at(timeMs, this.gravity);
    return track && motion && this.#reframe(motion, track.carrierAt(timeMs), 0, timeMs)?.position;
  }

  /** Everything leaves at once, as at a change of zone. */
  clear(events: ClientEvent[]): void {
    for (const id of this.entities.keys()) events.push({ type: "left", id });
    for (const table of [this.entities, this.#waiting, this.#tracks]) table.clear();
    this.#timeline = [];
    this.#pacing = new Pacing();
    this.#clock = new Clock(this.intervalMs);
  }

  add(tick: number, changes: Change[]): void {
    const timing = { tickMs: this.tickMs, gravity: this.gravity, receivedMs: tick * this.tickMs, drawnMs: this.timeMs };
    // A change of carrier is blended from the carriers' tracks, which the rest of the tick may yet bring.
    const deferred = new Map<Track, Path[]>();
    for (const change of changes) {
      if (change.type === "moved") {
        const track = this.#tracks.get(change.id);
        if (!track) continue;
        if (deferred.has(track)) deferred.get(track)?.push(change.path);
        else if (change.path.carrier !== track.lastCarrier) deferred.set(track, [change.path]);
        else track.push(change.path, timing, this.#reframe);
        continue;
      }
      if (this.#timeline.push({ dueMs: timing.receivedMs, change }) > MAX_TIMELINE) {
        throw violation(`over ${MAX_TIMELINE} changes wait to be drawn`);
      }
      if (change.type !== "entered") continue;
      const track = this.#tracks.get(change.id) ?? new Track();
      track.push(change.known.path, timing);
      track.enters += 1;
      this.#tracks.set(change.id, track);
    }
    for (const [track, paths] of deferred) for (const path of paths) track.push(path, timing, this.#reframe);
  }

  frameArrived(lastTick: number, intervalMs: number, localMs: number): void {
    if (intervalMs !== 0) this.#clock.intervalMs = Math.min(intervalMs, MAX_INTERVAL_MS);
    this.#clock.observe(lastTick * this.tickMs, localMs);
  }

  advance(localMs: number, events: ClientEvent[]): void {
    this.#clock.advance(localMs);
    const early = this.#timeline.findIndex(({ dueMs }) => dueMs > this.timeMs);
    for (const { change } of this.#timeline.splice(0, early < 0 ? Infinity : early)) this.#reach(change, events);
    for (const paced of this.#pacing.nextFrame()) {
      if (typeof paced === "number") this.#show(paced, events);
      else this.#showEffect(paced, events);
    }
  }

  #shownTrack(id: number): Track | undefined {
    return this.entities.has(id) ? this.#tracks.get(id) : undefined;
  }

  /** This frame's motion, relative to the carrier if there is one. An arc comes down even while the clock is held. */
  #drawn(track: Track): Motion | undefined {
    const { drawnMs, airborneMs } = this.#clock;
    const motion = track.at(drawnMs, this.gravity);
    const isHeld = airborneMs > drawnMs && track.carrierAt(airborneMs) === track.carrierAt(drawnMs);
    const later = isHeld ? track.at(airborneMs, this.gravity) : undefined;
    if (!motion || !later || (motion.floor === undefined && later.floor === undefined)) return motion;
    return { ...motion, position: { ...motion.position, y: later.position.y }, floor: later.floor };
  }

  /** A carrier never rides, so its own track is in world coordinates whatever it says. */
  readonly #reframe = (motion: Motion, from: number, to: number, timeMs: number): Motion | undefined => {
    if (from === to) return motion;
    const [left, boarded] = [from, to].map((id) => this.#tracks.get(id)?.at(timeMs, this.gravity));
    const world = from === 0 ? motion : left && toWorld(motion, left);
    return to === 0 ? world : world && boarded && toCarrier(world, boarded);
  };

  #reach(change: Change, events: ClientEvent[]): void {
    switch (change.type) {
      case "entered":
        this.#pacing.add(change.known.inert ? "inert" : "living", change.id);
        this.#waiting.set(change.id, change.known);
        break;
      case "restated": {
        const { id, slot, data } = change;
        const known = this.entities.get(id) ?? this.#waiting.get(id);
        if (known) setSlot(known.slots, slot, data);
        if (this.entities.has(id)) events.push({ type: "changed", id, slot });
        break;
      }
      case "left": {
        this.#waiting.delete(change.id);
        if (this.entities.delete(change.id)) events.push(change);
        const track = this.#tracks.get(change.id);
        if (track && --track.enters === 0) this.#tracks.delete(change.id);
        break;
      }
      case "effect":
        this.#pacing.add(change.effect.urgent ? "urgentEffect" : "effect", change.effect);
        break;
      case "moved":
        break;
    }
  }

  /** Does nothing if the entity has been shown already, or has left while it waited. */
  #show(id: number, events: ClientEvent[]): void {
    const known = this.#waiting.get(id);
    if (!known) return;
    this.#waiting.delete(id);
    this.entities.set(id, known);
    events.push({ type: "entered", id });
  }

  #showEffect(effect: Effect, events: ClientEvent[]): void {
    // An enter comes before any other word of its entity.
    for (const id of [effect.source, effect.target]) if (id !== undefined) this.#show(id, events);
    const shown = (id: number | undefined): boolean => id !== undefined && this.entities.has(id);
    const source = shown(effect.source) ? effect.source : undefined;
    if (shown(effect.target ?? source)) events.push({ type: "effect", effect: { ...effect, source } });
  }
}
