// Where there is ground in a zone, and how high it is. A zone without a navmesh is flat at the
// height of its entrance.

import { Level } from "./level.js";
import { type Area, Mesh, type Triangle, heightOn, holds } from "./mesh.js";
import type { Agent, Zone } from "./world.js";

/** For a zone that names none. */
const AGENT: Agent = { radius: 0.3, height: 1.8, climb: 0.5, slope: 45 };

export class Terrain {
  readonly bounds: Area;
  readonly agent: Agent;
  /** What players collide with, if the zone has that. They walk on the navmesh otherwise. */
  readonly level: Level | undefined;
  /** The least and the greatest height of the ground. */
  readonly lowest: number;
  readonly highest: number;
  readonly #navmesh: Mesh;

  constructor(readonly zone: Zone) {
    const { min, max, entrance, triangles, level, agent } = zone;
    this.bounds = { west: min[0], east: max[0], north: min[2], south: max[2] };
    this.agent = agent ?? AGENT;
    this.level = level?.length ? new Level(new Mesh(level), this.agent.slope) : undefined;
    this.#navmesh = new Mesh(triangles);
    this.lowest = Math.min(entrance[1], this.#navmesh.lowest);
    this.highest = Math.max(entrance[1], this.#navmesh.highest);
  }

  get triangles(): Triangle[] {
    return this.#navmesh.triangles;
  }

  /** The highest ground at a place that is not above `ceiling`, if there is any. */
  height(x: number, z: number, ceiling = Infinity): number | undefined {
    if (!holds(this.bounds, x, z)) return undefined;
    if (this.triangles.length === 0) return this.lowest <= ceiling ? this.lowest : undefined;
    let best: number | undefined;
    for (const triangle of this.#navmesh.at(x, z)) {
      const y = heightOn(triangle, x, z);
      if (y !== undefined && y <= ceiling && y > (best ?? -Infinity)) best = y;
    }
    return best;
  }

  /** The height of the lowest ground at a place that is above `y`, or infinity. */
  overhead(x: number, z: number, y: number): number {
    return this.#navmesh.above(x, z, y);
  }

  /** The triangles in an area, and some around it. */
  near(area: Area): Triangle[] {
    return this.#navmesh.near(area);
  }
}
