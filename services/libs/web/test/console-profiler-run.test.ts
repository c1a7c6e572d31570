// What the console makes of a profiler that any game master may start or stop.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Replica } from "../console/api.js";
import { ProfilerRun, type Report } from "../console/profiler-run.js";

const IDLE = { profiler: "db", running: false, seconds: 0, stops_in_seconds: 0, replicas: 0, unanswered: 0 };
const RUNNING: Report = { ...IDLE, running: true, seconds: 5, stops_in_seconds: 295, replicas: 1 };

function replica(service: Replica["service"], profiler_seconds_left?: number): Replica {
  return { id: service, service, host: "", uptime_seconds: 9, ready: true, figures: { profiler_seconds_left } };
}

function runAfter(report: Report): ProfilerRun {
  const run = new ProfilerRun("persistence");
  run.receive(report);
  return run;
}

test("the status shows a run on any replica of the profiler's own service, and its end", () => {
  const run = runAfter(IDLE);
  run.notice([replica("persistence", 0), replica("zone", 60)]);
  assert.deepEqual([run.state, run.needsReport], ["Not started", false]);
  run.notice([replica("persistence", 0), replica("persistence", 60)]);
  assert.deepEqual([run.state, run.needsReport], ["Running", true]);
  run.receive(RUNNING);
  assert.equal(run.state, "Running for 5 s on 1 replica; stops in 4 min 55 s");
  run.notice([replica("persistence", 0)]);
  assert.deepEqual([run.isRunning, run.needsReport], [false, true]);
});

test("with a replica of release 0.1, only reports tell", () => {
  for (const report of [IDLE, RUNNING]) {
    const run = runAfter(report);
    run.notice([replica("persistence", 0), replica("persistence")]);
    assert.deepEqual([run.isRunning, run.needsReport], [report.running, true]);
  }
});

test("a run whose replicas are silent is not taken for stopped", () => {
  const run = runAfter(RUNNING);
  run.notice([{ ...replica("persistence", 0), state: "silent" }]);
  assert.throws(() => run.receive({ ...IDLE, unanswered: 1 }), /do not answer/);
  assert.deepEqual([run.isRunning, run.report], [true, RUNNING]);
});

test("saves by cause come first, though release 0.1 sends them last", () => {
  assert.deepEqual(Object.keys(runAfter({ ...RUNNING, statements: [], waits: [], saves: [] }).results), ["saves_by_cause", "statements", "waits"]);
  assert.deepEqual(Object.keys(runAfter({ ...RUNNING, phases: [] }).results), ["phases"]);
});
