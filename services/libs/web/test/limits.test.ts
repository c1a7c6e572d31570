// Each limit on what a server can make a session hold, at its value and just past it.

import { create, toBinary } from "@bufbuild/protobuf";
import assert from "node:assert/strict";
import { test } from "node:test";
import { FrameSchema } from "../client/generated/client_pb.js";
import { Session } from "../client/session.js";
import { type Kind, frame, snapshot, tick } from "./frames.js";

const times = <T>(length: number, make: (index: number) => T): T[] => Array.from({ length }, (_, index) => make(index));

/** A session that has drawn entity 1 at tick 1. */
function begun(): Session {
  const session = new Session(50, 20);
  session.receive(frame(snapshot([1])), 0);
  session.poll(60);
  return session;
}

/** Gives the session a frame, and returns the error that this ends it with, or "taken". */
function give(session: Session, bytes: Uint8Array): string {
  session.receive(bytes, 60);
  const last = session.poll(60).at(-1);
  return last?.type === "disconnected" ? `${last.error.name}: ${last.error.detail}` : "taken";
}

function hits(number: number, targets: number): Kind {
  return tick(number, { effects: [{ targets: times(targets, () => 1), amounts: times(targets, () => 0) }] });
}

test("a frame holds 4 MiB", () => {
  const sized = (bytes: number): Uint8Array => frame({ case: "message", value: new Uint8Array(bytes - 10) });
  assert.equal(sized(4 << 20).length, 4 << 20);
  assert.equal(give(begun(), sized(4 << 20)), "taken");
  assert.match(give(begun(), sized((4 << 20) + 1)), /^BAD_FRAME: a frame is over/);
});

test("a view holds 250,000 entities", () => {
  const most = frame(snapshot(times(250_000, (index) => index + 1), { last: false }));
  for (const more of [[snapshot([0], { last: false })], [snapshot([]), tick(2, { enters: [{ id: 0, trajectory: {} }] })]]) {
    const session = begun();
    assert.equal(give(session, most), "taken");
    assert.match(give(session, frame(...more)), /^BAD_FRAME: a view holds over/);
  }
});

test("a tick's effects have 250,000 targets, and each 1,024 bytes of data", () => {
  assert.equal(give(begun(), frame(hits(2, 250_000))), "taken");
  assert.match(give(begun(), frame(hits(2, 250_001))), /^BAD_FRAME: a tick's effects have over/);
  const withData = (bytes: number): Uint8Array => frame(tick(2, { effects: [{ data: new Uint8Array(bytes) }] }));
  assert.equal(give(begun(), withData(1024)), "taken");
  assert.match(give(begun(), withData(1025)), /^BAD_FRAME: an effect's data/);
});

test("an effect in 200,000 records is joined without a hang", () => {
  // Copying the targets for each record would take minutes.
  assert.equal(give(begun(), frame(tick(2, { effects: times(200_000, () => ({ targets: [1], amounts: [0] })) }))), "taken");
});

test("a million changes wait to be drawn", () => {
  const session = new Session(50, 20);
  // The drawn time follows the newest tick, so it never gets to this enter, nor to what is behind it.
  assert.equal(give(session, frame(snapshot([1], { number: 1e9 }), snapshot([1]))), "taken");
  assert.equal(give(session, frame(hits(2, 249_999), hits(3, 250_000), hits(4, 250_000), hits(5, 250_000))), "taken");
  assert.match(give(session, frame(hits(6, 1))), /^BAD_FRAME: over 1000000 changes/);
});

test("an entity keeps 256 slots", () => {
  const session = begun();
  const slots = times(257, (index) => ({ index, data: Uint8Array.of(1) }));
  session.receive(frame(tick(2, { changes: [{ id: 1, slots }] })), 60);
  session.poll(200);
  assert.deepEqual([255, 256].map((index) => session.scene.slot(1, index).length), [1, 0]);
});

test("a path keeps 256 trajectories and half a second", () => {
  /** Teleports entity 1 to as many metres as the tick's number. */
  const hop = (number: number): Uint8Array =>
    frame(tick(number, { changes: [{ id: 1, trajectory: { x: 100 * number, teleports: number } }] }));
  const oldest = (session: Session): number | undefined => session.scene.positionAt(1, 0)?.x;

  const rushed = begun();
  for (let number = 2; number <= 256; number++) rushed.receive(hop(number), 60);
  assert.equal(oldest(rushed), 0);
  rushed.receive(hop(257), 60);
  assert.equal(oldest(rushed), 2);

  const steady = begun();
  for (let number = 2; number <= 40; number++) {
    steady.poll(50 * number - 25);
    steady.receive(hop(number), 50 * number - 25);
  }
  assert.equal(oldest(steady), Math.floor((steady.scene.timeMs - 500) / 50));
});

test("the drawing delay and the extrapolation are capped", () => {
  const session = begun();
  // Every frame but the first is 5 s late, and announces an interval of a minute.
  for (let number = 2; number <= 100; number++) {
    const late = create(FrameSchema, { intervalMs: 60_000, items: [{ kind: tick(number) }] });
    session.receive(toBinary(FrameSchema, late), 50 * (number - 1) + 5000);
  }
  session.poll(5000);
  assert.equal(session.scene.intervalMs, 2000);
  assert.ok(Math.abs(session.scene.timeMs - (5000 + 50 - 500 - 2000 - 10)) < 1e-6, `${session.scene.timeMs}`);
  session.poll(60_000);
  assert.equal(session.scene.delayMs, -150);
});

test("a placement that holds NaN or infinity is a bad frame", () => {
  for (const value of [{ position: { x: NaN } }, { heading: Infinity }, { velocity: { y: -Infinity } }]) {
    assert.match(give(begun(), frame({ case: "placement", value })), /^BAD_FRAME: a placement/);
  }
});
