// The player's items and coins, and dropping an item.

import type { Bag, Item } from "../generated/sample_pb.js";
import type { Act } from "../requests.js";
import { button, byId, find, icon, make, write } from "./dom.js";
import { KeyedList } from "./keyed-list.js";

export const BAG_ITEMS = 16;

export function itemFace({ name }: Item): Node[] {
  return [icon(name), make("span", "", name)];
}

/** A button for each item, in the element with this id. */
export function itemList(id: string, click: (item: Item) => void): KeyedList<Item> {
  return new KeyedList<Item>(
    byId(id),
    ({ serial }) => String(serial),
    (item) => button("slot item", () => click(item), ...itemFace(item)),
  );
}

export class BagPanel {
  #items: Item[] = [];
  #picked: bigint | undefined;
  readonly #list = itemList("items", ({ serial }) => this.#pick(serial === this.#picked ? undefined : serial));
  readonly #drop = find("drop", HTMLButtonElement);

  constructor(act: Act) {
    this.#drop.onclick = () => {
      if (this.#picked !== undefined) act({ case: "drop", value: this.#picked });
      this.#pick(undefined);
    };
  }

  get isFull(): boolean {
    return this.#items.length >= BAG_ITEMS;
  }

  show({ items, coins }: Bag): void {
    this.#items = items;
    this.#pick(items.find(({ serial }) => serial === this.#picked)?.serial);
    write("bag-count", `${items.length} of ${BAG_ITEMS}`);
    write("coins", String(coins));
  }

  #pick(picked: bigint | undefined): void {
    this.#picked = picked;
    this.#drop.disabled = picked === undefined;
    this.#list.show(this.#items, (slot, { serial }) => (slot.ariaPressed = String(serial === picked)));
  }
}
