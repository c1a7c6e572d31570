// A choice among the items of a bag or a bank, and of some of its coins. It never names what is no longer there.

import type { Bag, Goods, Item } from "../generated/sample_pb.js";
import { itemList } from "../hud/bag.js";
import { find } from "../hud/dom.js";
import type { KeyedList } from "../hud/keyed-list.js";
import { toast } from "../hud/notices.js";
import { wholeNumber } from "./fields.js";

export class Picker {
  #items: Item[] = [];
  readonly #picked = new Set<bigint>();
  readonly #list: KeyedList<Item>;
  readonly #coins: HTMLInputElement | undefined;

  /** `slots` and `coins` are elements' ids. */
  constructor(
    private readonly maxItems: number,
    slots: string,
    coins?: string,
  ) {
    this.#coins = coins === undefined ? undefined : find(coins, HTMLInputElement);
    this.#list = itemList(slots, ({ serial }) => this.#toggle(serial));
  }

  get items(): Item[] {
    return this.#items.filter(({ serial }) => this.#picked.has(serial));
  }

  get goods(): Pick<Goods, "items" | "coins"> {
    return { items: [...this.#picked], coins: this.#coins ? wholeNumber(this.#coins) : 0n };
  }

  offer({ items, coins }: Bag): void {
    this.#items = items;
    for (const picked of this.#picked) if (!items.some(({ serial }) => serial === picked)) this.#picked.delete(picked);
    if (this.#coins) this.#coins.max = String(coins);
    this.#render();
  }

  clear(): void {
    this.#picked.clear();
    if (this.#coins) this.#coins.value = "";
    this.#render();
  }

  #toggle(serial: bigint): void {
    if (!this.#picked.delete(serial)) {
      if (this.maxItems === 1) this.#picked.clear();
      if (this.#picked.size < this.maxItems) this.#picked.add(serial);
      else toast(`Pick ${this.maxItems} items at most`, "bad");
    }
    this.#render();
  }

  #render(): void {
    this.#list.show(this.#items, (slot, { serial }) => (slot.ariaPressed = String(this.#picked.has(serial))));
  }
}
