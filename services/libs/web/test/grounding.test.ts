// Others are never drawn under their ground, nor lifted onto what is over them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { type Motion, after, standing } from "../client/index.js";
import { Grounding } from "../play/grounding.js";
import { type Prism, prismOf } from "../play/structure.js";
import type { Terrain } from "../play/terrain.js";
import { type Triple, block, box, quad, terrainOf } from "./walking.js";

const flat = (y: number, west = -50, east = 50): number[] => quad([west, y, -9], [west, y, 9], [east, y, 9], [east, y, -9]);
const slope = (grade: number): number[] => quad([0, 0, -9], [0, 0, 9], [50, 50 * grade, 9], [50, 50 * grade, -9]);

function moving([x, y, z]: Triple, east: number, upward = 0, floor?: number): Motion {
  return { ...standing({ x, y, z }), velocity: { x: east, y: upward, z: 0 }, floor };
}

interface Watching {
  fps?: number;
  decks?: Prism[];
}

/** Carries a trajectory forward for a second, as when no other comes. Gives each frame's x, and y before and after lifting. */
function watch(motion: Motion, terrain: Terrain, { fps = 60, decks = [] }: Watching = {}): Triple[] {
  const grounding = new Grounding();
  return Array.from({ length: fps + 1 }, (_, frame) => {
    const raw = after(motion, frame / fps, 20);
    return [raw.position.x, raw.position.y, grounding.lift(raw, { terrain, decks }, decks.length > 0).position.y];
  });
}

function assertOn(frames: Triple[], ground: (x: number) => number): void {
  for (const [x, raw, drawn] of frames) assert.ok(Math.abs(drawn - Math.max(raw, ground(x))) < 1e-6, `at x = ${x}, ${raw} is drawn at ${drawn}`);
}

test("a jump or a run into a slope stays on it, on a navmesh and in a level, at any frame rate", () => {
  for (const grade of [0.15, 0.5, 0.95]) {
    const ground = [...flat(0, -50, 0), ...slope(grade)];
    for (const terrain of [terrainOf({ triangles: ground }), terrainOf({ level: ground })]) {
      for (const motion of [moving([-1, 0, 0], 14, 8, 0), moving([-1, 0, 0], 7)]) {
        for (const fps of [3, 10, 60]) assertOn(watch(motion, terrain, { fps }), (x) => Math.max(x, 0) * grade);
      }
    }
  }
});

test("a ramp that stands on a floor holds up a jump", () => {
  const terrain = terrainOf({ level: [...box([-50, -1, -9], [50, 0, 9]), ...slope(0.2)] });
  assertOn(watch(moving([0.5, 0.1, 0], 7, 8, 0.1), terrain), (x) => x * 0.2);
});

test("a jump over a pit lands on the far side", () => {
  const terrain = terrainOf({ level: [...flat(0), ...flat(6, 2, 50)] });
  assertOn(watch(moving([0, 7, 0], 7, 4, 0), terrain), (x) => (x < 2 ? 0 : 6));
});

test("nobody is lifted onto a roof or a bridge, though a jump comes close under it", () => {
  for (const roof of [1.7, 2, 6]) {
    const ground = [...flat(0), ...flat(roof, 1, 50)];
    for (const terrain of [terrainOf({ triangles: ground }), terrainOf({ level: ground })]) {
      for (const motion of [moving([0, 0, 0], 7, 8, 0), moving([5, 0, 0], 0, 8, 0), moving([0, 0, 0], 14)]) assertOn(watch(motion, terrain), () => 0);
    }
  }
  assertOn(watch(moving([0, 0, 0], 7), terrainOf({ triangles: [...flat(0), ...flat(1, 1, 50)] })), () => 0);
  // Over water.
  assertOn(watch(moving([0, 1, 0], 7), terrainOf({ triangles: flat(4) })), () => -Infinity);
});

test("one who is put on the storey below is drawn there", () => {
  const ground = { terrain: terrainOf({ triangles: [...flat(0), ...flat(2.5)] }), decks: [] };
  const grounding = new Grounding();
  assert.deepEqual([2.5, 0].map((y) => grounding.lift(moving([0, y, 0], 0), ground, false).position.y), [2.5, 0]);
});

test("a rider is held up by its carrier's steps, and not lifted onto its roof", () => {
  const blocks = [block([-9, -1, -3], [9, 0, 3]), block([2, 0, -3], [9, 0.3, 3]), block([-9, 2, -3], [9, 2.2, 3])];
  const decks = blocks.map((it) => prismOf(it, standing({ x: 0, y: 10, z: 0 })));
  assertOn(watch(moving([0.05, 10, 0], 7, 8, 10), terrainOf({}), { decks }), (x) => (x < 2 ? 10 : 10.3));
});

test("one who comes into view under a hill is drawn on it", () => {
  assertOn(watch(moving([10, 4, 0], 0), terrainOf({ triangles: slope(0.5) })), () => 5);
});
