// A round map of the player's surroundings, turned like the main view.

import type { Vector } from "../../client/index.js";
import type { Actor } from "../cast.js";
import { EntityKind } from "../generated/sample_pb.js";
import { type Context, contextOf, hsl, oval, surface } from "./brush.js";
import type { Scenery } from "./scenery.js";

const RANGE_METRES = 170;
/** The chart of a whole zone has this many pixels across. */
const CHART_PIXELS = 400;

const DOTS: Partial<Record<EntityKind, string>> = {
  [EntityKind.PLAYER]: "#27408f",
  [EntityKind.WOLF]: "#d32f22",
  [EntityKind.ARCHER]: "#d32f22",
  [EntityKind.CORPSE]: "#30303a",
};
/** These stay on the rim when they are further off. */
const BEACONS: Partial<Record<EntityKind, string>> = {
  [EntityKind.DRAGON]: "#ff5d3d",
  [EntityKind.ZONE_LINE]: "#a98bff",
  [EntityKind.FERRY]: "#c9975a",
};

export class Minimap {
  readonly #context: Context;
  readonly #charts = new Map<Scenery, HTMLCanvasElement>();

  constructor(canvas: HTMLCanvasElement) {
    this.#context = contextOf(canvas);
  }

  draw(scenery: Scenery, centre: Vector, actors: Iterable<Actor>): void {
    const context = this.#context;
    const chart = this.#charts.get(scenery) ?? paintChart(scenery);
    this.#charts.set(scenery, chart);
    const half = context.canvas.width / 2;
    context.resetTransform();
    context.fillStyle = scenery.theme.beyond;
    context.fillRect(0, 0, 2 * half, 2 * half);
    context.translate(half, half);
    context.rotate(Math.PI / 4);
    context.scale(half / RANGE_METRES, half / RANGE_METRES);
    const { west, east, north, south } = scenery.terrain.bounds;
    context.drawImage(chart, west - centre.x, north - centre.z, east - west, south - north);
    const beacons: [colour: string, x: number, z: number][] = [];
    for (const { kind, motion } of actors) {
      const [x, z, dot, beacon] = [
        motion.position.x - centre.x,
        motion.position.z - centre.z,
        DOTS[kind],
        BEACONS[kind],
      ];
      if (beacon) beacons.push([beacon, x, z]);
      if (!dot) continue;
      context.fillStyle = dot;
      context.fillRect(x - 1.5, z - 1.5, 3, 3);
    }
    for (const [colour, x, z] of [...beacons, ["#ffc93c", 0, 0] as const]) {
      const share = Math.min((RANGE_METRES - 14) / Math.hypot(x, z), 1);
      oval(context, "#1a1a28", x * share, z * share, 10);
      oval(context, colour, x * share, z * share, 7);
    }
  }
}

function paintChart(scenery: Scenery): HTMLCanvasElement {
  const { terrain, theme } = scenery;
  const { west, east, north, south } = terrain.bounds;
  const context = surface(CHART_PIXELS, CHART_PIXELS);
  const grass = hsl(...theme.ground);
  for (let row = 0; row < CHART_PIXELS; row++) {
    const z = north + ((row + 0.5) / CHART_PIXELS) * (south - north);
    let last: string | undefined;
    for (let column = 0; column < CHART_PIXELS; column++) {
      const x = west + ((column + 0.5) / CHART_PIXELS) * (east - west);
      const hole = scenery.isBuiltOn(x, z) ? "#a5644c" : theme.beyond;
      const colour = scenery.wild(x, z) !== undefined ? grass : terrain.height(x, z) !== undefined ? "#d6cbb2" : hole;
      if (colour === last) continue;
      // To the end of the row: the next run paints over the rest.
      context.fillStyle = last = colour;
      context.fillRect(column, row, CHART_PIXELS, 1);
    }
  }
  return context.canvas;
}
