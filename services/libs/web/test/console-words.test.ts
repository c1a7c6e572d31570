// How the console writes numbers and refusals, and how it reads a search.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Refused } from "../console/api.js";
import { keyed } from "../console/format.js";
import { searchFor } from "../console/search.js";
import { explainRefusal } from "../console/sign-in.js";
import { idColumn } from "../console/table.js";

test("a number that names something is written as it can be typed, also under a key that is new", () => {
  for (const key of ["id", "other", "entity", "tick", "epoch", "version", "schema", "shard", "serial", "port", "cell_x", "players_hash", "unix_ms", "data"]) {
    assert.equal(keyed(key, 5030), "5030", key);
  }
  assert.equal(idColumn<number>("Epoch", (epoch) => epoch).text?.(1_234_567), "1234567");
});

test("a place keeps its centimetres, and an amount is grouped", () => {
  assert.deepEqual([keyed("x", -1234.56), keyed("y", -0), keyed("z", 300.5), keyed("metres", 746.62)], ["-1234.56", "0.00", "300.50", "746.62"]);
  for (const key of ["count", "sent_bytes", "total_ms", "p99", "awake_npcs"]) assert.equal(keyed(key, 5030.2), "5,030", key);
});

test("a search ignores case, stray spaces, the kind of apostrophe and the form of an accent", () => {
  for (const typed of ["", " zoë o'neil ", "ZOE\u0308", "O’Neil", "zoë  o"]) assert.ok(searchFor(typed)("Zoë O'Neil"), typed);
  assert.equal(searchFor("zoëo")("Zoë O'Neil"), false);
});

test("sign-in explains a refusal in a sentence, without its name or code", () => {
  const explain = (status: number, reason: string, name: string, sentToken = true): string =>
    explainRefusal(new Refused(status, reason, name, "00020001"), sentToken);
  assert.equal(explain(401, "the token's signature is wrong", "BAD_TOKEN"), "The token's signature is wrong.");
  assert.match(explain(401, "", "TOKEN_EXPIRED"), /^This token has expired/);
  assert.match(explain(403, "this needs the gm role", "NOT_ALLOWED"), /^This token is a player's/);
  assert.equal(explain(401, "this needs a game master's token", "BAD_TOKEN", false), "");
  assert.equal(explain(403, "this request comes from another site", "NOT_ALLOWED", false), "This request comes from another site.");
});
