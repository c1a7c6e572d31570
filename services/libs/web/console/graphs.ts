// The cluster's four live graphs.

import { zoneTemplate } from "../client/zone-name.js";
import type { Status } from "./api.js";
import { find } from "./dom.js";
import { byteRate, count, milliseconds, number } from "./format.js";
import { Graph } from "./graph.js";
import type { Rates } from "./rates.js";

export class Graphs {
  private readonly players = new Graph({ title: "Players", format: number, lines: [{ name: "in zones", colour: "#5cc8ff" }] });
  private readonly ticks = new Graph({
    title: "Tick time",
    format: milliseconds,
    lines: [
      { name: "mean", colour: "#4ade9b" },
      { name: "max", colour: "#ffd166" },
    ],
  });
  private readonly traffic = new Graph({
    title: "Traffic",
    format: byteRate,
    lines: [
      { name: "to players", colour: "#b69cff" },
      { name: "from zones", colour: "#5cc8ff" },
    ],
  });
  private readonly saves = new Graph({ title: "Save lag", format: milliseconds, lines: [{ name: "mean", colour: "#ff9f6b" }] });

  constructor() {
    find("#graphs").append(...[this.players, this.ticks, this.traffic, this.saves].map((graph) => graph.element));
  }

  add({ zones, replicas, tick_ms }: Status, rates: Rates, atMs: number): void {
    const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
    const figures = (name: string): number[] => replicas.map((replica) => replica.figures[name] ?? 0);
    const entities = count(sum(zones.map((zone) => zone.entities)), "entity", "entities");
    this.players.add(atMs, [sum(zones.map((zone) => zone.players))], `${count(sum(figures("connections")), "connection")}, ${entities}`);

    const busiest = zones.toSorted((a, b) => b.tick_ms_mean - a.tick_ms_mean)[0];
    const longest = busiest && Math.max(...zones.map((zone) => zone.tick_ms_max));
    this.ticks.add(atMs, [busiest?.tick_ms_mean, longest], busiest ? `busiest: ${zoneTemplate(busiest.name)}` : "no zone runs", tick_ms);

    const frames = rates.total("frames");
    const frameNote = frames === undefined ? "" : `${number(Math.round(frames))} frames/s`;
    this.traffic.add(atMs, [rates.total("sent_bytes"), rates.total("link_bytes")], frameNote);

    const [lagSeconds, saves] = [rates.total("save_lag_seconds_sum"), rates.total("save_lag_count")];
    const lagMs = lagSeconds !== undefined && saves ? (1000 * lagSeconds) / saves : undefined;
    const records = Math.round(rates.total("saved_records") ?? 0);
    // Every replica reports the same queue.
    this.saves.add(atMs, [lagMs], `${count(records, "record")}/s, ${number(Math.max(0, ...figures("queue_depth")))} queued`);
  }
}
