// Where there is ground in a zone, and how high it is. A zone without a navmesh is flat at the
// height of its entrance.

import type { Vector } from "../client/index.js";
import type { Zone } from "./world.js";

export type Triangle = [Vector, Vector, Vector];

export interface Area {
  west: number;
  east: number;
  north: number;
  south: number;
}

export function holds({ west, east, north, south }: Area, x: number, z: number): boolean {
  return x >= west && x <= east && z >= north && z <= south;
}

/** The indices of the squares of a lattice that touch an area. */
export function* squares({ west, east, north, south }: Area, size: number): Generator<[column: number, row: number]> {
  for (let row = Math.floor(north / size); row * size <= south; row++) {
    for (let column = Math.floor(west / size); column * size <= east; column++) yield [column, row];
  }
}

export class Terrain {
  readonly bounds: Area;
  readonly triangles: Triangle[] = [];
  /** The least and the greatest height of the ground. */
  readonly lowest: number;
  readonly highest: number;
  readonly #buckets = new Map<number, Triangle[]>();
  readonly #bucketMetres: number;

  constructor(readonly zone: Zone) {
    const { min, max, entrance, triangles: numbers } = zone;
    this.bounds = { west: min[0], east: max[0], north: min[2], south: max[2] };
    this.#bucketMetres = Math.max(max[0] - min[0], max[2] - min[2]) / 125;
    const corner = (at: number): Vector => ({ x: numbers[at] ?? 0, y: numbers[at + 1] ?? 0, z: numbers[at + 2] ?? 0 });
    let [lowest, highest] = [entrance[1], entrance[1]];
    for (let at = 0; at + 9 <= numbers.length; at += 9) {
      const [a, b, c] = [corner(at), corner(at + 3), corner(at + 6)];
      this.#add([a, b, c]);
      lowest = Math.min(lowest, a.y, b.y, c.y);
      highest = Math.max(highest, a.y, b.y, c.y);
    }
    [this.lowest, this.highest] = [lowest, highest];
  }

  /** The highest ground at a place that is not above `ceiling`, if there is any. */
  height(x: number, z: number, ceiling = Infinity): number | undefined {
    if (!holds(this.bounds, x, z)) return undefined;
    if (this.triangles.length === 0) return this.lowest <= ceiling ? this.lowest : undefined;
    let best: number | undefined;
    for (const triangle of this.#buckets.get(
      key(Math.floor(x / this.#bucketMetres), Math.floor(z / this.#bucketMetres)),
    ) ?? []) {
      const y = heightOn(triangle, x, z);
      if (y !== undefined && y <= ceiling && y > (best ?? -Infinity)) best = y;
    }
    return best;
  }

  /** The triangles in an area, and some around it. */
  near(area: Area): Triangle[] {
    return [
      ...new Set(
        [...squares(area, this.#bucketMetres)].flatMap(([column, row]) => this.#buckets.get(key(column, row)) ?? []),
      ),
    ];
  }

  #add(triangle: Triangle): void {
    const [a, b, c] = triangle;
    const [west, east] = [Math.min(a.x, b.x, c.x), Math.max(a.x, b.x, c.x)];
    const [north, south] = [Math.min(a.z, b.z, c.z), Math.max(a.z, b.z, c.z)];
    this.triangles.push(triangle);
    for (const [column, row] of squares({ west, east, north, south }, this.#bucketMetres)) {
      const bucket = this.#buckets.get(key(column, row));
      if (bucket) bucket.push(triangle);
      else this.#buckets.set(key(column, row), [triangle]);
    }
  }
}

function key(column: number, row: number): number {
  return column * 1024 + row;
}

function heightOn([a, b, c]: Triangle, x: number, z: number): number | undefined {
  const area = (b.x - a.x) * (c.z - a.z) - (c.x - a.x) * (b.z - a.z);
  const towardsB = ((x - a.x) * (c.z - a.z) - (c.x - a.x) * (z - a.z)) / area;
  const towardsC = ((b.x - a.x) * (z - a.z) - (x - a.x) * (b.z - a.z)) / area;
  const inside = Math.min(towardsB, towardsC, 1 - towardsB - towardsC) >= -1e-9;
  return inside ? a.y + (b.y - a.y) * towardsB + (c.y - a.y) * towardsC : undefined;
}
