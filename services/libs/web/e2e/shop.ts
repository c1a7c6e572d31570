// A web shop, which sends parcels through the admin port of `throng dev`.

import { create, toBinary } from "@bufbuild/protobuf";
import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { ParcelSchema } from "../play/generated/sample_pb.js";
import type { Service } from "./cluster.js";

export function gift(names: string[], coins = 0): Uint8Array {
  const items = names.map((name) => ({ name, serial: randomBytes(8).readBigUInt64LE() }));
  return toBinary(ParcelSchema, create(ParcelSchema, { goods: { items, coins: BigInt(coins) } }));
}

/** Returns the parcel's id. */
export async function sendParcel(dev: Service, to: string, data: Uint8Array): Promise<string> {
  const body = JSON.stringify({ idempotency_key: randomUUID(), to, data: Buffer.from(data).toString("base64") });
  const response = await fetch(`${dev.admin}/api/parcels`, { method: "POST", headers: { "content-type": "application/json" }, body });
  const answer = await response.text();
  assert.equal(response.status, 200, answer);
  return String((JSON.parse(answer) as { parcel: number }).parcel);
}
