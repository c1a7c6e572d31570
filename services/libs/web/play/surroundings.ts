// What holds the player up and what stops it, in one frame: the zone's level or navmesh, and the
// structures as they are drawn. The player is an upright cylinder, and all is in world coordinates.

import type { Vector } from "../client/index.js";
import { holds } from "./mesh.js";
import { type Flat, type Outline, apart, covers, nearest, pushOut } from "./outline.js";
import { type Prism, type Structure, prismOf } from "./structure.js";
import type { Terrain } from "./terrain.js";

/** The highest step that can be walked up or down on a navmesh. */
const NAVMESH_STEP_METRES = 0.7;
const ROUNDING_METRES = 0.005;
const LEAST_RADIUS_METRES = 0.1;
/** Keeps a ceiling that the head touches from counting as a wall. */
const HEADROOM_METRES = 0.02;
/** Without a level, water this wide between a deck and the land is walked over. */
const GANGWAY_METRES = 1.5;
const GANGWAY_PROBE_METRES = 0.1;
/** Just inside a circle of radius 1. */
const RIM = Array.from({ length: 8 }, (_, at) => ({ x: 0.9 * Math.sin((at * Math.PI) / 4), z: 0.9 * Math.cos((at * Math.PI) / 4) }));

export interface Footing {
  height: number;
  /** The carrier, if this is its deck. */
  carrier?: Structure | undefined;
  /** The nearest land, if this is the water beside a deck. */
  shore?: Flat;
}

export class Surroundings {
  readonly radius: number;
  readonly height: number;
  /** The highest step. It is under half the height, where the server tests a move for walls. */
  readonly climb: number;
  readonly #prisms: (Prism & { carrier: Structure | undefined })[];

  constructor(
    readonly terrain: Terrain,
    structures: readonly Structure[] = [],
  ) {
    const { radius, height, climb } = terrain.agent;
    this.radius = Math.max(radius, LEAST_RADIUS_METRES);
    this.height = height;
    this.climb = Math.min(terrain.level ? climb + ROUNDING_METRES : NAVMESH_STEP_METRES, 0.49 * height);
    this.#prisms = structures.flatMap((structure) => {
      const carrier = structure.isCarrier ? structure : undefined;
      return structure.blocks.map((block) => ({ ...prismOf(block, structure.motion), carrier }));
    });
  }

  /** What feet at this point stand on, step onto or come down on. */
  footing(feet: Vector): Footing | undefined {
    if (!holds(this.terrain.bounds, feet.x, feet.z)) return undefined;
    const { level } = this.terrain;
    const ceiling = feet.y + this.climb;
    const ground = level ? level.floor(feet.x, feet.z, ceiling) : this.terrain.height(feet.x, feet.z, ceiling);
    // The rim steps onto a stair before the next one can stop the body.
    const tread = level && this.#rim(feet, (x, z) => level.tread(x, z, ceiling));
    const under = higher(higher(ground === undefined ? undefined : { height: ground }, tread), this.#block(feet, 0));
    if (under && under.height >= feet.y - this.climb) return under;
    // Any edge close by holds the player, so that no crack swallows it.
    const edge = level && this.#rim(feet, (x, z) => level.floor(x, z, ceiling));
    return higher(higher(under, edge), this.#block(feet, this.radius / 2)) ?? this.#gangway(feet);
  }

  /** The greatest height that feet at this point can rise to before the head meets something. */
  headroom(feet: Vector): number {
    const waist = feet.y + this.height / 2;
    const over = this.#prisms.filter(({ outline, bottom }) => bottom > waist && covers(outline, feet));
    const ceiling = this.terrain.level?.mesh.above(feet.x, feet.z, waist) ?? Infinity;
    return Math.min(ceiling, ...over.map(({ bottom }) => bottom)) - this.height;
  }

  /** Where a move of at most half the radius ends once the walls have pushed it aside, if it has room. */
  slide(from: Vector, to: Vector): Vector | undefined {
    const all = (feet: Vector): Outline[] => [...this.#walls(feet), ...this.#blocks(feet)];
    // What has closed in on the player must not trap it, so it gives way: first the structures, and then the level.
    for (const outlines of [all, (feet: Vector) => this.#walls(feet)]) {
      const free = pushOut(to, this.radius, outlines(to));
      if (free) return { ...free, y: to.y };
      if (pushOut(from, this.radius, outlines(from))) return undefined;
    }
    return to;
  }

  #walls(feet: Vector): Outline[] {
    const [low, high] = this.#body(feet);
    return this.terrain.level?.walls(feet, 2 * this.radius, low, high) ?? [];
  }

  /** Without a block that the player is inside, such as a lift that has come down on it. */
  #blocks(feet: Vector): Outline[] {
    const [low, high] = this.#body(feet);
    const touching = this.#prisms.filter(({ outline, bottom, top }) => top > low && bottom < high && !covers(outline, feet));
    return touching.map(({ outline }) => outline);
  }

  #body({ y }: Vector): [low: number, high: number] {
    return [y + this.climb, y + this.height - HEADROOM_METRES];
  }

  /** The highest ground under the rim of the body. */
  #rim(feet: Vector, ground: (x: number, z: number) => number | undefined): Footing | undefined {
    const height = Math.max(...RIM.map(({ x, z }) => ground(feet.x + x * this.radius, feet.z + z * this.radius) ?? -Infinity));
    return height > -Infinity ? { height } : undefined;
  }

  /** The highest block within `margin` of the feet that is no more than a step above them. */
  #block(feet: Vector, margin: number): Footing | undefined {
    const ceiling = feet.y + this.climb;
    let best: Footing | undefined;
    for (const { outline, top, carrier } of this.#prisms) {
      if (top <= ceiling && apart(nearest(outline, feet), feet) <= margin) best = higher(best, { height: top, carrier });
    }
    return best;
  }

  #gangway(feet: Vector): Footing | undefined {
    if (this.terrain.level) return undefined;
    for (const { outline, top, carrier } of this.#prisms) {
      if (!carrier || top > feet.y + this.climb) continue;
      const edge = nearest(outline, feet);
      const gap = apart(edge, feet);
      for (let out = gap + GANGWAY_PROBE_METRES; out <= GANGWAY_METRES; out += GANGWAY_PROBE_METRES) {
        const shore = { x: edge.x + ((feet.x - edge.x) * out) / gap, z: edge.z + ((feet.z - edge.z) * out) / gap };
        const height = this.terrain.height(shore.x, shore.z, top + this.climb);
        if (height !== undefined && height >= top - this.climb) return { height, shore };
      }
    }
    return undefined;
  }
}

function higher(a: Footing | undefined, b: Footing | undefined): Footing | undefined {
  return b && b.height > (a?.height ?? -Infinity) ? b : a;
}
