// The market window's form that puts an item up for sale.

import type { Bag } from "../generated/sample_pb.js";
import { find } from "../hud/dom.js";
import { toast } from "../hud/notices.js";
import type { Act } from "../requests.js";
import { onSubmit, wholeNumber } from "./fields.js";
import { Picker } from "./picker.js";

const LONGEST_SECONDS = 172_800;

export class Sale {
  readonly #picker = new Picker(1, "sale-items");

  constructor(act: Act, showMarket: (name: string) => void) {
    const price = find("sale-price", HTMLInputElement);
    const minBid = find("sale-min-bid", HTMLInputElement);
    const length = find("sale-length", HTMLInputElement);
    const unitSeconds = find("sale-unit", HTMLSelectElement);
    const setBounds = (): void => {
      minBid.max = price.value;
      length.max = String(LONGEST_SECONDS / Number(unitSeconds.value));
    };
    price.oninput = unitSeconds.onchange = setBounds;
    setBounds();
    onSubmit("sale-form", () => {
      const [item] = this.#picker.items;
      if (!item) {
        toast("Pick an item to sell", "bad");
        return;
      }
      const sell = {
        item: item.serial,
        price: wholeNumber(price),
        minBid: wholeNumber(minBid) || wholeNumber(price),
        seconds: length.valueAsNumber * Number(unitSeconds.value),
      };
      act({ case: "market", value: { kind: { case: "sell", value: sell } } });
      this.#picker.clear();
      showMarket(item.name);
    });
  }

  setBag(bag: Bag): void {
    this.#picker.offer(bag);
  }
}
