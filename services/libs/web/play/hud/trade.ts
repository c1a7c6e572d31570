// The trade window. What it shows as the player's offer is always what the server was last sent, and a
// confirmation names the partner's offer that is on the screen.

import type { ThrongError } from "../../client/index.js";
import type { Actor } from "../cast.js";
import type { Bag, Item, Offered } from "../generated/sample_pb.js";
import type { Act } from "../targeting.js";
import { itemFace } from "./bag.js";
import { button, byId, find, make, show, write } from "./dom.js";
import { KeyedList } from "./keyed-list.js";

interface Deal {
  partner: Actor;
  items: Set<bigint>;
  coins: bigint;
  theirs: Offered | undefined;
  confirmed: boolean;
}

export class Trade {
  #bag: Pick<Bag, "items" | "coins"> = { items: [], coins: 0n };
  #deal: Deal | undefined;
  readonly #choices = new KeyedList<Item>(
    byId("my-offer"),
    ({ serial }) => String(serial),
    (item) => button("slot item", () => this.#toggle(item.serial), ...itemFace(item)),
  );
  readonly #coins = find("my-coins", HTMLInputElement);

  constructor(private readonly act: Act) {
    byId("confirm").onclick = () => this.#confirm();
    byId("withdraw").onclick = () => this.cancel();
    this.#coins.onchange = () => {
      if (!this.#deal) return;
      const typed = BigInt(Math.max(Math.floor(this.#coins.valueAsNumber) || 0, 0));
      this.#deal.coins = typed < this.#bag.coins ? typed : this.#bag.coins;
      this.#coins.value = String(this.#deal.coins);
      this.#offer(this.#deal);
    };
  }

  /** The entity that the player is trading with. */
  get partner(): number | undefined {
    return this.#deal?.partner.id;
  }

  setBag(bag: Bag): void {
    this.#bag = bag;
    this.#render();
  }

  /** Takes out of the offer what a parcel has taken out of the bag. */
  parcelSent(): void {
    const deal = this.#deal;
    // After a confirmation it may be the trade itself that has taken it, and an offer would begin another.
    if (!deal || deal.confirmed) return;
    const kept = this.#bag.items.map(({ serial }) => serial).filter((serial) => deal.items.has(serial));
    if (kept.length === deal.items.size && deal.coins <= this.#bag.coins) return;
    deal.items = new Set(kept);
    if (deal.coins > this.#bag.coins) deal.coins = this.#bag.coins;
    this.#coins.value = String(deal.coins);
    this.#offer(deal);
  }

  open(partner: Actor): void {
    if (this.partner === partner.id) return;
    this.#deal = { partner, items: new Set(), coins: 0n, theirs: undefined, confirmed: false };
    this.#coins.value = "0";
    this.#offer(this.#deal);
  }

  /** Returns false if the player is busy with another partner. */
  offered(partner: Actor, theirs: Offered): boolean {
    if (!this.#deal) this.open(partner);
    if (this.#deal?.partner.id !== partner.id) return false;
    Object.assign(this.#deal, { theirs, confirmed: false });
    this.#render();
    return true;
  }

  /** What was refused may have been an offer, so the trade cannot go on. */
  refused({ name }: ThrongError): void {
    if (name !== "OFFER_CHANGED") this.cancel();
    if (this.#deal) this.#deal.confirmed = false;
    this.#render();
  }

  cancel(): void {
    if (this.#deal) this.act({ case: "withdraw", value: {} });
    this.close();
  }

  /** For a trade that the server has ended. */
  close(): void {
    this.#deal = undefined;
    this.#render();
  }

  #toggle(serial: bigint): void {
    if (!this.#deal) return;
    if (!this.#deal.items.delete(serial)) this.#deal.items.add(serial);
    this.#offer(this.#deal);
  }

  #offer(deal: Deal): void {
    deal.confirmed = false;
    this.act({ case: "offer", value: { partner: deal.partner.id, items: [...deal.items], coins: deal.coins } });
    this.#render();
  }

  #confirm(): void {
    if (!this.#deal?.theirs) return;
    this.act({ case: "confirm", value: { offer: this.#deal.theirs.offer } });
    this.#deal.confirmed = true;
    this.#render();
  }

  #render(): void {
    const deal = this.#deal;
    show("trade", deal !== undefined);
    if (!deal) return;
    const { partner, theirs, confirmed } = deal;
    this.#choices.show(this.#bag.items, (choice, { serial }) => (choice.ariaPressed = String(deal.items.has(serial))));
    byId("their-offer").replaceChildren(
      ...(theirs?.items ?? []).map((item) => make("div", "slot item", ...itemFace(item))),
    );
    write("partner", partner.name);
    write("their-coins", String(theirs?.coins ?? 0));
    write(
      "trade-state",
      !theirs
        ? "Waiting for their offer"
        : confirmed
          ? "Waiting for them to confirm"
          : "A change voids both confirmations",
    );
    find("confirm", HTMLButtonElement).disabled = !theirs || confirmed;
  }
}
