// Shows any command's answer: its scalars, and then its tables.

import type { Answer, Row } from "./api.js";
import { make } from "./dom.js";
import { heading, scalar } from "./format.js";
import { Table } from "./table.js";

/** A table with more columns than this takes the whole width. */
const NARROW_COLUMNS = 6;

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
      if (Array.isArray(value)) this.section(name, Object.keys(value[0] ?? {})).table.show(value, "Nothing so far.");
      else this.scalars.append(make("div", {}, make("dt", {}, heading(name)), make("dd", {}, scalar(value))));
    }
    for (const [name, { card }] of this.sections) card.hidden = !Array.isArray(answer[name]);
    return this;
  }

  private section(name: string, keys: string[]): Section {
    const old = this.sections.get(name);
    if (old && (keys.length === 0 || old.keys === keys.join())) return old;
    const table = new Table<Row>(keys.map((key) => ({ title: heading(key), value: (row) => row[key] ?? null })));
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
