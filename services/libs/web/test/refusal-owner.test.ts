// Which refusals end the playable page's trade.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Request, mayConcernTrade } from "../play/requests.js";

test("a refusal is the trade's by its number, or without one unless only something else can get it", () => {
  assert.equal(mayConcernTrade({ request: Request.TRADE, name: "UNAVAILABLE" }), true);
  assert.equal(mayConcernTrade({ request: Request.OTHER, name: "NOT_HELD" }), false);
  assert.equal(mayConcernTrade({ request: Request.NONE, name: "NOT_HELD" }), true);
  assert.equal(mayConcernTrade({ request: Request.NONE, name: "NO_SUCH_PLAYER" }), false);
  assert.equal(mayConcernTrade({ request: Request.NONE, name: "UNAVAILABLE" }), false);
});
