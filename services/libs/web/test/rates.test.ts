// The console's rates, from readings of replicas' counters.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Replica } from "../console/api.js";
import { Rates } from "../console/rates.js";

test("a rate leaves out a replica that is new or has restarted, and spans a missed answer", () => {
  const replica = (id: string, uptime_seconds: number, frames: number): Replica => {
    return { id, service: "gateway", host: "", ready: true, uptime_seconds, figures: { frames } };
  };
  const rates = new Rates();
  const readings = [
    [replica("a", 50, 9000)],
    [replica("a", 51, 9100), replica("b", 70, 5000)],
    [replica("a", 0, 10)],
    [replica("a", 1, 30), replica("b", 72, 5400)],
  ];
  const totals = readings.map((replicas, second) => {
    rates.update(replicas, 1000 * second);
    return rates.total("frames");
  });
  assert.deepEqual(totals, [undefined, 100, undefined, 220]);
});
