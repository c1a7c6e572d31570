// The golden frames with random damage. `SEED=7 npm test` tries other damage, or replays a failure.

import { fromBinary, toBinary } from "@bufbuild/protobuf";
import assert from "node:assert/strict";
import { test } from "node:test";
import { FrameSchema } from "../client/generated/client_pb.js";
import { hasFiniteNumbers } from "../client/motion.js";
import { Session, type View } from "../client/session.js";
import { GOLDEN } from "./golden.js";
import { type Below, seeded } from "./seeded.js";

const SEED = Number(process.env.SEED ?? 1);
const ROUNDS = 300;
const PACKED_ROUNDS = 150;
/** Varints that make a length, an id or a tick number huge, a float's NaN, and a group that never ends. */
const WILD = ["ffffffff0f", "ffffffff07", "ffffffffffffffffff01", "0000c07f", "7b"].map((hex) => Buffer.from(hex, "hex"));

/** Most damage keeps the length, or hardly any frame would get past the decoder. */
function damaged(frame: Buffer, below: Below): Buffer {
  const [at, kind, copy] = [below(frame.length), below(8), Buffer.from(frame)];
  if (kind === 0) return frame.subarray(0, at);
  if (kind === 1) return Buffer.concat([frame, frame.subarray(below(2) * at)]);
  if (kind === 2) WILD[below(WILD.length)]?.copy(copy, at);
  else if (kind === 3) copy[at] = below(256);
  else copy[at] = (copy[at] ?? 0) ^ (1 << below(7));
  return copy;
}

/** Damages only the packed fields, so that the protobuf around them still decodes. */
function withPackedDamage(bytes: Buffer, below: Below): Uint8Array {
  const frame = fromBinary(FrameSchema, bytes);
  const ticks = frame.items.map(({ kind }) => (kind.case === "snapshot" ? kind.value.tick : kind.case === "tick" ? kind.value : undefined));
  const sometimes = (field: Uint8Array): Uint8Array => (below(2) === 0 ? damaged(Buffer.from(field), below) : field);
  for (const block of ticks.flatMap((tick) => tick?.shared ?? [])) {
    block.packed = block.packed.map(sometimes);
    for (const enters of block.packedEnters) {
      enters.rows = sometimes(enters.rows);
      if (below(4) === 0) enters.slotData = damaged(Buffer.from(enters.slotData), below);
      if (below(8) === 0) enters.count = [0, enters.count + 1, 2 ** 32 - 1][below(3)] ?? 0;
    }
  }
  return toBinary(FrameSchema, frame);
}

/** Later packed rows build on a trajectory, so it must stay one that the wire could carry. */
function checkWholeNumbers({ entities }: View): void {
  for (const { path } of entities.values()) {
    const { startTick, x, y, z, vx, vy, vz, heading, pose, fall = 0, teleports } = path;
    const isWhole = [x, y, z, vx, vy, vz, heading, fall].every((value) => Object.is(value, value | 0));
    assert.ok(isWhole && [startTick, pose, teleports].every((value) => value === value >>> 0), "a trajectory fits 32 bits");
  }
}

/** Polls, checks what a game relies on whatever was sent, and returns whether the session has ended. */
function check(session: Session, nowMs: number, shown: Set<number>): boolean {
  const events = session.poll(nowMs);
  for (const event of events) {
    if (event.type === "entered") assert.ok(!shown.has(event.id) && shown.add(event.id), "an entity enters once");
    if (event.type === "changed") assert.ok(shown.has(event.id), "only what has entered changes");
    if (event.type === "left") assert.ok(shown.delete(event.id), "only what has entered leaves");
    if (event.type === "placed" || event.type === "placedAboard") assert.ok(hasFiniteNumbers(event.motion), "a placement is finite");
    if (event.type === "disconnected") assert.equal(event, events.at(-1));
  }
  assert.deepEqual(new Set(session.scene.entities.keys()), shown);
  for (const id of shown) {
    // Damage can give a rider a carrier that is not there.
    const motion = session.scene.motion(id) ?? session.scene.aboard(id)?.motion;
    assert.ok(motion && hasFiniteNumbers(motion), "everything in view has a place");
  }
  session.outgoing(nowMs);
  return events.at(-1)?.type === "disconnected";
}

for (const [file, steps] of GOLDEN) {
  test(`damage to ${file} with seed ${SEED} ends the session or leaves its scene sound`, () => {
    const below = seeded(SEED);
    let [session, shown, endings] = [new Session(50, 20), new Set<number>(), 0];
    let nowMs = 0;
    for (const step of Array.from({ length: ROUNDS }, () => steps).flat()) {
      if ("at" in step) nowMs = step.at;
      if ("start" in step) {
        [session, shown] = [new Session(step.tick_ms, step.gravity), new Set()];
      } else if ("frame" in step) {
        const frame = Buffer.from(step.frame, "hex");
        session.receive(below(4) === 0 ? damaged(frame, below) : frame, step.at);
      } else if (check(session, nowMs, shown)) {
        endings += 1;
      }
    }
    assert.notEqual(endings, 0);
  });
}

test(`damage to packed rows and enters with seed ${SEED} ends the session or leaves it whole numbers`, () => {
  const below = seeded(SEED);
  const steps = ["packed.jsonl", "packed-edges.jsonl"].flatMap((file) => GOLDEN.get(file) ?? []);
  const outcomes = { taken: 0, ended: 0 };
  for (let round = 0; round < PACKED_ROUNDS; round++) {
    let [session, shown, hasEnded] = [new Session(50, 20), new Set<number>(), false];
    // Rarer damage lets a session get further before it ends.
    const oneIn = 1 + below(30);
    for (const step of steps) {
      if ("start" in step) {
        [session, shown, hasEnded] = [new Session(step.tick_ms, step.gravity), new Set(), false];
        session.onTick = checkWholeNumbers;
      } else if ("frame" in step && !hasEnded) {
        const frame = Buffer.from(step.frame, "hex");
        const given = below(oneIn) === 0 ? withPackedDamage(frame, below) : frame;
        session.receive(given, step.at);
        hasEnded = check(session, step.at, shown);
        if (!frame.equals(given)) outcomes[hasEnded ? "ended" : "taken"] += 1;
      }
    }
  }
  assert.ok(outcomes.taken > 50 && outcomes.ended > 50, JSON.stringify(outcomes));
});
