// A sortable table. It is updated in place, so that focus, clicks and scrolling survive new rows.

import type { Scalar } from "./api.js";
import { make, setText } from "./dom.js";
import { number, scalar } from "./format.js";

export interface Column<T> {
  title: string;
  /** What is sorted by and, without `text`, shown. */
  value(row: T): Scalar;
  text?(row: T): string;
  tone?(row: T): "good" | "warn" | "bad" | "";
  /** Makes each cell a button. */
  press?(row: T): void;
}

/** For a number that names something, such as an epoch or a version, and so is not written as an amount. */
export function idColumn<T>(title: string, value: (row: T) => number | string | null): Column<T> {
  return { title, value, text: (row) => String(value(row) ?? "") };
}

const PAGE_ROWS = 200;
const collator = new Intl.Collator("en", { numeric: true });

function compare(a: Scalar, b: Scalar): number {
  return typeof a === "number" && typeof b === "number" ? a - b : collator.compare(scalar(a), scalar(b));
}

export class Table<T> {
  readonly element: HTMLElement;
  private readonly heads: HTMLElement[];
  private readonly body = make("tbody");
  private readonly table: HTMLElement;
  private readonly note = make("p", { className: "empty" });
  private readonly more = make("button");
  private rows: T[] = [];
  private shown: T[] = [];
  private limit = PAGE_ROWS;
  private order?: { column: Column<T>; sign: number };

  constructor(
    private readonly columns: Column<T>[],
    private readonly isChosen?: (row: T) => boolean,
  ) {
    this.heads = columns.map((column) => make("th", {}, make("button", { onclick: () => this.sortBy(column) }, column.title)));
    this.table = make("table", { hidden: true }, make("thead", {}, make("tr", {}, ...this.heads)), this.body);
    this.element = make("div", { className: "table" }, this.table, this.note);
    this.more.onclick = () => {
      this.limit += 5 * PAGE_ROWS;
      this.render();
    };
  }

  show(rows: T[], whenEmpty: string): void {
    this.rows = rows;
    if (rows.length === 0) setText(this.note, whenEmpty);
    this.render();
  }

  private isNumeric(column: Column<T>): boolean {
    return this.rows.some((row) => typeof column.value(row) === "number");
  }

  private sortBy(column: Column<T>): void {
    const firstSign = this.isNumeric(column) ? -1 : 1;
    this.order = { column, sign: this.order?.column === column ? -this.order.sign : firstSign };
    const direction = this.order.sign > 0 ? "ascending" : "descending";
    this.heads.forEach((head, index) => (head.ariaSort = this.columns[index] === column ? direction : null));
    this.render();
  }

  private render(): void {
    const { order, rows } = this;
    const sorted = order ? rows.toSorted((a, b) => order.sign * compare(order.column.value(a), order.column.value(b))) : rows;
    this.shown = sorted.slice(0, this.limit);
    this.table.hidden = rows.length === 0;
    while (this.body.rows.length > this.shown.length) this.body.deleteRow(-1);
    const alignments = this.columns.map((column) => (this.isNumeric(column) ? "number" : ""));
    this.heads.forEach((head, index) => (head.className = alignments[index] ?? ""));
    this.shown.forEach((row, index) => {
      const line = this.body.rows[index] ?? this.addLine(index);
      line.classList.toggle("chosen", this.isChosen?.(row) ?? false);
      this.columns.forEach((column, place) => {
        const cell = line.cells[place];
        if (!cell) return;
        cell.className = `${alignments[place] ?? ""} ${column.tone?.(row) ?? ""}`;
        setText(cell.firstElementChild ?? cell, column.text?.(row) ?? scalar(column.value(row)));
      });
    });
    if (rows.length > this.limit) {
      setText(this.more, `Show more of ${number(rows.length)}`);
      if (!this.note.contains(this.more)) this.note.replaceChildren(this.more);
    } else if (rows.length > 0) {
      this.note.replaceChildren();
    }
  }

  private addLine(index: number): HTMLTableRowElement {
    const line = this.body.insertRow();
    for (const column of this.columns) {
      const cell = line.insertCell();
      const onclick = (): void => {
        const row = this.shown[index];
        if (row !== undefined) column.press?.(row);
      };
      if (column.press) cell.append(make("button", { onclick }));
    }
    return line;
  }
}
