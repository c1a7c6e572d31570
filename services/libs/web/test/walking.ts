// Small levels made of boxes, and a walker that is run through them as the page runs it.

import { type Motion, standing } from "../client/index.js";
import type { Flat } from "../play/outline.js";
import type { Block, Structure } from "../play/structure.js";
import { Terrain } from "../play/terrain.js";
import { Walker } from "../play/walker.js";
import type { Zone } from "../play/world.js";

export type Triple = [x: number, y: number, z: number];

export const AGENT = { radius: 0.4, height: 1.8, climb: 0.4, slope: 45 };
export const [EAST, WEST, NORTH] = [{ x: 1, z: 0 }, { x: -1, z: 0 }, { x: 0, z: -1 }];

export function quad(a: Triple, b: Triple, c: Triple, d: Triple): number[] {
  return [a, b, c, a, c, d].flat();
}

export function box([west, low, north]: Triple, [east, high, south]: Triple): number[] {
  return [
    ...[low, high].flatMap((y) => quad([west, y, north], [west, y, south], [east, y, south], [east, y, north])),
    ...[west, east].flatMap((x) => quad([x, low, north], [x, low, south], [x, high, south], [x, high, north])),
    ...[north, south].flatMap((z) => quad([west, low, z], [east, low, z], [east, high, z], [west, high, z])),
  ];
}

export function block([west, low, north]: Triple, [east, high, south]: Triple): Block {
  return { min: { x: west, y: low, z: north }, max: { x: east, y: high, z: south } };
}

export function terrainOf(ground: Partial<Zone>): Terrain {
  const zone: Zone = { name: "test", start: true, min: [-200, -50, -200], max: [200, 50, 200], entrance: [0, 0, 0], triangles: [] };
  return new Terrain({ ...zone, agent: AGENT, ...ground });
}

export function walkerIn(ground: Partial<Zone>, [x, y, z]: Triple): Walker {
  const walker = new Walker(terrainOf(ground), 20);
  walker.mobility = { speed: 7, jumpSpeed: 8 };
  walker.place(standing({ x, y, z }));
  return walker;
}

interface Run {
  fps?: number;
  /** The structures, so many seconds into the run. */
  structures?: (seconds: number) => Structure[];
}

/** Returns each frame's motion. */
export function walk(walker: Walker, seconds: number, direction?: Flat, { fps = 60, structures = () => [] }: Run = {}): Motion[] {
  walker.surround(structures(0));
  return Array.from({ length: Math.round(seconds * fps) }, (_, index) => {
    walker.step(1 / fps, direction);
    walker.surround(structures((index + 1) / fps));
    return walker.motion;
  });
}

/** To a tenth of a metre. */
export function placeOf({ position: { x, y, z } }: Motion): number[] {
  return [x, y, z].map((value) => Math.round(value * 10) / 10 + 0);
}
