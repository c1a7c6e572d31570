// The page's own motion on a small mesh: a yard, a ramp up from it, and a deck above its far end.

import assert from "node:assert/strict";
import { test } from "node:test";
import { type Motion, standing } from "../client/index.js";
import type { Flat } from "../play/outline.js";
import { Terrain } from "../play/terrain.js";
import { Walker } from "../play/walker.js";

/** A strip from z = 0 to 10 that rises along x. */
function strip(west: number, low: number, east: number, high: number): number[] {
  return [west, low, 0, west, low, 10, east, high, 10, west, low, 0, east, high, 10, east, high, 0];
}

const MESH = [...strip(0, 0, 10, 0), ...strip(10, 0, 20, 3), ...strip(20, 3, 30, 3), ...strip(20, 0, 60, 0)];
const EAST = { x: 1, z: 0 };

function walkerAt(x: number, y: number, z: number, triangles = MESH): Walker {
  const walker = new Walker(
    new Terrain({ name: "yard", start: true, min: [-50, -5, -50], max: [70, 50, 50], entrance: [0, 0, 0], triangles }),
    20,
  );
  walker.mobility = { speed: 7, jumpSpeed: 8 };
  walker.place(standing({ x, y, z }));
  return walker;
}

function walk(walker: Walker, seconds: number, direction?: Flat, fps = 60): Motion[] {
  return Array.from({ length: Math.round(seconds * fps) }, () => {
    walker.step(1 / fps, direction);
    return walker.motion;
  });
}

for (const fps of [144, 60, 4]) {
  test(`at ${fps} frames a second it climbs a ramp, falls off a deck and stops at the edge, within its limits`, () => {
    const walker = walkerAt(2, 0, 5);
    const path = walk(walker, 12, EAST, fps);
    assert.ok(path.some(({ position }) => position.x > 21 && position.y === 3));
    assert.ok(path.some(({ floor }) => floor === 0));
    const { position, velocity } = walker.motion;
    assert.ok(position.x > 59 && position.x <= 60 && position.y === 0 && velocity.x === 0);
    for (const { position, velocity, floor } of path) {
      assert.ok(Math.hypot(velocity.x, velocity.z) < 7.001);
      assert.ok(floor === undefined ? Math.abs(velocity.y) <= Math.hypot(velocity.x, velocity.z) : floor <= position.y);
    }
  });

  test(`at ${fps} frames a second it comes to rest at its destination`, () => {
    const walker = walkerAt(2, 0, 2);
    walker.destination = { x: 8, z: 7 };
    walk(walker, 3, undefined, fps);
    const { position, velocity } = walker.motion;
    assert.ok(Math.hypot(position.x - 8, position.z - 7) < 0.31);
    assert.deepEqual([velocity.x, velocity.z, walker.destination], [0, 0, undefined]);
  });
}

test("under a deck it stays on the lower floor, and cannot walk into the ramp's foot", () => {
  const walker = walkerAt(40, 0, 5);
  assert.ok(walk(walker, 5, { x: -1, z: 0 }).every(({ position }) => position.y === 0 && position.x >= 20));
  assert.ok(walker.motion.position.x < 21);
});

test("a jump peaks at 1.6 m and lands, and a rooted player neither jumps nor walks", () => {
  const walker = walkerAt(2, 0, 5);
  walker.jump();
  assert.equal(Math.max(...walk(walker, 1).map(({ position }) => position.y)).toFixed(2), "1.60");
  assert.deepEqual(walker.motion, standing({ x: 2, y: 0, z: 5 }));
  walker.mobility = { speed: 0, jumpSpeed: 0 };
  walker.jump();
  assert.deepEqual(walk(walker, 1, EAST).at(-1)?.position, { x: 2, y: 0, z: 5 });
});

test("a knock-back cannot be steered, and does not leave the mesh", () => {
  const walker = walkerAt(3, 0, 5);
  walker.place({ ...walker.motion, velocity: { x: -9, y: 6, z: 0 }, floor: 0 });
  walk(walker, 0.55, EAST);
  assert.ok(walker.motion.position.x >= 0 && walker.motion.position.x < 0.3);
});

test("a player who was put off the mesh or under it gets back on", () => {
  assert.equal(
    walk(walkerAt(-5, 0, 5), 1.5, EAST)
      .at(-1)
      ?.position.x.toFixed(0),
    "5",
  );
  assert.equal(
    walk(walkerAt(19, 0, 5), 1)
      .at(-1)
      ?.position.y.toFixed(1),
    "2.7",
  );
});

test("without a mesh it keeps to the zone's bounds", () => {
  const { x } = walk(walkerAt(60, 0, 0, []), 3, EAST).at(-1)?.position ?? { x: NaN };
  assert.ok(x > 69 && x <= 70);
});
