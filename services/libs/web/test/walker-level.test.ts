// The page's own motion among a level's walls, steps, slopes, ledges and ceilings.

import assert from "node:assert/strict";
import { test } from "node:test";
import { type Vector, standing } from "../client/index.js";
import { Mesh, type Triangle, normalOf } from "../play/mesh.js";
import type { Structure } from "../play/structure.js";
import type { Walker } from "../play/walker.js";
import { AGENT, EAST, type Triple, block, box, placeOf, quad, walk, walkerIn } from "./walking.js";

const FLOOR = quad([-30, 0, -30], [-30, 0, 30], [30, 0, 30], [30, 0, -30]);

function walkerAmong(parts: number[][], at: Triple = [0, 0, 0]): Walker {
  return walkerIn({ level: [FLOOR, ...parts].flat() }, at);
}

/** From x = 2 up to a landing at this height. */
function ramp(degrees: number, height: number): number[] {
  const top = 2 + height / Math.tan((degrees * Math.PI) / 180);
  return [...quad([2, 0, -5], [2, 0, 5], [top, height, 5], [top, height, -5]), ...box([top, 0, -5], [30, height, 5])];
}

for (const fps of [144, 60, 4]) {
  test(`at ${fps} frames a second a wall without thickness stops a mounted player, a radius off`, () => {
    const walker = walkerAmong([quad([5, 0, -9], [5, 0, 9], [5, 3, 9], [5, 3, -9])]);
    walker.mobility.speed = 14;
    walk(walker, 2, EAST, { fps });
    assert.deepEqual([placeOf(walker.motion), walker.motion.velocity], [[4.6, 0, 0], { x: 0, y: 0, z: 0 }]);
  });

  test(`at ${fps} frames a second it falls off a ledge as fast as gravity pulls`, () => {
    const walker = walkerAmong([box([-5, 0, -5], [1, 20, 5])], [0, 20, 0]);
    const falling = walk(walker, 3, EAST, { fps }).filter(({ floor }) => floor === 0);
    assert.ok(falling.length >= fps);
    for (const { position, velocity } of falling) assert.ok(Math.abs(20 - position.y - velocity.y ** 2 / 40) < 0.01);
    assert.equal(walker.motion.position.y, 0);
  });
}

test("it slides along a wall at any angle, over its seams, and stops in a corner", () => {
  const wall = [0, 1, 2, 3].map((at) => quad([2 + at, 0, at - 1], [3 + at, 0, at], [3 + at, 3, at], [2 + at, 3, at - 1]));
  const walker = walkerAmong([...wall, box([-5, 0, 2.5], [9, 3, 3])]);
  const sliding = walk(walker, 3, EAST).filter(({ position }) => position.z > 0.2 && position.z < 1.8);
  assert.ok(sliding.length > 0 && sliding.every(({ velocity }) => Math.hypot(velocity.x - 3.5, velocity.z - 3.5) < 0.1));
  assert.deepEqual([placeOf(walker.motion), walker.motion.velocity.x], [[4.5, 0, 2.1], 0]);
});

test("it climbs stairs and a gentle slope, but neither a high step nor a steep slope", () => {
  const stairs = Array.from({ length: 10 }, (_, step) => box([2 + step * 0.25, 0, -5], [30, 0.25 * (step + 1), 5]));
  const heightAfter = (parts: number[][]): number | undefined => {
    const walker = walkerAmong(parts);
    walk(walker, 2, EAST);
    return placeOf(walker.motion)[1];
  };
  const steps = [0.4, 0.5].map((height) => [box([2, 0, -5], [30, height, 5])]);
  assert.deepEqual([stairs, [ramp(44, 3)], [ramp(55, 3)], ...steps].map(heightAfter), [2.5, 3, 0, 0.4, 0]);
});

test("it slides down a steep slope that it is put on, and rests between two", () => {
  const walker = walkerAmong([ramp(60, 8)], [5, 7, 0]);
  walk(walker, 2);
  assert.deepEqual([walker.motion.position.y, walker.motion.floor], [0, undefined]);
  const sides = [-2, 2].map((x) => quad([0, 2, -5], [0, 2, 5], [x, 8, 5], [x, 8, -5]));
  const wedged = walk(walkerAmong(sides, [0, 7, 0]), 2).slice(-20);
  assert.ok(wedged.every(({ position, floor }) => position.y > 2 && floor === undefined));
});

test("it bumps its head, jumps onto a ledge, and fits through no gap narrower or lower than itself", () => {
  const under = walkerAmong([box([-5, 2.5, -5], [5, 3, 5])]);
  under.jump();
  assert.equal(Math.max(...walk(under, 1).map(({ position }) => position.y)).toFixed(2), "0.70");
  assert.deepEqual(under.motion, standing({ x: 0, y: 0, z: 0 }));

  const jumper = walkerAmong([box([2, 0, -5], [30, 1.5, 5])]);
  jumper.jump();
  assert.equal(walk(jumper, 1, EAST).at(-1)?.position.y, 1.5);

  const slit = [box([2, 0, -9], [3, 3, -0.3]), box([2, 0, 0.3], [3, 3, 9])];
  const stepUnderBeam = [box([2, 0, -9], [9, 0.3, 9]), box([1, 2, -9], [9, 3, 9])];
  for (const parts of [slit, [box([2, 1.7, -9], [3, 3, 9])], stepUnderBeam]) {
    assert.ok(walk(walkerAmong(parts), 2, EAST).every(({ position }) => position.x <= 2));
  }
});

test("a crack does not swallow it, and it does not walk off the level's edge", () => {
  const walker = walkerAmong([box([-5, 0, -5], [2, 3, 5]), box([2.15, 0, -5], [30, 3, 5])], [0, 3, 0]);
  assert.ok(walk(walker, 6, EAST).every(({ position }) => position.y === 3 && position.x < 30.4));
});

test("a fall goes on through a long frame", () => {
  const walker = walkerAmong([], [0, 40, 0]);
  walker.step(0.001, undefined);
  walker.step(1.5, undefined);
  assert.deepEqual(placeOf(walker.motion), [0, 17.5, 0]);
});

test("a shut door stops it, and one that shuts on it lets it out", () => {
  const door: Structure = { id: 9, motion: standing({ x: 3, y: 0, z: 0 }, 90), blocks: [block([-2, 0, -0.25], [2, 3, 0.25])], isCarrier: false };
  const [before, within] = [walkerAmong([]), walkerAmong([], [3, 0, 0])];
  for (const walker of [before, within]) walk(walker, 1, EAST, { structures: () => [door] });
  assert.ok(Math.abs(before.motion.position.x - 2.35) < 0.03 && within.motion.position.x > 9);
});

function crosses(from: Vector, to: Vector, triangle: Triangle): boolean {
  const isBeside = (axis: keyof Vector): boolean =>
    triangle.every((at) => at[axis] < Math.min(from[axis], to[axis])) || triangle.every((at) => at[axis] > Math.max(from[axis], to[axis]));
  if (isBeside("x") || isBeside("z")) return false;
  const side = (point: Vector, face: Triangle): number => {
    const normal = normalOf(face);
    return Math.sign(normal.x * (point.x - face[0].x) + normal.y * (point.y - face[0].y) + normal.z * (point.z - face[0].z));
  };
  const [a, b, c] = triangle;
  const turns = [side(to, [from, a, b]), side(to, [from, b, c]), side(to, [from, c, a])];
  return side(from, triangle) * side(to, triangle) < 0 && !(turns.includes(1) && turns.includes(-1));
}

test("running and jumping at random through a heap of boxes, its waist never crosses a face", () => {
  let state = 1;
  const random = (): number => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const heap = Array.from({ length: 60 }, () => {
    const [x, y, z] = [random() * 24 - 12, random() < 0.6 ? 0 : random() * 3, random() * 24 - 12];
    return box([x, y, z], [x + 0.05 + random() * 3, y + 0.1 + random() * 2, z + 0.05 + random() * 3]);
  });
  const fence = [-13, 12.5].flatMap((at) => [box([at, 0, -13], [at + 0.5, 20, 13]), box([-13, 0, at], [13, 20, at + 0.5])]);
  const parts = [...heap, ...fence, ramp(30, 2), ramp(65, 4).map((value, index) => (index % 3 === 0 ? -value - 6 : value))];
  const [walker, { triangles }] = [walkerAmong(parts, [0, 10, 0]), new Mesh([FLOOR, ...parts].flat())];
  const waist = ({ x, y, z }: Vector): Vector => ({ x, y: y + AGENT.height / 2, z });
  let [from, metres] = [waist(walker.motion.position), 0];
  for (let leg = 0; leg < 200; leg++) {
    if (random() < 0.5) walker.jump();
    for (const { position } of walk(walker, 0.5, { x: random() - 0.5, z: random() - 0.5 }, { fps: 20 })) {
      const to = waist(position);
      assert.ok(!triangles.some((triangle) => crosses(from, to, triangle)), `leg ${leg}: ${JSON.stringify([from, to])}`);
      metres += Math.hypot(to.x - from.x, to.z - from.z);
      from = to;
    }
  }
  assert.ok(metres > 300, `it was stuck after ${metres} m`);
});
