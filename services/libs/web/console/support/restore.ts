// A character's restore points, and the review that comes before a restore. What is confirmed is always
// the list on the screen: the server refuses its code for any other.

import { type GameData, command, describe } from "../api.js";
import { ask, note } from "../dialog.js";
import { find, make } from "../dom.js";
import { count, moment } from "../format.js";
import { Table } from "../table.js";
import { type Changed, type Character, type History, type RestorePoint, asWord } from "./character.js";

interface Dealing {
  time: string;
  kind: "transfer" | "gave" | "took" | "sent parcel" | "took parcel";
  /** A record's id, or 0 for the world. */
  other: number;
  other_name: string;
  what: string;
}

interface Review extends Character {
  restore_point: string;
  /** Text if the data cannot be read, and `null` if the game does not show it. */
  then: GameData;
  now: GameData;
  confirmation: string;
  dealings: Dealing[];
}

const WARNING = "What it has given away since then comes back, and those who got it keep theirs. What it has taken since then is lost.";

export class Restore {
  private readonly panel = find("#review");
  private readonly points: Table<RestorePoint>;
  private history?: History;
  /** A new object for each review that is asked for, so that a late answer is not shown. */
  private chosen?: { time: string };

  constructor(private readonly onDone: (changed: Changed) => void) {
    this.points = new Table<RestorePoint>(
      [
        { title: "Restore point", value: (point) => point.time, text: (point) => moment(point.time) },
        { title: "Zone", value: (point) => point.zone },
        { title: "Action", value: () => "Review", press: (point) => void this.review(point.time) },
      ],
      (point) => point.time === this.chosen?.time,
    );
    find("#points").append(this.points.element);
  }

  show(history: History): void {
    this.history = history;
    this.choose(undefined, history.restore_points.length > 0 ? "Review a point to see what a restore would undo. That changes nothing." : "");
  }

  private choose(chosen: { time: string } | undefined, text: string): void {
    this.chosen = chosen;
    this.points.show(this.history?.restore_points ?? [], "It has no restore points yet.");
    this.panel.replaceChildren(make("p", { className: "empty" }, text));
  }

  private async review(time: string): Promise<void> {
    if (!this.history) return;
    const line = `character restore ${asWord(this.history)} ${time}`;
    const chosen = { time };
    this.choose(chosen, "Looking…");
    const review = await command<Review>(line).catch(describe);
    if (chosen !== this.chosen) return;
    if (typeof review === "string") {
      this.panel.replaceChildren(make("p", { className: "error", role: "alert" }, review));
      return;
    }
    const restore = make("button", { className: "danger", onclick: () => this.confirm(line, review) }, "Restore");
    this.panel.replaceChildren(
      make("div", { className: "bar" }, make("h3", {}, `Since ${moment(review.restore_point)}`), restore),
      make("p", { className: "warning" }, WARNING),
      dealingsCard(review.dealings),
      make("div", { className: "sides" }, dataCard("Then", review.then), dataCard("Now", review.now)),
    );
  }

  private confirm(line: string, { name, restore_point, confirmation, dealings }: Review): void {
    const effect = `It goes back to ${moment(restore_point)}, before ${count(dealings.length, "listed dealing")}.`;
    ask({
      title: "Restore",
      subject: name,
      verb: "Restore",
      danger: true,
      fields: [note(effect), make("p", { className: "warning" }, WARNING)],
      send: () => command<Changed>(`${line} --confirm ${confirmation}`),
      onDone: this.onDone,
    });
  }
}

function dealingsCard(dealings: Dealing[]): HTMLElement {
  const table = new Table<Dealing>([
    { title: "Time", value: (dealing) => dealing.time, text: (dealing) => moment(dealing.time) },
    { title: "Kind", value: (dealing) => dealing.kind, tone: ({ kind }) => (kind === "took" || kind === "took parcel" ? "" : "warn") },
    { title: "With", value: ({ other, other_name }) => other_name || (other === 0 ? "the world" : `record ${other}`) },
    { title: "What", value: (dealing) => dealing.what },
  ]);
  table.show(dealings, "It has given and taken nothing since then.");
  return make("section", { className: "card", ariaLabel: "Dealings" }, table.element);
}

function dataCard(title: string, data: GameData): HTMLElement {
  const shown = data ?? "The game does not show its data.";
  const text = typeof shown === "string" ? shown : JSON.stringify(shown, null, 2);
  return make("section", { className: "card", ariaLabel: title }, make("h3", {}, title), make("pre", {}, text));
}
