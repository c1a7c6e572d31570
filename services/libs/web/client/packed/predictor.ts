// Makes a new trajectory from the old one and a packed row. The zone does the same sums, and later rows
// build on the result, so every value here is a whole number and must match the protocol exactly.

import { violation } from "../error.js";
import { type Vector, ZERO, clamp, turn } from "../motion.js";
import type { Path } from "../wire.js";
import { checkedCoordinate } from "./bits.js";
import type { Row } from "./rows.js";

const MAX_GRAVITY = 100_000;
const MAX_ELAPSED_MS = 60_000;
const MAX_VELOCITY = 32_767;
const SINE_SCALE = 16_384;
const SINES = Int16Array.from({ length: 360 }, (_, degrees) => Math.round(SINE_SCALE * Math.sin((degrees * Math.PI) / 180)));

/** Where an old trajectory has got to. */
interface Prediction extends Vector {
  vy: number;
  floor: number;
}

export class Predictor {
  /** In centimetres a second squared. */
  readonly #gravity: number;

  /** With the two numbers from the server's welcome. */
  constructor(
    private readonly tickMs: number,
    gravity: number,
  ) {
    this.#gravity = Number.isNaN(gravity) ? 0 : clamp(Math.round(gravity * 100), 0, MAX_GRAVITY);
  }

  next(old: Path, row: Row, tick: number): Path {
    if (old.carrier !== 0) throw violation(`a packed row names entity ${row.id}, which rides`);
    checkVelocity(old.vx, old.vy, old.vz);
    const predicted = this.#predict(old, tick);
    const heading = turn(0, old.heading + row.turn);
    const { x: vx, y: vy, z: vz } = newVelocity(old, predicted, row, heading);
    checkVelocity(vx, vy, vz);
    const y = checkedCoordinate(predicted.y + this.#inHalfTick(vy - predicted.vy) + row.dy);
    return {
      startTick: tick,
      x: checkedCoordinate(predicted.x + this.#inHalfTick(vx - old.vx) + row.dx),
      y,
      z: checkedCoordinate(predicted.z + this.#inHalfTick(vz - old.vz) + row.dz),
      vx,
      vy,
      vz,
      heading,
      headingHundredths: 0,
      pose: row.pose ?? old.pose,
      fall: row.dfloor === undefined ? undefined : checkedCoordinate(y - (predicted.floor + row.dfloor)),
      teleports: old.teleports,
      carrier: 0,
    };
  }

  #predict(old: Path, tick: number): Prediction {
    const elapsedMs = clamp((tick - old.startTick) * this.tickMs, 0, MAX_ELAPSED_MS);
    const x = old.x + divide(old.vx * elapsedMs, 1000);
    const z = old.z + divide(old.vz * elapsedMs, 1000);
    const lineY = old.y + divide(old.vy * elapsedMs, 1000);
    if (old.fall === undefined) return { x, y: lineY, z, vy: old.vy, floor: lineY };
    const floor = old.y - old.fall;
    const y = lineY - divide(this.#gravity * elapsedMs * elapsedMs, 2_000_000);
    const vy = old.vy - divide(this.#gravity * elapsedMs, 1000);
    const hasLanded = y <= floor && vy <= 0;
    return hasLanded ? { x, y: floor, z, vy: 0, floor } : { x, y, z, vy, floor };
  }

  #inHalfTick(velocity: number): number {
    return divide(velocity * this.tickMs, 2000);
  }
}

function newVelocity(old: Path, predicted: Prediction, row: Row, heading: number): Vector {
  if (row.kind === "stop" || row.kind === "stand") return ZERO;
  const y = predicted.vy + row.dvy;
  if (row.kind !== "run") return { x: old.vx + row.dvx, y, z: old.vz + row.dvz };
  // Not `Math.hypot`, which may come out just under a whole number.
  const oldSpeed = Math.floor(Math.sqrt(old.vx * old.vx + old.vz * old.vz));
  const speed = divide(oldSpeed + row.speedStep / 2, row.speedStep) * row.speedStep;
  const course = heading + 45 * row.eighths;
  return { x: divide(speed * sine(course), SINE_SCALE), y, z: divide(speed * sine(course + 90), SINE_SCALE) };
}

/** From -360 degrees up. */
function sine(degrees: number): number {
  return SINES[(degrees + 360) % 360] ?? 0;
}

/** Drops the fraction. Adding 0 turns -0 into 0. */
function divide(dividend: number, divisor: number): number {
  return Math.trunc(dividend / divisor) + 0;
}

function checkVelocity(vx: number, vy: number, vz: number): void {
  if (Math.max(Math.abs(vx), Math.abs(vy), Math.abs(vz)) > MAX_VELOCITY) {
    throw violation(`a packed row's old or new velocity is over ${MAX_VELOCITY} cm/s`);
  }
}
