// Between the world's coordinates and a carrier's. A carrier turns about Y only.

import { type Motion, type Vector, turn } from "./motion.js";

/** A rider's carrier, and its motion relative to that. */
export interface Aboard {
  readonly carrier: number;
  readonly motion: Motion;
}

/** A motion relative to a carrier, in world coordinates. `carrier` is that entity's motion at the same instant. */
export function toWorld({ position, velocity, heading, pose, floor }: Motion, carrier: Motion): Motion {
  return {
    position: add(turned(position, carrier.heading), carrier.position, 1),
    velocity: add(turned(velocity, carrier.heading), carrier.velocity, 1),
    heading: turn(0, heading + carrier.heading),
    pose,
    floor: floor === undefined ? undefined : floor + carrier.position.y,
  };
}

/** The inverse of `toWorld`. */
export function toCarrier({ position, velocity, heading, pose, floor }: Motion, carrier: Motion): Motion {
  return {
    position: turned(add(position, carrier.position, -1), -carrier.heading),
    velocity: turned(add(velocity, carrier.velocity, -1), -carrier.heading),
    heading: turn(carrier.heading, heading),
    pose,
    floor: floor === undefined ? undefined : floor - carrier.position.y,
  };
}

function turned({ x, y, z }: Vector, degrees: number): Vector {
  const radians = (degrees * Math.PI) / 180;
  const [sin, cos] = [Math.sin(radians), Math.cos(radians)];
  return { x: x * cos + z * sin, y, z: z * cos - x * sin };
}

function add(a: Vector, b: Vector, sign: 1 | -1): Vector {
  return { x: a.x + sign * b.x, y: a.y + sign * b.y, z: a.z + sign * b.z };
}
