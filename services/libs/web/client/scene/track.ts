// One entity's path through time: its trajectories, each joined to the one before by a short blend,
// so that the path has no gaps except at teleports. A rider's are relative to its carrier.

import { type Motion, after, clamp, turn } from "../motion.js";
import { type Path, motionOf } from "../wire.js";

/** How far behind the drawn time the path is kept. */
const HISTORY_MS = 500;
const MAX_LEGS = 256;
const MAX_LATE_MS = 250;

/** The world's constants, and the zone times that matter when a trajectory comes. */
interface Timing {
  tickMs: number;
  gravity: number;
  /** The tick that brought it, and the last time drawn. */
  receivedMs: number;
  drawnMs: number;
}

/** Takes a motion at a zone time from one carrier's frame to another's, if both are known. 0 is the world's. */
type Reframe = (motion: Motion, from: number, to: number, timeMs: number) => Motion | undefined;

interface Leg {
  /** From `fromMs` to `untilMs` the entity goes straight from `from` to its place on `motion`. */
  fromMs: number;
  untilMs: number;
  from: Motion;
  motion: Motion;
  startMs: number;
  teleports: number;
  carrier: number;
}

export class Track {
  /** How many enters it serves whose leave has not been drawn. */
  enters = 0;
  readonly #legs: Leg[] = [];

  /** The carrier of the newest trajectory, or 0. */
  get lastCarrier(): number {
    return this.#legs.at(-1)?.carrier ?? 0;
  }

  /** Without `reframe`, as after an enter, there is no blend and the entity is simply there. */
  push(path: Path, { tickMs, gravity, receivedMs, drawnMs }: Timing, reframe?: Reframe): void {
    const [motion, startMs, legs] = [motionOf(path), path.startTick * tickMs, this.#legs];
    const leg: Leg = {
      fromMs: receivedMs,
      untilMs: receivedMs,
      from: motion,
      motion,
      startMs,
      teleports: path.teleports,
      carrier: path.carrier,
    };
    const last = legs.at(-1);
    if (reframe && last?.teleports === leg.teleports) {
      const fromMs = Math.max(receivedMs - tickMs, drawnMs, last.fromMs);
      const from = reframe(along(last, fromMs, gravity), last.carrier, leg.carrier, fromMs);
      // News that is late, by a slow lane or a starved connection, has a larger error to hide.
      const lateMs = clamp(fromMs - (startMs - tickMs), 0, MAX_LATE_MS);
      if (from) [leg.from, leg.fromMs, leg.untilMs] = [from, fromMs, Math.max(fromMs + tickMs + 2 * lateMs, last.untilMs)];
    }
    legs.push(leg);
    while (legs.length > MAX_LEGS || (legs[1]?.fromMs ?? Infinity) < drawnMs - HISTORY_MS) legs.shift();
  }

  /** Relative to `carrierAt` that time. */
  at(timeMs: number, gravity: number): Motion | undefined {
    const leg = this.#legAt(timeMs);
    return leg && along(leg, timeMs, gravity);
  }

  /** What the entity rides at a zone time, or 0. */
  carrierAt(timeMs: number): number {
    return this.#legAt(timeMs)?.carrier ?? 0;
  }

  #legAt(timeMs: number): Leg | undefined {
    return this.#legs.findLast(({ fromMs }) => fromMs <= timeMs) ?? this.#legs[0];
  }
}

function along({ fromMs, untilMs, from, motion, startMs }: Leg, timeMs: number, gravity: number): Motion {
  const now = after(motion, Math.max(timeMs - startMs, 0) / 1000, gravity);
  if (timeMs >= untilMs || fromMs === untilMs) return now;
  const to = after(motion, Math.max(untilMs - startMs, 0) / 1000, gravity);
  const share = Math.max((timeMs - fromMs) / (untilMs - fromMs), 0);
  const [a, b] = [from.position, to.position];
  const position = { x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share, z: a.z + (b.z - a.z) * share };
  return { ...now, position, heading: from.heading + turn(from.heading, to.heading) * share };
}
