// When the console asks who is playing, and when it marks its list as stale.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Player, Zone } from "../console/api.js";
import { Roster } from "../console/roster.js";

function zone(name: string, changes: Partial<Zone> = {}): Zone {
  return { name, replica: "", epoch: 1, players: 1, dropped: 0, players_hash: 7, entities: 1, awake_npcs: 0, tick_ms_mean: 0, tick_ms_max: 0, ...changes };
}

function player(name: string, zone: string, connected = true): Player {
  return { name, zone, connected, entity: 1, x: 0, y: 0, z: 0, game_master: false };
}

const [HARBOUR, MARSH] = [zone("harbour"), zone("marsh")];
const [ADA, BO] = [player("Ada", "harbour"), player("Bo", "marsh")];

function asks(roster: Roster, zones: Zone[], nowMs: number): boolean {
  roster.notice({ zones }, nowMs);
  return roster.shouldAsk(nowMs);
}

function answer(roster: Roster, players: Player[], unanswered = 0): void {
  roster.receive({ count: players.length, unanswered, players });
}

/** It has listed Ada and Bo at time 0. */
function listed(zones = [HARBOUR, MARSH]): Roster {
  const roster = new Roster();
  assert.ok(asks(roster, zones, 0));
  answer(roster, [ADA, BO]);
  return roster;
}

function rows(roster: Roster): string[] {
  return roster.players.map(({ name, zone, isUnheard }) => `${name} ${zone}${isUnheard ? "?" : ""}`);
}

test("a list is current, and is not asked for again, while nothing changes", () => {
  const roster = listed();
  assert.equal(asks(roster, [MARSH, HARBOUR], 600_000), false);
  assert.equal(roster.whyStale(600_000), "");
});

test("a swap, a drop, a zone's restart and a new zone are each a reason to ask", () => {
  for (const changes of [{ players_hash: 8 }, { dropped: 1 }, { epoch: 2 }, { name: "crypt#1" }]) {
    assert.ok(asks(listed(), [HARBOUR, { ...MARSH, ...changes }], 2000), JSON.stringify(changes));
  }
});

test("however busy the cluster is, it asks once in 2 s, and the list is not marked", () => {
  const roster = listed();
  const askedAtMs: number[] = [];
  for (let nowMs = 250; nowMs <= 8000; nowMs += 250) {
    const isAsking = asks(roster, [HARBOUR, zone("marsh", { players_hash: nowMs })], nowMs);
    assert.equal(roster.whyStale(nowMs), "");
    if (!isAsking) continue;
    askedAtMs.push(nowMs);
    answer(roster, [ADA, BO]);
  }
  assert.deepEqual(askedAtMs, [2000, 4000, 6000, 8000]);
});

test("a drop that only the list saw is asked about again", () => {
  const roster = new Roster();
  assert.ok(asks(roster, [HARBOUR], 0));
  answer(roster, [player("Ada", "harbour", false)]);
  assert.ok(asks(roster, [HARBOUR], 2000));
});

test("a list that was cut short is not asked for again because it has too few rows", () => {
  const [roster, full] = [new Roster(), zone("harbour", { players: 6000 })];
  assert.ok(asks(roster, [full], 0));
  roster.receive({ count: 6000, unanswered: 0, players: [ADA] });
  assert.equal(asks(roster, [full], 30_000), false);
  assert.deepEqual([roster.count, roster.isCutShort], [6000, true]);
});

test("players of release 0.1, which gives no hash, are listed every 5 s", () => {
  for (const players_hash of [0, undefined]) {
    const zones = [HARBOUR, zone("marsh", { players_hash })];
    const roster = listed(zones);
    assert.deepEqual([asks(roster, zones, 4000), asks(roster, zones, 5000)], [false, true]);
  }
});

test("a list is marked while its successor is overdue or has failed, and keeps its rows", () => {
  const roster = listed();
  const zones = [HARBOUR, zone("marsh", { players_hash: 8 })];
  assert.ok(asks(roster, zones, 10_000));
  assert.equal(roster.whyStale(10_000), "");
  assert.equal(asks(roster, zones, 15_000), false);
  assert.match(roster.whyStale(15_000), /not come yet/);
  roster.fail("no zone answered");
  assert.equal(roster.whyStale(15_000), "no zone answered");
  assert.deepEqual(rows(roster), ["Ada harbour", "Bo marsh"]);
  assert.ok(asks(roster, zones, 16_000));
  answer(roster, [ADA, BO]);
  assert.equal(roster.whyStale(16_000), "");
});

test("after the gateway was lost, the list is read again though no hash has changed", () => {
  const roster = listed();
  roster.doubt("the server does not answer");
  assert.equal(roster.whyStale(3000), "the server does not answer");
  assert.ok(asks(roster, [HARBOUR, MARSH], 3000));
});

test("the players of a zone that does not answer stay listed as unheard, until they turn up or it answers", () => {
  const roster = listed();
  assert.ok(asks(roster, [HARBOUR], 2000));
  assert.deepEqual(rows(roster), ["Ada harbour", "Bo marsh?"]);
  answer(roster, [ADA], 1);
  assert.deepEqual(rows(roster), ["Ada harbour", "Bo marsh?"]);
  assert.match(roster.whyStale(2000), /does not answer/);

  roster.notice({ zones: [HARBOUR], zones_nowhere: [{ name: "marsh", why: "" }] }, 7000);
  answer(roster, [ADA]);
  assert.deepEqual(rows(roster), ["Ada harbour", "Bo marsh?"]);
  assert.match(roster.whyStale(7000), /does not answer/);
  answer(roster, [player("Bo", "harbour")], 1);
  assert.deepEqual(rows(roster), ["Bo harbour"]);

  roster.notice({ zones: [HARBOUR, MARSH] }, 9000);
  answer(roster, [ADA]);
  assert.deepEqual([rows(roster), roster.whyStale(9000)], [["Ada harbour"], ""]);
});
