// The trajectory function, which zones and clients share so that they agree on every position.

export interface Vector {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

/** How something moves from one instant on, in metres and seconds, with Y up. */
export interface Motion {
  readonly position: Vector;
  readonly velocity: Vector;
  /** Degrees about Y: 0 faces +Z and 90 faces +X. */
  readonly heading: number;
  /** The game's number for a stance, such as sitting or swimming. */
  readonly pose: number;
  /** Set while gravity applies: the height at which the arc ends. */
  readonly floor: number | undefined;
}

export const ZERO: Vector = { x: 0, y: 0, z: 0 };

export function standing({ x, y, z }: Vector, heading = 0): Motion {
  return { position: { x, y, z }, velocity: ZERO, heading, pose: 0, floor: undefined };
}

/** The motion `seconds` later. An arc that has come down to its floor goes on along it. */
export function after(motion: Motion, seconds: number, gravity: number): Motion {
  const { position, heading, pose } = motion;
  let { velocity, floor } = motion;
  let y = position.y + velocity.y * seconds;
  if (floor !== undefined) {
    y -= 0.5 * gravity * seconds * seconds;
    let upward = velocity.y - gravity * seconds;
    if (y <= floor && upward <= 0) [y, upward, floor] = [floor, 0, undefined];
    velocity = { x: velocity.x, y: upward, z: velocity.z };
  }
  const [x, z] = [position.x + velocity.x * seconds, position.z + velocity.z * seconds];
  return { position: { x, y, z }, velocity, heading, pose, floor };
}

export function distance(a: Vector, b: Vector): number {
  return Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

export function hasFiniteNumbers({ position, velocity, heading, floor }: Motion): boolean {
  return Number.isFinite(distance(position, velocity) + heading + (floor ?? 0));
}

/** The shortest turn between two headings, from -180 to 180 degrees. */
export function turn(from: number, to: number): number {
  return ((((to - from + 180) % 360) + 360) % 360) - 180;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}
