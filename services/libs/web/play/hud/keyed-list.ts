// Keeps an element's children in step with a list. A row stays the same element for as long as its key is
// listed, since a button that is replaced or moved loses its click and its focus.

export class KeyedList<T> {
  #rows = new Map<string, HTMLElement>();

  /** A key must hold all that `makeRow` shows. */
  constructor(
    private readonly parent: HTMLElement,
    private readonly keyOf: (entry: T) => string,
    private readonly makeRow: (entry: T) => HTMLElement,
  ) {}

  /** `update` sets what may change in a row that stays. */
  show(entries: readonly T[], update?: (row: HTMLElement, entry: T) => void): void {
    const rows = new Map<string, HTMLElement>();
    for (const entry of entries) {
      const key = this.keyOf(entry);
      const row = this.#rows.get(key) ?? this.makeRow(entry);
      update?.(row, entry);
      rows.set(key, row);
    }
    for (const [key, row] of this.#rows) if (!rows.has(key)) row.remove();
    this.#rows = rows;
    let next = this.parent.firstElementChild;
    for (const row of rows.values()) {
      if (row === next) next = row.nextElementSibling;
      else this.parent.insertBefore(row, next);
    }
  }
}
