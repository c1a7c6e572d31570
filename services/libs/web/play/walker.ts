// The player's own motion: it keeps to the ground, slides along walls, boards what it stands on, and
// stays within the speeds that the server allows.

import { type Aboard, type Motion, type Vector, after, standing } from "../client/index.js";
import { holds } from "./mesh.js";
import type { Flat } from "./outline.js";
import { Ride } from "./ride.js";
import type { Structure } from "./structure.js";
import { type Footing, Surroundings } from "./surroundings.js";
import type { Terrain } from "./terrain.js";

/** The edge of the ground is kept this far off. */
const CLEARANCE_METRES = 0.4;
const SLICE_SECONDS = 0.025;
/** A longer frame is cut short, but only once a fall has ended, since the server knows how long that takes. */
const LONGEST_SECONDS = 0.5;
const LONGEST_FALL_SECONDS = 5;
/** How fast a player who was put under the ground comes up. */
const CLIMB_SPEED = 5;
const ARRIVED_METRES = 0.3;
/** A player boards from this far above a deck, and stays aboard up to the second height. The server allows 10 m. */
const BOARDING_METRES = 3;
const ABOARD_METRES = 9;
/** A wall that leaves less than this share of a direction stops the player. */
const LEAST_SHARE = 0.2;
const STILL: Flat = { x: 0, z: 0 };

export class Walker {
  /** In the world. The velocity is the player's own, without its carrier's. */
  motion: Motion = standing({ x: 0, y: 0, z: 0 });
  mobility = { speed: 0, jumpSpeed: 0 };
  /** Where it is walking to. It is dropped on arrival, at a wall, and when a direction is given. */
  destination: Flat | undefined;
  #around: Surroundings;
  #ride: Ride | undefined;
  #direction: Flat | undefined;
  /** The land to go back to, if the deck leaves while the player crosses the water beside it. */
  #shore: Flat | undefined;
  /** A knock-back cannot be steered. */
  #thrown = false;

  constructor(
    public terrain: Terrain,
    private readonly gravity: number,
  ) {
    this.#around = new Surroundings(terrain);
  }

  /** The carrier that it rides, and its motion relative to that. */
  get aboard(): Aboard | undefined {
    return this.#ride?.aboard(this.motion);
  }

  place(motion: Motion): void {
    this.motion = motion;
    this.#thrown = motion.floor !== undefined;
    this.destination = this.#direction = this.#ride = this.#shore = undefined;
  }

  /** Follows `place`. The player stays where it is until `surround` names the carrier. */
  placeAboard(aboard: Aboard): void {
    this.#ride = new Ride(aboard);
  }

  /** Takes this frame's doors and carriers, and goes along with the one that it rides. */
  surround(structures: readonly Structure[]): void {
    const ride = this.#ride;
    const all = structures.map((structure) => (structure.id === ride?.id ? ride.withDeck(structure) : structure));
    const carrier = all.find(({ id }) => id === ride?.id);
    if (ride && carrier) [this.motion, this.destination] = ride.follow(carrier, this.motion, this.destination);
    else if (!ride?.isWaiting) this.#ride = undefined;
    this.#around = new Surroundings(this.terrain, all);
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
    if (this.#ride?.isWaiting) return;
    if (direction) this.destination = undefined;
    let done = 0;
    while (done < Math.min(seconds, this.motion.floor === undefined ? LONGEST_SECONDS : LONGEST_FALL_SECONDS)) {
      if (done > 0) this.#turn(done < LONGEST_SECONDS ? this.#direction : STILL);
      const { x, y, z } = this.motion.velocity;
      // Short enough that no wall is jumped.
      const slice = Math.min(SLICE_SECONDS, this.#around.radius / 2 / Math.hypot(x, y, z));
      this.#advance(Math.min(seconds - done, slice));
      done += slice;
    }
    this.#direction = direction;
    this.#turn(direction);
  }

  #advance(seconds: number): void {
    const [around, from] = [this.#around, this.motion.position];
    const next = after(this.motion, seconds, this.gravity);
    let { velocity, floor } = next;
    let y = this.motion.floor === undefined ? from.y : next.position.y;
    if (y > from.y && y > around.headroom(from)) [y, velocity] = [Math.max(around.headroom(from), from.y), { ...velocity, y: 0 }];
    const reached = this.#reach({ ...next.position, y }) ?? this.#reach({ ...from, y });
    // Steep faces on all sides hold the player up as a floor does.
    if (!reached) [y, velocity, floor] = [from.y, { ...velocity, y: 0 }, undefined];
    let { x, z } = reached ?? from;
    if (this.#shore && !around.footing({ x, y: from.y, z })) ({ x, z } = this.#shore);
    const footing = around.footing({ x, y: from.y, z });
    if (!footing) {
      if (floor === undefined && !this.terrain.level && this.terrain.height(x, z) !== undefined) y += CLIMB_SPEED * seconds;
    } else if (floor === undefined && footing.height >= y - around.climb) {
      y = footing.height;
    } else if (floor !== undefined || around.slide({ x, y, z }, { x, y: y - around.radius / 2, z })) {
      floor = Math.min(footing.height, y);
    }
    if (floor === undefined) this.#thrown = false;
    this.motion = { ...next, position: { x, y, z }, velocity, floor };
    this.#shore = footing?.shore;
    this.#board(footing);
  }

  #board(footing: Footing | undefined): void {
    const carrier = footing?.carrier;
    const above = this.motion.position.y - (footing?.height ?? 0);
    if (carrier && carrier.id === this.#ride?.id && above <= ABOARD_METRES) return;
    this.#ride = carrier && above <= BOARDING_METRES ? Ride.board(carrier, this.motion) : undefined;
  }

  /** Where a short move ends, unless a wall or the edge of the ground forbids it. */
  #reach(to: Vector): Vector | undefined {
    const [around, from] = [this.#around, this.motion.position];
    const free = around.slide(from, to);
    if (!free || !this.#allows(free)) return undefined;
    // A step up or down needs room at its own height too.
    const height = around.footing({ ...free, y: from.y })?.height ?? to.y;
    if (height === to.y || Math.abs(height - to.y) > around.climb) return free;
    const stepped = around.slide(from, { ...free, y: height });
    return stepped && this.#allows(stepped) ? { ...stepped, y: to.y } : undefined;
  }

  #turn(direction: Flat | undefined): void {
    if (this.#thrown) return;
    const { position, velocity, floor } = this.motion;
    const way = this.#alongEdges(this.#alongWalls(direction ?? this.#towardsDestination()));
    const [x, z] = [way.x * this.mobility.speed, way.z * this.mobility.speed];
    const pace = Math.hypot(x, z);
    if (pace === 0) this.destination = undefined;
    const rise = (this.#around.footing(this.#ahead(way, CLEARANCE_METRES))?.height ?? position.y) - position.y;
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

  /** The wanted direction as a unit vector, less the part of it that goes into a wall. */
  #alongWalls(wanted: Flat): Flat {
    if (wanted.x === 0 && wanted.z === 0) return STILL;
    const [from, probe] = [this.motion.position, this.#around.radius / 4];
    const to = this.#around.slide(from, this.#ahead(wanted, probe)) ?? from;
    const metres = Math.max(Math.hypot(to.x - from.x, to.z - from.z), probe);
    return { x: (to.x - from.x) / metres, z: (to.z - from.z) / metres };
  }

  /** The same direction, or else one as long along the edge of the ground, or else none. */
  #alongEdges({ x, z }: Flat): Flat {
    const isOpen = (way: Flat): boolean => {
      const share = Math.hypot(way.x, way.z);
      return share > LEAST_SHARE && this.#allows(this.#ahead(way, share * CLEARANCE_METRES));
    };
    const open = [{ x, z }, { x, z: 0 }, { x: 0, z }].find(isOpen);
    if (!open) return STILL;
    const stretch = Math.hypot(x, z) / Math.hypot(open.x, open.z);
    return { x: open.x * stretch, z: open.z * stretch };
  }

  #ahead(way: Flat, metres: number): Vector {
    const { x, y, z } = this.motion.position;
    const stretch = metres / (Math.hypot(way.x, way.z) || 1);
    return { x: x + way.x * stretch, y, z: z + way.z * stretch };
  }

  /** A player who was put off the ground may walk anywhere in the zone until it is back on it. */
  #allows({ x, z }: Flat): boolean {
    const [around, from] = [this.#around, this.motion.position];
    return around.footing({ x, y: from.y, z }) !== undefined || (!around.footing(from) && holds(this.terrain.bounds, x, z));
  }
}

function headingOf({ x, z }: Flat): number {
  return (Math.atan2(x, z) * 180) / Math.PI;
}
