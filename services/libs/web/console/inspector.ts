// The chosen player: where it is, and why each entity is in its sphere of influence.

import type { Inspection, Seen } from "./api.js";
import { find, setText, swatch } from "./dom.js";
import { count, metres, number } from "./format.js";
import { reasonColour } from "./scene.js";
import { Table } from "./table.js";

export class Inspector {
  /** The latest that is known of the chosen player. */
  player?: Inspection;
  private readonly table = new Table<Seen>([
    { title: "Sees", value: (seen) => seen.name || `${seen.class} ${seen.entity}` },
    { title: "Metres", value: (seen) => seen.metres, text: (seen) => metres(seen.metres) },
    { title: "Lane", value: (seen) => seen.lane },
    { title: "Why", value: (seen) => seen.why, tone: ({ why }) => (why === "near" ? "" : why === "self" ? "warn" : "good") },
  ]);

  constructor() {
    find("#inspector").append(this.table.element);
  }

  open(name: string | undefined): void {
    find("#inspector").hidden = name === undefined;
    setText(find("#inspected bdi"), name ?? "");
    this.show(null, "Looking…");
  }

  show(player: Inspection | null, whenAbsent: string): void {
    this.player = player ?? undefined;
    for (const action of ["#teleport", "#kick"]) find(action, HTMLButtonElement).disabled = !player;
    // The unusual reasons are the interesting ones, and would be lost among the near.
    const rank = ({ why }: Seen): number => (why === "self" ? 0 : why === "near" ? 2 : 1);
    const sees = player?.sees.toSorted((a, b) => rank(a) - rank(b)) ?? [];
    this.table.show(sees, whenAbsent);
    const reasons = new Map<string, number>();
    for (const reason of sees.flatMap((seen) => seen.why.split(", "))) reasons.set(reason, (reasons.get(reason) ?? 0) + 1);
    find("#reasons").replaceChildren(...[...reasons].map(([reason, times]) => swatch(reasonColour(reason), `${number(times)} ${reason}`)));
    setText(find("#inspected-place"), player ? summary(player) : "");
  }
}

function summary({ zone, x, y, z, connected, count: seen, sees }: Inspection): string {
  const cut = seen > sees.length ? ` (${number(sees.length)} listed)` : "";
  const dropped = connected ? "" : " Its connection has dropped.";
  return `In ${zone} at ${[x, y, z].map(metres).join(", ")}. Sees ${count(seen, "entity", "entities")}${cut}.${dropped}`;
}
