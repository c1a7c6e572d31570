// Goods and times in words.

import type { Bag } from "./generated/sample_pb.js";

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
] as const;

export function describeCoins(coins: bigint): string {
  return `${coins.toLocaleString("en")} ${coins === 1n ? "coin" : "coins"}`;
}

/** Such as "Sword, Rope × 2, 30 coins". It is empty for nothing. */
export function describeGoods(goods: Pick<Bag, "items" | "coins"> | undefined): string {
  const counts = new Map<string, number>();
  for (const { name } of goods?.items ?? []) counts.set(name, (counts.get(name) ?? 0) + 1);
  const parts = [...counts].map(([name, count]) => (count > 1 ? `${name} × ${count}` : name));
  if (goods?.coins) parts.push(describeCoins(goods.coins));
  return parts.join(", ");
}

export function timeLeft(untilUnixMs: bigint, nowUnixMs = Date.now()): string {
  const leftMs = Math.max(Number(untilUnixMs) - nowUnixMs, 0);
  const [unit, unitMs] = UNITS.find(([, ms]) => leftMs >= 2 * ms) ?? ["s", 1000];
  return `${Math.round(leftMs / unitMs)} ${unit}`;
}
