// The panels for the player and its target.

import type { Vector } from "../../client/index.js";
import { type Actor, metres, remainsOf } from "../cast.js";
import { EntityKind } from "../generated/sample_pb.js";
import { SUITS } from "../targeting.js";
import { byId, show, write } from "./dom.js";

export function coordinates({ x, y, z }: Vector): string {
  return [x, y, z].map((value) => (Math.round(value * 10) / 10 + 0).toFixed(1)).join(", ");
}

export function showCondition(panel: "own" | "target", { health, maxHealth, buffs }: Actor): void {
  show(`${panel}-bar`, maxHealth > 0);
  write(`${panel}-health`, `${health} / ${maxHealth}`);
  write(`${panel}-notes`, buffs.join(" · "));
  byId(`${panel}-fill`).style.width = `${(100 * health) / (maxHealth || 1)}%`;
}

export function showTarget(target: Actor | undefined, from: Vector): void {
  show("target", target !== undefined);
  if (!target) return;
  const { name, id, kind, motion } = target;
  write("target-who", name || `Entity ${id}`);
  write("target-remains", name ? remainsOf(target) : "");
  write("target-distance", `${metres(motion.position, from).toFixed(0)} m`);
  write("target-place", coordinates(motion.position));
  showCondition("target", target);
  for (const errand of ["attack", "loot", "trade"] as const) show(`target-${errand}`, SUITS[errand](target));
  show("target-invite", kind === EntityKind.PLAYER);
}
