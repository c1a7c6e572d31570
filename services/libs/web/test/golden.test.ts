// The golden frames, which the Rust client passes too.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { ClientEvent, Motion, Scene } from "../client/index.js";
import { after, distance, turn } from "../client/motion.js";
import { Session, type View } from "../client/session.js";
import { type Path, motionOf } from "../client/wire.js";
import { GOLDEN, type Holding, type Row } from "./golden.js";

const TOLERANCE = 0.002;

const hex = (bytes: Uint8Array): string => Buffer.from(bytes).toString("hex");

function row({ position: p, velocity: v, heading, pose, floor }: Motion): Row {
  return [p.x, p.y, p.z, v.x, v.y, v.z, heading, pose, floor ?? null];
}

function details(event: ClientEvent, scene: Scene): unknown[] {
  switch (event.type) {
    case "arrived":
      return [event.zone];
    case "placed":
      return [row(event.motion)];
    case "placedAboard":
      return [event.carrier, row(event.motion)];
    case "mobility":
      return [event.speed, event.jumpSpeed, event.flying];
    case "entered": {
      const entity = scene.entities.get(event.id);
      return [event.id, entity?.kind, entity?.inert, [0, 1, 2, 3].map((slot) => hex(scene.slot(event.id, slot)))];
    }
    case "changed":
      return [event.id, event.slot, hex(scene.slot(event.id, event.slot))];
    case "left":
      return [event.id];
    case "effect": {
      const { kind, urgent, data, source, target, amount } = event.effect;
      return [kind, urgent, hex(data), source, target, amount];
    }
    case "message":
      return [hex(event.data)];
    case "ownState":
      return [event.slot, hex(event.data)];
    case "party": {
      if (!event.party) return [];
      const { id, version, leader, members } = event.party;
      return [
        String(id),
        String(version),
        String(leader),
        members.map((m) => [String(m.character), m.name, m.zone, m.healthPercent]),
      ];
    }
    case "invited":
      return [String(event.party), event.from];
    case "chat":
      return [event.channel, event.from, event.text];
    case "topic":
      return [event.topic, event.from, event.text, hex(event.data)];
    case "announcement":
      return [event.text];
    case "reply":
      return [event.text, event.json];
    case "queued":
      return [event.place, event.length];
    case "leaving":
      return [event.ms];
    case "role":
      return [event.gameMaster];
    case "lobby":
      return [];
    case "refused":
    case "reconnecting":
    case "disconnected":
      return [event.error.code.toString(16).padStart(8, "0"), event.error.name];
  }
}

/** Sorts each run of enters, of changes and of leaves by id, since a snapshot's come in no order. */
function inOrder(events: ClientEvent[]): ClientEvent[] {
  let run = 0;
  const keyed = events.map((event, index) => {
    if (!("id" in event) || events[index - 1]?.type !== event.type) run += 1;
    return { event, run, id: "id" in event ? event.id : 0 };
  });
  return keyed.sort((a, b) => a.run - b.run || a.id - b.id).map(({ event }) => event);
}

function poll(session: Session, nowMs: number): unknown {
  const { scene } = session;
  const events = inOrder(session.poll(nowMs)).map((event) => [event.type, ...details(event, scene)]);
  const drawn = [...scene.entities.keys()].map((id) => [id, scene.motion(id)] as const);
  return {
    events,
    time_ms: scene.timeMs,
    interval_ms: scene.intervalMs,
    drawn: Object.fromEntries(drawn.map(([id, motion]) => [id, motion && row(motion)])),
    sent: session.outgoing(nowMs).map(hex),
  };
}

/** `actual`, with each number that is close enough replaced by the expected one. */
function snapped(actual: unknown, expected: unknown): unknown {
  if (typeof actual === "number" && typeof expected === "number")
    return Math.abs(actual - expected) <= TOLERANCE ? expected : actual;
  if (typeof actual !== "object" || actual === null || typeof expected !== "object" || expected === null) return actual;
  const pairs = Object.entries(actual).map(
    ([key, value]) => [key, snapped(value, Reflect.get(expected, key))] as const,
  );
  return Array.isArray(actual) ? pairs.map(([, value]) => value) : Object.fromEntries(pairs);
}

function assertHolds({ tickMs, gravity }: Session, view: View | undefined, step: Holding, line: number): void {
  assert.deepEqual({ line, tick: view?.tick, count: view?.entities.size }, { line, tick: step.tick, count: step.count });
  const pathOf = (id: string): Path => view?.entities.get(Number(id))?.path ?? assert.fail(`line ${line}: ${id} is not in view`);
  for (const [id, expected] of Object.entries(step.holds)) {
    const { startTick, x, y, z, vx, vy, vz, heading, pose, fall, teleports } = pathOf(id);
    const holds = [startTick, x, y, z, vx, vy, vz, heading, pose, fall ?? null, teleports];
    assert.deepEqual({ line, id, holds }, { line, id, holds: expected });
  }
  const [metres, degrees] = step.within;
  for (const [id, [x, y, z, heading]] of Object.entries(step.truth)) {
    const path = pathOf(id);
    const motion = after(motionOf(path), ((step.tick - path.startTick) * tickMs) / 1000, gravity);
    assert.ok(distance(motion.position, { x, y, z }) <= metres + TOLERANCE, `line ${line}: ${id} is off its place`);
    assert.ok(Math.abs(turn(motion.heading, heading)) <= degrees + TOLERANCE, `line ${line}: ${id} is off its heading`);
  }
}

for (const [file, steps] of GOLDEN) {
  test(`the golden frames of ${file} give the recorded events and positions`, () => {
    let session: Session | undefined;
    let view: View | undefined;
    for (const [index, step] of steps.entries()) {
      if ("start" in step) {
        session = new Session(step.tick_ms, step.gravity);
        session.onTick = (newest) => (view = newest);
        view = undefined;
        continue;
      }
      assert.ok(session, "a file begins with a start");
      if ("frame" in step) {
        session.receive(Buffer.from(step.frame, "hex"), step.at);
      } else if ("holds" in step) {
        assertHolds(session, view, step, index + 1);
      } else if ("steer" in step) {
        const [x, y, z, vx, vy, vz, heading, pose, floor] = step.steer;
        const motion = { position: { x, y, z }, velocity: { x: vx, y: vy, z: vz }, heading, pose, floor: floor ?? undefined };
        if (step.carrier === undefined) session.steer(motion, step.at);
        else session.steerAboard(step.carrier, motion, step.at);
      } else {
        const actual: unknown = JSON.parse(JSON.stringify(poll(session, step.at)));
        const line = index + 1;
        assert.deepEqual({ line, poll: snapped(actual, step.poll) }, { line, poll: step.poll });
      }
    }
  });
}
