// How much of a level is drawn. A wall that would hide walkable ground is cut down to a stub, and the
// storeys over the player are left out.

import type { Vector } from "../../client/index.js";
import type { Terrain } from "../terrain.js";

const STUB_METRES = 1.3;
const SQUARE_METRES = 0.25;
const MAX_SQUARES = 500_000;
/** How far behind a wall ground is looked for, on both axes. */
const BEHIND_METRES = 6;
/** Ground that is higher than this over the player's feet is another storey. */
const STOREY_METRES = 1.5;

/** The height from which nothing is drawn for a player here. It is in whole metres, since a change repaints the level. */
export function ceilingOver({ x, y, z }: Vector, terrain: Terrain): number {
  return terrain.level ? Math.floor(terrain.overhead(x, z, y + STOREY_METRES) - 0.5) : Infinity;
}

export class Cutaway {
  readonly #heights = new Map<number, number>();

  constructor(
    private readonly terrain: Terrain,
    private readonly ceiling: number,
  ) {}

  /** The height up to which the level is drawn at a place. */
  height(x: number, z: number): number {
    // Off the lattice's lines, where walls tend to stand and rounding would speckle them.
    const [column, row] = [Math.floor(x / SQUARE_METRES + 0.37), Math.floor(z / SQUARE_METRES + 0.37)];
    const key = column * 2 ** 20 + row;
    let height = this.#heights.get(key);
    if (height === undefined) {
      height = Math.min(this.#groundBehind(column * SQUARE_METRES, row * SQUARE_METRES) + STUB_METRES, this.ceiling);
      if (this.#heights.size >= MAX_SQUARES) this.#heights.clear();
      this.#heights.set(key, height);
    }
    return height;
  }

  #groundBehind(x: number, z: number): number {
    for (let back = 0; back <= BEHIND_METRES; back += 2 * SQUARE_METRES) {
      const ground = this.terrain.height(x - back, z - back, this.ceiling);
      if (ground !== undefined) return ground;
    }
    return Infinity;
  }
}
