// Doors, lifts and boats: entities that are made of blocks, which a player stands on or is stopped by.

import { type Motion, type Vector, standing, toWorld } from "../client/index.js";
import type { Outline } from "./outline.js";

/** A box, relative to its entity's position and heading. */
export interface Block {
  min: Vector;
  max: Vector;
}

export interface Structure {
  id: number;
  /** Where it is drawn in this frame. */
  motion: Motion;
  blocks: readonly Block[];
  isCarrier: boolean;
}

/** A block in the world. */
export interface Prism {
  outline: Outline;
  bottom: number;
  top: number;
}

/** Its corners run anticlockwise, seen from above. */
export function prismOf({ min, max }: Block, owner: Motion): Prism {
  const corner = (x: number, z: number): Vector => toWorld(standing({ x, y: 0, z }), owner).position;
  return {
    outline: [corner(min.x, min.z), corner(min.x, max.z), corner(max.x, max.z), corner(max.x, min.z)],
    bottom: owner.position.y + min.y,
    top: owner.position.y + max.y,
  };
}
