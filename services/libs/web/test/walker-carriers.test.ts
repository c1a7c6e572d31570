// The page's own motion on a ferry between two shores of a navmesh, and on a lift in a level.

import assert from "node:assert/strict";
import { test } from "node:test";
import { standing } from "../client/index.js";
import type { Structure } from "../play/structure.js";
import type { Walker } from "../play/walker.js";
import { EAST, NORTH, type Triple, WEST, block, box, placeOf, quad, walk, walkerIn } from "./walking.js";

/** The quay ends at x = 0, and the island begins at x = 110. */
const SHORES = [-20, 110].flatMap((x) => quad([x, 0, -20], [x, 0, 20], [x + 20, 0, 20], [x + 20, 0, -20]));
const RAILS = [
  ...[-4, 3.8].flatMap((x) => [block([x, 0, -8], [x + 0.2, 1.1, -1.5]), block([x, 0, 1.5], [x + 0.2, 1.1, 8])]),
  ...[-8, 7.8].map((z) => block([-4, 0, z], [4, 1.1, z + 0.2])),
];
const GALLERY = [...box([-20, -1, -20], [20, 0, 20]), ...box([-20, 0, -20], [20, 5, -1.6])];

/** So many degrees round its circle: 0 at the quay, and 180 at the island. */
function ferry(degrees: number): Structure[] {
  const angle = (degrees * Math.PI) / 180;
  const motion = standing({ x: 55 - 50 * Math.cos(angle), y: 0, z: 50 * Math.sin(angle) }, degrees);
  return [{ id: 7, motion, blocks: [block([-4, -1, -8], [4, 0, 8]), ...RAILS], isCarrier: true }];
}

function lift(y: number): Structure[] {
  return [{ id: 8, motion: standing({ x: 0, y, z: 0 }), blocks: [block([-1.5, -0.2, -1.5], [1.5, 0, 1.5])], isCarrier: true }];
}

function walkerByTheSea(at: Triple): Walker {
  return walkerIn({ triangles: SHORES }, at);
}

for (const fps of [144, 60, 4]) {
  test(`at ${fps} frames a second it walks aboard, rides round standing still, and walks ashore`, () => {
    const walker = walkerByTheSea([-3, 0, 0]);
    walker.destination = { x: 5, z: 0 };
    walk(walker, 2, undefined, { fps, structures: () => ferry(0) });
    const boarded = walker.aboard;
    assert.equal(boarded?.carrier, 7);
    walk(walker, 15, undefined, { fps, structures: (seconds) => ferry(12 * seconds) });
    assert.ok(walker.aboard && Math.abs(walker.aboard.motion.position.x - boarded.motion.position.x) < 1e-6);
    assert.ok(Object.values(walker.aboard.motion.velocity).every((speed) => speed === 0));
    assert.equal(Math.round(walker.motion.heading), -90);
    const path = walk(walker, 2, EAST, { fps, structures: () => ferry(180) });
    assert.ok(path.every(({ position, floor }) => position.y === 0 && floor === undefined));
    assert.ok(walker.motion.position.x > 115);
    assert.equal(walker.aboard, undefined);
  });
}

test("at sea the rails stop it, and neither the gap in them nor a jump takes it overboard", () => {
  for (const [direction, jumps] of [[WEST, false], [NORTH, false], [WEST, true], [NORTH, true]] as const) {
    const walker = walkerByTheSea([55, 0, 50]);
    for (let frame = 0; frame < 180; frame++) {
      if (jumps) walker.jump();
      walk(walker, 1 / 60, direction, { structures: () => ferry(90 + frame / 50) });
      const { x = NaN, z = NaN } = walker.aboard?.motion.position ?? {};
      assert.ok(Math.abs(x) < 4.3 && Math.abs(z) < (jumps ? 8.3 : 7.41), `${x}, ${z}`);
    }
  }
});

test("a destination on the deck moves with it", () => {
  const walker = walkerByTheSea([5, 0, -6]);
  walk(walker, 0.1, undefined, { structures: () => ferry(0) });
  walker.destination = { x: 5, z: 6 };
  walk(walker, 3, undefined, { structures: (seconds) => ferry(12 * seconds) });
  assert.ok(Math.abs((walker.aboard?.motion.position.z ?? 0) - 6) < 0.35);
});

test("without the ferry the quay's edge stops it, and the ferry does not leave it on the water", () => {
  assert.ok(walk(walkerByTheSea([-3, 0, 0]), 2, EAST).every(({ position }) => position.x <= 0));
  const walker = walkerByTheSea([0.5, 0, 0]);
  walk(walker, 0.1, undefined, { structures: () => ferry(0) });
  assert.deepEqual([placeOf(walker.motion), walker.aboard], [[0.5, 0, 0], undefined]);
  walk(walker, 3, undefined, { structures: (seconds) => ferry(12 * seconds) });
  assert.ok(walker.motion.position.x <= 0);
});

test("a placement aboard waits for its carrier, and holds on one whose shape is not known", () => {
  const aboard = { carrier: 7, motion: standing({ x: 0, y: 0, z: 2 }) };
  for (const structures of [ferry(90), ferry(90).map((known) => ({ ...known, blocks: [], isCarrier: false }))]) {
    const walker = walkerByTheSea([40, 0, 40]);
    walker.placeAboard(aboard);
    walk(walker, 1, EAST);
    assert.deepEqual([placeOf(walker.motion), walker.aboard], [[40, 0, 40], aboard]);
    walk(walker, 1, undefined, { structures: () => structures });
    assert.deepEqual([placeOf(walker.motion), walker.aboard?.carrier], [[57, 0, 50], 7]);
  }
});

test("it steps onto a lift, stays aboard through a jump, and steps off onto the gallery", () => {
  const walker = walkerIn({ level: GALLERY }, [0, 0, 4]);
  walk(walker, 2, NORTH, { structures: () => lift(0.2) });
  assert.deepEqual([placeOf(walker.motion), walker.aboard?.carrier], [[0, 0.2, -1.2], 8]);
  walker.jump();
  walk(walker, 0.4, undefined, { structures: (seconds) => lift(0.2 + 3 * seconds) });
  assert.deepEqual([walker.aboard?.motion.position.y.toFixed(1), walker.aboard?.motion.floor], ["1.6", 0]);
  walk(walker, 1.2, undefined, { structures: (seconds) => lift(1.4 + 3 * seconds) });
  assert.ok(walk(walker, 1, NORTH, { structures: () => lift(5) }).every(({ position }) => Math.abs(position.y - 5) < 1e-6));
  assert.ok(walker.motion.position.z < -7);
  assert.equal(walker.aboard, undefined);
});

test("it falls off a raised lift, and ends up on one that comes down on it", () => {
  const walker = walkerIn({ level: GALLERY }, [0, 5, 0]);
  walk(walker, 2, EAST, { structures: () => lift(5) });
  assert.deepEqual([walker.motion.position.y, walker.aboard], [0, undefined]);
  const under = walkerIn({ level: GALLERY }, [0, 0, 0]);
  walk(under, 2, undefined, { structures: (seconds) => lift(Math.max(5 - 3 * seconds, 0.2)) });
  assert.deepEqual([placeOf(under.motion), under.aboard?.carrier], [[0, 0.2, 0], 8]);
});
