// What the golden frames cannot say of carriers: relative motions, the past, and carriers that are not there.

import assert from "node:assert/strict";
import { test } from "node:test";
import { type Motion, standing, toCarrier, toWorld } from "../client/index.js";
import { Session } from "../client/session.js";
import { frame, snapshot, tick } from "./frames.js";

const BOAT = { id: 1, trajectory: { startTick: 2, x: 10_000, y: 100, heading: 90, vx: 400 } };
const RIDER = { id: 2, trajectory: { startTick: 2, z: 300, carrier: 1 } };

/** To a millimetre, and without a negative zero. */
function rounded(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value, (_, field: unknown) => (typeof field === "number" ? Number(field.toFixed(3)) : field)));
}

/** Takes one block for each tick from 2 on, on time. The drawn time is then 10 ms before the last but one. */
function after(...blocks: Parameters<typeof tick>[1][]): Session {
  const session = new Session(50, 20);
  session.receive(frame(snapshot([])), 50);
  for (const [index, block] of blocks.entries()) session.receive(frame(tick(index + 2, block)), (index + 2) * 50);
  session.poll((blocks.length + 1) * 50);
  return session;
}

test("a motion converts to a carrier's frame and back", () => {
  const carrier = { ...standing({ x: 10, y: 2, z: 20 }, 90), velocity: { x: 4, y: 1, z: 0 } };
  const aboard: Motion = { position: { x: 1, y: 0.5, z: 3 }, velocity: { x: 0, y: 2, z: 5 }, heading: 30, pose: 7, floor: 0 };
  const world = { position: { x: 13, y: 2.5, z: 19 }, velocity: { x: 9, y: 3, z: 0 }, heading: 120, pose: 7, floor: 2 };
  assert.deepEqual(rounded(toWorld(aboard, carrier)), world);
  assert.deepEqual(rounded(toCarrier(world, carrier)), aboard);
});

test("a rider has a place aboard, and one in the world at any time", () => {
  const { scene } = after({ enters: [RIDER, BOAT] }, {}, {});
  assert.deepEqual(rounded(scene.aboard(2)), rounded({ carrier: 1, motion: standing({ x: 0, y: 0, z: 3 }) }));
  assert.deepEqual([scene.aboard(1), scene.aboard(3)], [undefined, undefined]);
  assert.deepEqual(rounded(scene.positionAt(2, 600)), { x: 105, y: 1, z: 0 });
});

test("a rider whose carrier is not known has no place in the world, and steps off without a blend", () => {
  const { scene } = after({ enters: [RIDER] }, {}, {}, { changes: [{ id: 2, trajectory: { startTick: 5, x: 700 } }] });
  assert.deepEqual([scene.motion(2), scene.aboard(2)?.carrier, scene.positionAt(2, 249)], [undefined, 1, undefined]);
  assert.deepEqual(scene.positionAt(2, 250), { x: 7, y: 0, z: 0 });
});

test("a carrier's own carrier is ignored, so two that name each other do no harm", () => {
  const { scene } = after({ enters: [RIDER, { id: 1, trajectory: { x: 500, carrier: 2 } }] }, {}, {});
  assert.deepEqual(rounded(scene.motion(2)?.position), { x: 5, y: 0, z: 3 });
});

test("of two trajectories in one tick the last holds, although the first changed the carrier", () => {
  const [ashore, aboard] = [{ id: 2, trajectory: { startTick: 3, x: 700 } }, { id: 2, trajectory: { ...RIDER.trajectory, z: 100 } }];
  const { scene } = after({ enters: [BOAT, RIDER] }, { changes: [ashore, aboard] }, {}, {}, {}, {}, {});
  assert.equal(scene.aboard(2)?.motion.position.z, 1);
});

test("a placement aboard must be finite, and a carrier's id whole", () => {
  const session = new Session(50, 20);
  assert.throws(() => session.steerAboard(1.5, standing({ x: 0, y: 0, z: 0 }), 0), RangeError);
  session.receive(frame({ case: "placement", value: { entity: 2, aboard: { carrier: 1, heading: NaN } } }), 0);
  assert.deepEqual(session.poll(0).map((event) => event.type === "disconnected" && event.error.name), ["BAD_FRAME"]);
});
