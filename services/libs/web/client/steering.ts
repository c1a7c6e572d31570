// When the player's own motion is sent: when the server's prediction of it goes wrong, and a few
// times a second while moving.

import type { Aboard } from "./carrier.js";
import { type Motion, ZERO, after, distance, hasFiniteNumbers, standing, turn } from "./motion.js";
import type { Outgoing } from "./wire.js";

const REPEAT_MS = 240;
/** Keeps any frame rate under the server's limit on messages. */
const SPACING_MS = 30;
/** A prediction that will be wrong this soon is replaced now. */
const LOOK_AHEAD_SECONDS = 0.05;
const TOLERANCE_METRES = 0.05;
const TOLERANCE_DEGREES = 5;
const AXES = ["x", "y", "z"] as const;

/** With a carrier of 0, the motion is in world coordinates. */
interface Timed extends Aboard {
  timeMs: number;
}

export class Steering {
  /** `undefined` until the first placement. */
  #placement: number | undefined;
  #wanted: Timed | undefined;
  #sent: Timed = { carrier: 0, motion: standing(ZERO), timeMs: 0 };

  place(counter: number, { carrier, motion }: Aboard, nowMs: number): void {
    this.#placement = counter;
    this.#wanted = undefined;
    this.#sent = { carrier, motion, timeMs: nowMs - SPACING_MS };
  }

  steer(carrier: number, motion: Motion, nowMs: number): void {
    // Copied, since a game may go on to change its vectors in place.
    const { position: p, velocity: v, heading, pose, floor } = motion;
    const [position, velocity] = [
      { x: p.x, y: p.y, z: p.z },
      { x: v.x, y: v.y, z: v.z },
    ];
    this.#wanted = { carrier, motion: { position, velocity, heading, pose, floor }, timeMs: nowMs };
  }

  due(nowMs: number, gravity: number): Outgoing["move"] {
    const [placement, wanted, sent] = [this.#placement, this.#wanted, this.#sent];
    if (placement === undefined || !wanted || nowMs - sent.timeMs < SPACING_MS) return undefined;
    this.#wanted = undefined;
    const [motion, elapsedMs] = [wanted.motion, wanted.timeMs - sent.timeMs];
    const predicted = after(sent.motion, elapsedMs / 1000, gravity);
    const soon = (from: Motion): Motion => after(from, LOOK_AHEAD_SECONDS, gravity);
    const needed =
      wanted.carrier !== sent.carrier ||
      strays(predicted, motion) ||
      !hasFiniteNumbers(motion) ||
      distance(soon(predicted).position, soon(motion).position) > TOLERANCE_METRES ||
      (!isStill(motion) && elapsedMs >= REPEAT_MS);
    if (!needed) return undefined;
    this.#sent = wanted;
    return { ...motion, carrier: wanted.carrier, timeMs: Math.round(wanted.timeMs) >>> 0, placement };
  }
}

function isStill({ velocity, floor }: Motion): boolean {
  return floor === undefined && AXES.every((axis) => velocity[axis] === 0);
}

/** Whether a prediction is too wrong to keep. A stop must name the exact resting place. */
function strays(predicted: Motion, actual: Motion): boolean {
  const sameCentimetre = AXES.every(
    (axis) => Math.round(predicted.position[axis] * 100) === Math.round(actual.position[axis] * 100),
  );
  return (
    distance(predicted.position, actual.position) > TOLERANCE_METRES ||
    predicted.pose !== actual.pose ||
    (predicted.floor === undefined) !== (actual.floor === undefined) ||
    Math.abs(turn(predicted.heading, actual.heading)) > TOLERANCE_DEGREES ||
    (isStill(actual) && !(isStill(predicted) && sameCentimetre))
  );
}
