// The tables of zones and replicas. A template's copies share a row, which opens a table of their own.

import { moveZone } from "./actions.js";
import { type Replica, SERVICES, type Status, type Zone, type ZoneNowhere } from "./api.js";
import { type Copies, groupCopies } from "./copies.js";
import { find, setText } from "./dom.js";
import { byteRate, count, duration, number } from "./format.js";
import { hasAnswered, judgeReplica } from "./health.js";
import type { Rates } from "./rates.js";
import { type Column, Table, idColumn } from "./table.js";

export class Cluster {
  private readonly nowhere = new Table<ZoneNowhere>([
    { title: "Zone", value: (zone) => zone.name },
    { title: "Why", value: (zone) => zone.why },
  ]);
  private readonly zones: Table<Zone | Copies>;
  private readonly copies: Table<Zone | Copies>;
  private readonly replicas: Table<Replica>;
  private status?: Status;
  /** The template whose copies are listed. */
  private template?: string;

  constructor(
    private readonly rates: Rates,
    showZone: (name: string) => void,
  ) {
    const tick = (title: string, value: (zone: Zone | Copies) => number): Column<Zone | Copies> => ({
      title,
      value,
      text: (zone) => `${value(zone).toFixed(2)} ms`,
      tone: (zone) => {
        const share = value(zone) / (this.status?.tick_ms ?? Infinity);
        return share > 1 ? "bad" : share > 0.5 ? "warn" : "";
      },
    });
    const columns: Column<Zone | Copies>[] = [
      {
        title: "Zone",
        value: (zone) => ("copies" in zone ? `${zone.name} (${count(zone.copies.length, "copy", "copies")})` : zone.name),
        press: (zone) => ("copies" in zone ? this.listCopies(zone.name) : showZone(zone.name)),
      },
      { title: "Replica", value: (zone) => ("copies" in zone ? replicasOf(zone) : zone.replica) },
      idColumn("Epoch", (zone) => ("copies" in zone ? null : zone.epoch)),
      { title: "Players", value: (zone) => zone.players },
      { title: "Entities", value: (zone) => zone.entities },
      { title: "Awake NPCs", value: (zone) => zone.awake_npcs },
      tick("Mean tick", (zone) => zone.tick_ms_mean),
      tick("Longest tick", (zone) => zone.tick_ms_max),
      {
        title: "Action",
        value: (zone) => ("copies" in zone ? "List" : "Move"),
        press: (zone) => ("copies" in zone ? this.listCopies(zone.name) : moveZone(zone, this.status?.replicas ?? [])),
      },
    ];
    this.zones = new Table(columns);
    this.copies = new Table(columns);
    this.replicas = new Table<Replica>([
      { title: "Service", value: (replica) => replica.service },
      { title: "Replica", value: (replica) => replica.id },
      { title: "Host", value: (replica) => replica.host },
      { title: "Address", value: (replica) => replica.address ?? "" },
      { title: "State", value: (replica) => judgeReplica(replica).text, tone: (replica) => judgeReplica(replica).tone },
      { title: "Up for", value: (replica) => replica.uptime_seconds, text: (replica) => (hasAnswered(replica) ? duration(replica.uptime_seconds) : "") },
      { title: "Load", value: (replica) => (hasAnswered(replica) ? this.load(replica) : "") },
      { title: "Problems", value: (replica) => replica.problems ?? "", tone: (replica) => judgeReplica(replica).tone },
    ]);
    find("#nowhere").append(this.nowhere.element);
    find("#zones").append(this.zones.element);
    find("#copies").append(this.copies.element);
    find("#copies-close").onclick = () => this.listCopies(undefined);
    find("#replicas").append(this.replicas.element);
  }

  update(status: Status): void {
    this.status = status;
    const rank = (replica: Replica): number => SERVICES.indexOf(replica.service);
    const nowhere = status.zones_nowhere ?? [];
    find("#nowhere").hidden = nowhere.length === 0;
    this.nowhere.show(nowhere.toSorted((a, b) => a.name.localeCompare(b.name)), "");
    const rows = groupCopies(status.zones);
    this.zones.show(rows, "No zone is running.");
    this.copies.show(rows.flatMap((row) => ("copies" in row && row.name === this.template ? row.copies : [])), "None is running.");
    this.replicas.show(status.replicas.toSorted((a, b) => rank(a) - rank(b) || a.id.localeCompare(b.id)), "No replica has answered.");
  }

  private listCopies(template: string | undefined): void {
    this.template = template;
    find("#copies").hidden = template === undefined;
    setText(find("#copies h2"), `Copies of ${template ?? ""}`);
    if (this.status) this.update(this.status);
  }

  private load(replica: Replica): string {
    const figure = (name: string): number => replica.figures[name] ?? 0;
    const rate = (counter: string, words: (perSecond: number) => string): string[] => {
      const perSecond = this.rates.of(replica, counter);
      return perSecond === undefined ? [] : [words(perSecond)];
    };
    const each = (things: string) => (perSecond: number) => `${number(Math.round(perSecond))} ${things}/s`;
    const bytes = (to: string) => (perSecond: number) => `${byteRate(perSecond)} to ${to}`;
    const parts = {
      gateway: [count(figure("connections"), "connection"), rate("sent_bytes", bytes("players")), rate("received_messages", each("messages"))],
      zone: [count(figure("zones"), "zone"), rate("link_bytes", bytes("gateways"))],
      persistence: [`${number(figure("queue_depth"))} queued`, rate("saved_records", each("records")), rate("transactions", each("transactions"))],
    };
    return parts[replica.service].flat().join(" · ");
  }
}

function replicasOf({ copies }: Copies): string {
  const replicas = [...new Set(copies.map((copy) => copy.replica))];
  return replicas.length > 1 ? count(replicas.length, "replica") : replicas.join();
}
