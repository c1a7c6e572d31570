// Shows any command's answer: its scalars, and then its tables.

import type { Answer, GameData, Row, Scalar } from "./api.js";
import { make } from "./dom.js";
import { heading, keyed } from "./format.js";
import { type Column, Table } from "./table.js";

/** A table with more columns than this takes the whole width. */
const NARROW_COLUMNS = 6;

/** A game's data may be a list too, but it is no table. */
const DATA_KEYS = ["data", "then", "now"];

function isTable(key: string, value: Answer[string] | undefined): value is Row[] {
  return Array.isArray(value) && !DATA_KEYS.includes(key);
}

function plain(value: GameData): Scalar {
  return typeof value === "object" && value !== null ? JSON.stringify(value) : value;
}

function column(key: string): Column<Row> {
  const value = (row: Row): Scalar => plain(row[key] ?? null);
  return { title: heading(key), value, text: (row) => keyed(key, value(row)) };
}

interface Section {
  keys: string;
  card: HTMLElement;
  table: Table<Row>;
}

export class Result {
  private readonly scalars = make("dl");
  readonly element = make("div", { className: "result" }, this.scalars);
  private readonly sections = new Map<string, Section>();

  /** Tables that were shown before keep their order and scrolling. */
  show(answer: Answer): this {
    this.scalars.replaceChildren();
    for (const [name, value] of Object.entries(answer)) {
      if (isTable(name, value)) this.section(name, Object.keys(value[0] ?? {})).table.show(value, "Nothing so far.");
      else this.scalars.append(make("div", {}, make("dt", {}, heading(name)), make("dd", {}, keyed(name, plain(value)))));
    }
    for (const [name, { card }] of this.sections) card.hidden = !isTable(name, answer[name]);
    return this;
  }

  private section(name: string, keys: string[]): Section {
    const old = this.sections.get(name);
    if (old && (keys.length === 0 || old.keys === keys.join())) return old;
    const table = new Table<Row>(keys.map(column));
    const title = make("div", { className: "bar" }, make("h3", {}, heading(name)));
    const card = make("section", { className: "card", ariaLabel: heading(name) }, title, table.element);
    card.classList.toggle("wide", keys.length > NARROW_COLUMNS);
    if (old) old.card.replaceWith(card);
    else this.element.append(card);
    const section = { keys: keys.join(), card, table };
    this.sections.set(name, section);
    return section;
  }
}
