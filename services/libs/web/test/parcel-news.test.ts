// What the playable page says of parcels.

import { type MessageInitShape, create } from "@bufbuild/protobuf";
import assert from "node:assert/strict";
import { test } from "node:test";
import { Cause, type ParcelSchema, SettledSchema, Settled_Kind } from "../play/generated/sample_pb.js";
import { type News, parcelNews } from "../play/parcel-news.js";
import { timeLeft } from "../play/words.js";

const { SENT, RECEIVED, RETURNED } = Settled_Kind;
const goods = { items: [{ name: "Rope" }, { name: "Sword" }, { name: "Rope" }], coins: 1200n };

function news(kind: Settled_Kind, parcel: MessageInitShape<typeof ParcelSchema>, durable = true): News {
  return parcelNews(create(SettledSchema, { kind, durable, parcel }));
}

test("a parcel is told as sent, as not saved, or as turned down", () => {
  const deposit = { goods, kind: { case: "deposit", value: true } } as const;
  assert.deepEqual(news(SENT, deposit), { text: "Your deposit is sent: Rope × 2, Sword, 1,200 coins", tone: "good" });
  assert.deepEqual(news(SENT, deposit, false), { text: "Your deposit could not be saved, and did not happen", tone: "bad" });
  assert.deepEqual(news(RETURNED, deposit), { text: "The bank is full. You get back: Rope × 2, Sword, 1,200 coins", tone: "bad" });
  assert.deepEqual(news(RETURNED, { kind: { case: "withdraw", value: {} } }), { text: "The bank does not hold that", tone: "bad" });
});

test("what comes is told with its cause, and a shop's parcel has none", () => {
  const coin = { coins: 1n };
  assert.equal(news(RECEIVED, { goods: coin, kind: { case: "cause", value: Cause.OUTBID } }).text, "Your bid is beaten: 1 coin");
  assert.equal(news(RECEIVED, { goods: coin }).text, "A gift has come: 1 coin");
  assert.deepEqual(news(RECEIVED, { kind: { case: "join", value: "rats" } }), { text: "You have joined the guild", name: "rats", tone: "good" });
});

test("the time that is left is in its largest handy unit, and never negative", () => {
  const seconds = [-5, 90, 3600, 86_400, 30 * 86_400 - 1];
  assert.deepEqual(seconds.map((left) => timeLeft(BigInt(1e12 + 1000 * left), 1e12)), ["0 s", "90 s", "60 min", "24 h", "30 d"]);
});
