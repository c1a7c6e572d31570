// Keeps others from being drawn under the ground. A trajectory knows nothing of the ground ahead, so an arc or a
// line that is carried forward runs into a slope. Each entity's ground is followed from frame to frame, which
// tells it from a roof or a bridge.

import { type Motion, type Vector, distance } from "../client/motion.js";
import { covers } from "./outline.js";
import type { Prism } from "./structure.js";
import type { Terrain } from "./terrain.js";

/** A longer move in one frame is taken for a teleport. */
const FOLLOWED_METRES = 10;
/** Of a body's height. Nobody walks under something that is lower than this. */
const LOWEST_ROOF_SHARE = 0.9;

/** What holds others up in one frame. */
export interface Ground {
  terrain: Terrain;
  /** The carriers' blocks. */
  decks: readonly Prism[];
}

/** One entity's. */
export class Grounding {
  /** Where the scene had it in the last frame, and the height of its ground there. */
  #last: { position: Vector; height: number | undefined } | undefined;

  /** Returns the motion to draw. Call it once a frame. */
  lift(motion: Motion, ground: Ground, isAboard: boolean): Motion {
    const { position } = motion;
    const last = this.#last;
    const isUnmoved = last !== undefined && ground.decks.length === 0 && distance(last.position, position) === 0;
    const height = isUnmoved ? last.height : this.#height(motion, ground, isAboard);
    this.#last = { position, height };
    if (height === undefined || height <= position.y) return motion;
    return { ...motion, position: { ...position, y: height }, floor: undefined };
  }

  #height({ position, velocity, floor }: Motion, { terrain, decks }: Ground, isAboard: boolean): number | undefined {
    const { x, y, z } = position;
    const { agent, level } = terrain;
    const land = (ceiling: number): number => (level ? level.floor(x, z, ceiling) : terrain.height(x, z, ceiling)) ?? -Infinity;
    const deck = (ceiling: number): number =>
      decks.reduce((best, { outline, top }) => (top > best && top <= ceiling && covers(outline, position) ? top : best), -Infinity);
    // A lift that passes a floor takes along only its riders, and leaves none of them behind.
    const [followed, other] = isAboard ? [deck, land] : [land, deck];
    const lowestRoof = LOWEST_ROOF_SHARE * agent.height;
    // Where a jump began, since its top may be just under a roof.
    const base = Math.min(y, floor ?? y);
    const step = Math.max(y, base + agent.climb);

    const last = this.#last && distance(this.#last.position, position) <= FOLLOWED_METRES ? this.#last : undefined;
    const lastHeight = last?.height ?? -Infinity;
    const run = last ? Math.hypot(x - last.position.x, z - last.position.z) : 0;
    const rise = agent.climb + run * Math.tan((agent.slope * Math.PI) / 180);
    const fallenFrom = last?.position.y ?? -Infinity;
    let height = Math.max(followed(Math.max(step, fallenFrom, lastHeight + Math.min(rise, lowestRoof))), other(step));
    // With nothing under it, what is close over it is the ground.
    if (height === -Infinity) height = followed(Math.max(base + lowestRoof, lastHeight + rise));

    if (floor === undefined && height > y + lowestRoof) {
      // It has flown down or been put down, if it stays there or walks on a lower storey.
      const isStill = velocity.x === 0 && velocity.z === 0;
      if (isStill || (run > 0 && followed(step) > -Infinity)) height = followed(step);
    }
    return height > -Infinity ? height : undefined;
  }
}
