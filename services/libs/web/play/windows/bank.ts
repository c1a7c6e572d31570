// The bank window: the bag on one side, and the account's bank on the other.

import type { Bag } from "../generated/sample_pb.js";
import { BAG_ITEMS } from "../hud/bag.js";
import { write } from "../hud/dom.js";
import { toast } from "../hud/notices.js";
import type { Act, Action } from "../requests.js";
import { onSubmit } from "./fields.js";
import { Picker } from "./picker.js";

const BANK_ITEMS = 100;

export class Bank {
  readonly look: Action = { case: "bank", value: { kind: { case: "look", value: true } } };
  readonly #deposit = new Picker(BAG_ITEMS, "deposit-items", "deposit-coins");
  readonly #withdrawal = new Picker(BAG_ITEMS, "bank-items", "withdrawal-coins");

  constructor(private readonly act: Act) {
    onSubmit("deposit-form", () => this.#send("deposit", this.#deposit));
    onSubmit("withdrawal-form", () => this.#send("withdraw", this.#withdrawal));
  }

  setBag(bag: Bag): void {
    this.#deposit.offer(bag);
  }

  show(bank: Bag): void {
    this.#withdrawal.offer(bank);
    write("bank-count", `${bank.items.length} of ${BANK_ITEMS}`);
    write("bank-coins", String(bank.coins));
  }

  #send(order: "deposit" | "withdraw", picker: Picker): void {
    const { goods } = picker;
    if (goods.items.length === 0 && goods.coins === 0n) {
      toast(`Pick items or coins to ${order}`, "bad");
      return;
    }
    this.act({ case: "bank", value: { kind: { case: order, value: goods } } });
    picker.clear();
  }
}
