// The player's own motion: it keeps to the ground, slides along walls, and stays within the speeds
// that the server allows.

import { type Motion, after, standing } from "../client/index.js";
import { type Terrain, holds } from "./terrain.js";

/** A place or a direction on the map. */
export interface Flat {
  x: number;
  z: number;
}

/** The highest step that can be walked up or down. */
const STEP_METRES = 0.7;
/** A wall is kept this far off. */
const CLEARANCE_METRES = 0.4;
const SLICE_SECONDS = 0.025;
/** A longer frame is cut short. */
const LONGEST_SECONDS = 0.5;
/** How fast a player who was put under the ground comes up. */
const CLIMB_SPEED = 5;
const ARRIVED_METRES = 0.3;
const STILL: Flat = { x: 0, z: 0 };

export class Walker {
  motion: Motion = standing({ x: 0, y: 0, z: 0 });
  mobility = { speed: 0, jumpSpeed: 0 };
  /** Where it is walking to. It is dropped on arrival, at a wall, and when a direction is given. */
  destination: Flat | undefined;
  /** A knock-back cannot be steered. */
  #thrown = false;

  constructor(
    public terrain: Terrain,
    private readonly gravity: number,
  ) {}

  place(motion: Motion): void {
    this.motion = motion;
    this.#thrown = motion.floor !== undefined;
    this.destination = undefined;
  }

  jump(): void {
    const { position, velocity, floor } = this.motion;
    if (floor !== undefined || this.mobility.jumpSpeed === 0) return;
    this.motion = { ...this.motion, velocity: { ...velocity, y: this.mobility.jumpSpeed }, floor: position.y };
  }

  face({ x, z }: Flat): void {
    this.motion = {
      ...this.motion,
      heading: headingOf({ x: x - this.motion.position.x, z: z - this.motion.position.z }),
    };
  }

  /** Moves on by `seconds` as it was going, then turns towards `direction`, which may have any length. */
  step(seconds: number, direction: Flat | undefined): void {
    if (direction) this.destination = undefined;
    for (let left = Math.min(seconds, LONGEST_SECONDS); left > 0; left -= SLICE_SECONDS) {
      this.#advance(Math.min(left, SLICE_SECONDS));
      if (left > SLICE_SECONDS) this.#turn(this.destination ? undefined : this.motion.velocity);
    }
    this.#turn(direction);
  }

  #advance(seconds: number): void {
    const next = after(this.motion, seconds, this.gravity);
    const from = this.motion.position;
    const { x, z } = this.#allows(next.position) ? next.position : from;
    let [y, floor] = [next.position.y, next.floor];
    const ground = this.terrain.height(x, z, from.y + STEP_METRES);
    if (ground === undefined) {
      if (floor === undefined) y = this.terrain.height(x, z) === undefined ? from.y : from.y + CLIMB_SPEED * seconds;
    } else if (floor !== undefined || ground < y - STEP_METRES) {
      floor = Math.min(ground, y);
    } else {
      y = ground;
    }
    if (floor === undefined) this.#thrown = false;
    this.motion = { ...next, position: { x, y, z }, floor };
  }

  #turn(direction: Flat | undefined): void {
    if (this.#thrown) return;
    const { position, velocity, floor } = this.motion;
    const way = this.#open(direction ?? this.#towardsDestination());
    const [x, z] = [way.x * this.mobility.speed, way.z * this.mobility.speed];
    const pace = Math.hypot(x, z);
    if (pace === 0) this.destination = undefined;
    const rise = (this.#groundAhead(way) ?? position.y) - position.y;
    // A steeper slope is a step, which the server would take for flight.
    const slope = Math.abs(rise) < CLEARANCE_METRES ? rise / CLEARANCE_METRES : 0;
    const heading = pace > 0 ? headingOf(way) : this.motion.heading;
    this.motion = { ...this.motion, velocity: { x, y: floor === undefined ? slope * pace : velocity.y, z }, heading };
  }

  #towardsDestination(): Flat {
    if (!this.destination) return STILL;
    const way = { x: this.destination.x - this.motion.position.x, z: this.destination.z - this.motion.position.z };
    return Math.hypot(way.x, way.z) > Math.max(ARRIVED_METRES, this.mobility.speed * SLICE_SECONDS) ? way : STILL;
  }

  /** The wanted direction as a unit vector, or else the part of it along a wall, or else none. */
  #open(wanted: Flat): Flat {
    const length = Math.hypot(wanted.x, wanted.z);
    if (length === 0) return STILL;
    const [x, z] = [wanted.x / length, wanted.z / length];
    const { position } = this.motion;
    const isOpen = (way: Flat): boolean =>
      Math.hypot(way.x, way.z) > 0.2 &&
      this.#allows({ x: position.x + way.x * CLEARANCE_METRES, z: position.z + way.z * CLEARANCE_METRES });
    const slide =
      [
        { x, z },
        { x, z: 0 },
        { x: 0, z },
      ].find(isOpen) ?? STILL;
    const share = Math.hypot(slide.x, slide.z) || 1;
    return { x: slide.x / share, z: slide.z / share };
  }

  #groundAhead(way: Flat): number | undefined {
    const { x, y, z } = this.motion.position;
    return this.terrain.height(x + way.x * CLEARANCE_METRES, z + way.z * CLEARANCE_METRES, y + STEP_METRES);
  }

  /** A player who was put off the mesh may walk anywhere in the zone until it is back on it. */
  #allows(to: Flat): boolean {
    const { x, y, z } = this.motion.position;
    const isGround = (place: Flat): boolean => this.terrain.height(place.x, place.z, y + STEP_METRES) !== undefined;
    return isGround(to) || (!isGround({ x, z }) && holds(this.terrain.bounds, to.x, to.z));
  }
}

function headingOf({ x, z }: Flat): number {
  return (Math.atan2(x, z) * 180) / Math.PI;
}
