// Tells the world file's zones from the copies of instanced ones, of which there may be hundreds.

import { zoneTemplate } from "../client/zone-name.js";
import type { Zone } from "./api.js";

/** All copies of one template: their sums, and the worst of their tick times. */
export interface Copies extends Omit<Zone, "replica" | "epoch" | "dropped" | "players_hash"> {
  copies: Zone[];
}

export function isCopy(name: string): boolean {
  return zoneTemplate(name) !== name;
}

/** For a menu: the zones that are no copies, and the `current` one whatever it is. */
export function zoneChoices(names: string[], current?: string): string[] {
  const choices = new Set(names.filter((name) => !isCopy(name)));
  if (current !== undefined) choices.add(current);
  return [...choices].sort();
}

/** Sorted by name, with one entry in the place of each template's copies. */
export function groupCopies(zones: Zone[]): (Zone | Copies)[] {
  const sorted = zones.toSorted((a, b) => a.name.localeCompare(b.name));
  const groups = new Map<string, Copies>();
  for (const zone of sorted.filter(({ name }) => isCopy(name))) {
    const name = zoneTemplate(zone.name);
    const group = groups.get(name) ?? { name, copies: [], players: 0, entities: 0, awake_npcs: 0, tick_ms_mean: 0, tick_ms_max: 0 };
    groups.set(name, group);
    group.copies.push(zone);
    for (const figure of ["players", "entities", "awake_npcs"] as const) group[figure] += zone[figure];
    for (const figure of ["tick_ms_mean", "tick_ms_max"] as const) group[figure] = Math.max(group[figure], zone[figure]);
  }
  return [...sorted.filter(({ name }) => !isCopy(name)), ...groups.values()].sort((a, b) => a.name.localeCompare(b.name));
}
