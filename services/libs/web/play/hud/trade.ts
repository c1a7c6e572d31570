// The trade window. It shows the deal after every change, and its coin field never holds another sum than the deal.

import type { Item } from "../generated/sample_pb.js";
import type { Act } from "../requests.js";
import { type Deal, Trade, mayConfirm } from "../trade.js";
import { itemFace, itemList } from "./bag.js";
import { byId, find, make, show, write } from "./dom.js";

export class TradeWindow {
  readonly trade: Trade;
  readonly #choices = itemList("my-offer", ({ serial }) => this.trade.toggle(serial));
  readonly #coins = find("my-coins", HTMLInputElement);

  constructor(act: Act) {
    this.trade = new Trade(act, () => this.#render());
    byId("confirm").onclick = () => this.trade.confirm();
    byId("withdraw").onclick = () => this.trade.cancel();
    this.#coins.oninput = () => {
      const typed = this.#typedCoins();
      if (typed !== undefined) this.trade.setCoins(typed);
      this.#render();
    };
    // The game's own keys are off while a field has the focus.
    this.#coins.onkeydown = ({ code }) => {
      if (code === "Escape") this.trade.cancel();
      if (code === "Escape" || code === "Enter") this.#coins.blur();
    };
  }

  #typedCoins(): bigint | undefined {
    return /^\d*$/.test(this.#coins.value) ? BigInt(this.#coins.value) : undefined;
  }

  #render(): void {
    const { deal, bag } = this.trade;
    show("trade", deal !== undefined);
    if (!deal) return;
    const { partner, items, coins, theirs } = deal;
    this.#choices.show(bag.items, (choice, { serial }) => (choice.ariaPressed = String(items.has(serial))));
    if (this.#typedCoins() !== coins) this.#coins.value = coins === 0n ? "" : String(coins);
    const slot = (item: Item): HTMLElement => make("div", "slot item", ...itemFace(item));
    byId("their-offer").replaceChildren(...(theirs?.items ?? []).map(slot));
    write("partner", partner.name);
    write("their-coins", String(theirs?.coins ?? 0));
    write("trade-state", stateOf(deal));
    find("confirm", HTMLButtonElement).disabled = !mayConfirm(deal);
  }
}

function stateOf({ theirs, confirmation }: Readonly<Deal>): string {
  if (!theirs) return "Waiting for their offer";
  return confirmation ? "Waiting for them to confirm" : "A change voids both confirmations";
}
