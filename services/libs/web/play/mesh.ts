// Triangles, sorted into the squares of a lattice so that those at a place are quick to find.

import type { Vector } from "../client/index.js";

export type Triangle = [Vector, Vector, Vector];

export interface Area {
  west: number;
  east: number;
  north: number;
  south: number;
}

/** The lattice has this many squares across the mesh, unless that would make them smaller than the least. */
const SQUARES_ACROSS = 125;
const LEAST_SQUARE_METRES = 1;

export function holds({ west, east, north, south }: Area, x: number, z: number): boolean {
  return x >= west && x <= east && z >= north && z <= south;
}

/** The indices of the squares of a lattice that touch an area. */
export function* squares({ west, east, north, south }: Area, size: number): Generator<[column: number, row: number]> {
  for (let row = Math.floor(north / size); row * size <= south; row++) {
    for (let column = Math.floor(west / size); column * size <= east; column++) yield [column, row];
  }
}

export class Mesh {
  readonly triangles: Triangle[] = [];
  /** The least and the greatest height of a corner. They are infinite if there is none. */
  readonly lowest: number;
  readonly highest: number;
  readonly #buckets = new Map<number, Triangle[]>();
  readonly #squareMetres: number;

  /** From nine numbers for each triangle. */
  constructor(numbers: readonly number[]) {
    const corner = (at: number): Vector => ({ x: numbers[at] ?? 0, y: numbers[at + 1] ?? 0, z: numbers[at + 2] ?? 0 });
    for (let at = 0; at + 9 <= numbers.length; at += 9) this.triangles.push([corner(at), corner(at + 3), corner(at + 6)]);
    const corners = this.triangles.flat();
    const least = (axis: keyof Vector): number => corners.reduce((found, at) => Math.min(found, at[axis]), Infinity);
    const most = (axis: keyof Vector): number => corners.reduce((found, at) => Math.max(found, at[axis]), -Infinity);
    [this.lowest, this.highest] = [least("y"), most("y")];
    const width = Math.max(most("x") - least("x"), most("z") - least("z"));
    this.#squareMetres = Math.max(width / SQUARES_ACROSS, LEAST_SQUARE_METRES);
    for (const triangle of this.triangles) this.#add(triangle);
  }

  /** The triangles over or under a place, and some around it. */
  at(x: number, z: number): readonly Triangle[] {
    return this.#buckets.get(key(Math.floor(x / this.#squareMetres), Math.floor(z / this.#squareMetres))) ?? [];
  }

  /** The height of the lowest triangle at a place that is above `y`, or infinity. */
  above(x: number, z: number, y: number): number {
    const heights = this.at(x, z).map((triangle) => heightOn(triangle, x, z) ?? Infinity);
    return heights.reduce((lowest, height) => (height > y ? Math.min(lowest, height) : lowest), Infinity);
  }

  /** The triangles in an area, and some around it. */
  near(area: Area): Triangle[] {
    const touched = [...squares(area, this.#squareMetres)];
    return [...new Set(touched.flatMap(([column, row]) => this.#buckets.get(key(column, row)) ?? []))];
  }

  #add(triangle: Triangle): void {
    const [a, b, c] = triangle;
    const [west, east] = [Math.min(a.x, b.x, c.x), Math.max(a.x, b.x, c.x)];
    const [north, south] = [Math.min(a.z, b.z, c.z), Math.max(a.z, b.z, c.z)];
    for (const [column, row] of squares({ west, east, north, south }, this.#squareMetres)) {
      const bucket = this.#buckets.get(key(column, row));
      if (bucket) bucket.push(triangle);
      else this.#buckets.set(key(column, row), [triangle]);
    }
  }
}

function key(column: number, row: number): number {
  return column * 1024 + row;
}

/** The height of a triangle over or under a place. An upright one has none. */
export function heightOn([a, b, c]: Triangle, x: number, z: number): number | undefined {
  const area = (b.x - a.x) * (c.z - a.z) - (c.x - a.x) * (b.z - a.z);
  const towardsB = ((x - a.x) * (c.z - a.z) - (c.x - a.x) * (z - a.z)) / area;
  const towardsC = ((b.x - a.x) * (z - a.z) - (x - a.x) * (b.z - a.z)) / area;
  const inside = Math.min(towardsB, towardsC, 1 - towardsB - towardsC) >= -1e-9;
  return inside ? a.y + (b.y - a.y) * towardsB + (c.y - a.y) * towardsC : undefined;
}

/** Of length 1, on the side from which the corners run anticlockwise. */
export function normalOf([a, b, c]: Triangle): Vector {
  const u = { x: b.x - a.x, y: b.y - a.y, z: b.z - a.z };
  const v = { x: c.x - a.x, y: c.y - a.y, z: c.z - a.z };
  const [x, y, z] = [u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x];
  const length = Math.hypot(x, y, z) || 1;
  return { x: x / length, y: y / length, z: z / length };
}
