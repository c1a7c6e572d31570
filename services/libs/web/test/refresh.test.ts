// When an open window of the playable page asks for its record.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Refresh } from "../play/windows/refresh.js";

/** The times at which it asks in 100 ms steps, while `meanwhile` plays the server and the player. */
function askedAt(untilMs: number, meanwhile: (refresh: Refresh, nowMs: number) => void): number[] {
  const refresh = new Refresh();
  const times: number[] = [];
  for (let nowMs = 0; nowMs <= untilMs; nowMs += 100) {
    meanwhile(refresh, nowMs);
    if (refresh.poll(nowMs)) times.push(nowMs);
  }
  return times;
}

test("it asks at once, every two seconds, and shortly after a parcel", () => {
  const times = askedAt(5000, (refresh, nowMs) => {
    refresh.answered();
    if (nowMs === 2100) refresh.afterParcel(nowMs);
  });
  assert.deepEqual(times, [0, 2000, 2500, 4500]);
});

test("however often it is wanted, it waits for the answer, or gives that up after ten seconds", () => {
  const times = askedAt(14_000, (refresh, nowMs) => {
    refresh.now();
    if (nowMs === 3000) refresh.answered();
  });
  assert.deepEqual(times, [0, 3000, 13_000]);
});
