// A zone's collision triangles, as floors, ceilings and walls. Both sides of a triangle are solid.

import type { Vector } from "../client/index.js";
import { type Mesh, type Triangle, heightOn, normalOf } from "./mesh.js";
import type { Flat, Outline } from "./outline.js";

/** The corners of a level face differ in height by this much at most. */
const LEVEL_METRES = 0.05;

export class Level {
  /** The least upward share of the normal of a face that can be stood on. */
  readonly #leastUpward: number;

  constructor(
    readonly mesh: Mesh,
    slopeDegrees: number,
  ) {
    this.#leastUpward = Math.cos((slopeDegrees * Math.PI) / 180) - 1e-6;
  }

  isGentle(normal: Vector): boolean {
    return Math.abs(normal.y) >= this.#leastUpward;
  }

  /** The highest floor at a place that is not above `ceiling`. On a steep face it is the face's foot, where a slide ends. */
  floor(x: number, z: number, ceiling: number): number | undefined {
    let best: number | undefined;
    for (const triangle of this.mesh.at(x, z)) {
      const y = heightOn(triangle, x, z);
      if (y === undefined || y > ceiling) continue;
      const rest = this.isGentle(normalOf(triangle)) ? y : Math.min(...triangle.map((corner) => corner.y));
      best = Math.max(best ?? rest, rest);
    }
    return best;
  }

  /** The same among the faces that are level, such as a stair's. */
  tread(x: number, z: number, ceiling: number): number | undefined {
    let best: number | undefined;
    for (const triangle of this.mesh.at(x, z)) {
      const [a, b, c] = triangle;
      if (Math.abs(a.y - b.y) + Math.abs(a.y - c.y) > LEVEL_METRES) continue;
      const y = heightOn(triangle, x, z);
      if (y !== undefined && y <= ceiling) best = Math.max(best ?? y, y);
    }
    return best;
  }

  /** What lies between two heights within `range` of a place, less the slopes that lead up from below `low`. */
  walls({ x, z }: Flat, range: number, low: number, high: number): Outline[] {
    const outlines: Outline[] = [];
    for (const triangle of this.mesh.near({ west: x - range, east: x + range, north: z - range, south: z + range })) {
      const part = clip(clip(triangle, low, 1), high, -1);
      if (part.length > 0 && !this.#leadsUp(triangle, { x, y: low, z })) outlines.push(part);
    }
    return outlines;
  }

  /** Whether a triangle can be walked on, and its plane passes under a point. */
  #leadsUp(triangle: Triangle, { x, y, z }: Vector): boolean {
    const [normal, [a]] = [normalOf(triangle), triangle];
    return this.isGentle(normal) && a.y - (normal.x * (x - a.x) + normal.z * (z - a.z)) / normal.y <= y;
  }
}

/** The part of a polygon above a height if `side` is 1, or below it if that is -1. */
function clip(polygon: Vector[], y: number, side: 1 | -1): Vector[] {
  const kept: Vector[] = [];
  for (const [index, a] of polygon.entries()) {
    const b = polygon[(index + 1) % polygon.length] ?? a;
    const [keepsA, keepsB] = [(a.y - y) * side > 0, (b.y - y) * side > 0];
    if (keepsA) kept.push(a);
    if (keepsA === keepsB) continue;
    const share = (y - a.y) / (b.y - a.y);
    kept.push({ x: a.x + (b.x - a.x) * share, y, z: a.z + (b.z - a.z) * share });
  }
  return kept;
}
