// How the console shows the copies of instanced zones.

import assert from "node:assert/strict";
import { test } from "node:test";
import { SERVICES, type Zone } from "../console/api.js";
import { groupCopies, zoneChoices } from "../console/copies.js";
import { judgeCluster } from "../console/health.js";

function zone(name: string, players: number, tickMs: number): Zone {
  return { name, replica: "zone-1", epoch: 1, players, entities: 10, awake_npcs: 1, tick_ms_mean: tickMs, tick_ms_max: 2 * tickMs };
}

const [MARSH, SECOND, FIRST, VAULT] = [zone("marsh", 7, 1), zone("crypt#02", 2, 3), zone("crypt#01", 3, 0.5), zone("vault#03", 0, 1)];
const ZONES = [MARSH, SECOND, FIRST, VAULT];

test("a template's copies share a row with their sums and their worst ticks", () => {
  assert.deepEqual(groupCopies(ZONES), [
    { name: "crypt", copies: [FIRST, SECOND], players: 5, entities: 20, awake_npcs: 2, tick_ms_mean: 3, tick_ms_max: 6 },
    MARSH,
    { name: "vault", copies: [VAULT], players: 0, entities: 10, awake_npcs: 1, tick_ms_mean: 1, tick_ms_max: 2 },
  ]);
});

test("a menu offers no copy but the current one", () => {
  const names = ZONES.map(({ name }) => name);
  assert.deepEqual(zoneChoices(names), ["marsh"]);
  assert.deepEqual(zoneChoices(names, "marsh"), ["marsh"]);
  assert.deepEqual(zoneChoices(names, "crypt#02"), ["crypt#02", "marsh"]);
});

test("the header counts copies apart from zones", () => {
  const replicas = SERVICES.map((service) => ({ id: service, service, host: "", uptime_seconds: 1, ready: true, figures: {} }));
  assert.deepEqual(judgeCluster({ tick_ms: 50, unanswered: 0, replicas, zones: ZONES }), { tone: "good", text: "3 replicas, 1 zone, 3 copies" });
});
