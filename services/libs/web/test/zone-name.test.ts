// The names of instanced zones' copies.

import assert from "node:assert/strict";
import { test } from "node:test";
import { zoneTemplate } from "../client/index.js";

test("a copy's template is its name without the number, and any other zone is its own", () => {
  assert.deepEqual(["crypt#00ab00ab00ab00ab", "proving-ground", ""].map(zoneTemplate), ["crypt", "proving-ground", ""]);
});
