// The player's side of a trade. Whatever messages cross, a confirmation holds only for the two offers that
// `deal` has shown, and neither side is left with a deal that the other does not have.

import type { Bag, Offered } from "./generated/sample_pb.js";
import type { Act } from "./requests.js";

/** A changed offer cannot be confirmed for this long, so that it does not catch a click meant for the last one. */
const READING_MS = 600;
const WITHDRAW_AGAIN_MS = 500;

export interface Partner {
  readonly id: number;
  readonly name: string;
}

export interface Deal {
  readonly partner: Partner;
  readonly items: Set<bigint>;
  coins: bigint;
  theirs: Offered | undefined;
  /** When `theirs` may be confirmed. The first frame that shows it sets this. */
  readMs: number | undefined;
  isRead: boolean;
  /** The player's consent to both offers as they are. Each click makes another. */
  confirmation: { readonly offer: bigint } | undefined;
  /** Whether the server may have carried it out. */
  wasConfirmed: boolean;
}

export function mayConfirm({ isRead, confirmation }: Readonly<Deal>): boolean {
  return isRead && !confirmation;
}

export class Trade {
  #bag: Pick<Bag, "items" | "coins"> = { items: [], coins: 0n };
  #deal: Deal | undefined;
  #owesWithdrawal = false;
  #withdrawAgainMs = -Infinity;

  constructor(
    private readonly act: Act,
    private readonly changed: () => void,
  ) {}

  get deal(): Readonly<Deal> | undefined {
    return this.#deal;
  }

  get bag(): Pick<Bag, "items" | "coins"> {
    return this.#bag;
  }

  setBag(bag: Pick<Bag, "items" | "coins">): void {
    this.#bag = bag;
    this.changed();
  }

  /** Call it after each frame's events. */
  frame(nowMs: number): void {
    const deal = this.#deal;
    if (deal) {
      this.#keepWithinBag(deal);
      this.#read(deal, nowMs);
    } else if (this.#owesWithdrawal && nowMs >= this.#withdrawAgainMs) {
      this.#withdrawAgainMs = nowMs + WITHDRAW_AGAIN_MS;
      this.#withdraw();
    }
  }

  open(partner: Partner): void {
    if (this.#deal?.partner.id === partner.id) return;
    // If the new offer were refused, the old trade would go on unseen.
    if (this.#deal || this.#owesWithdrawal) this.#withdraw();
    this.#offer(this.#begin(partner), false);
  }

  toggle(serial: bigint): void {
    const deal = this.#deal;
    if (!deal) return;
    if (!deal.items.delete(serial)) deal.items.add(serial);
    this.#offer(deal);
  }

  /** Offers these coins, or all that the bag has if that is less. */
  setCoins(wanted: bigint): void {
    const coins = wanted < this.#bag.coins ? wanted : this.#bag.coins;
    if (!this.#deal || this.#deal.coins === coins) return;
    this.#deal.coins = coins;
    this.#offer(this.#deal);
  }

  confirm(): void {
    const deal = this.#deal;
    if (!deal?.theirs || !mayConfirm(deal)) return;
    const confirmation = { offer: deal.theirs.offer };
    deal.confirmation = confirmation;
    deal.wasConfirmed = true;
    const giving = { items: [...deal.items], coins: deal.coins };
    this.act({ case: "confirm", value: { ...confirmation, giving } }, () => {
      if (this.#deal !== deal || deal.confirmation !== confirmation) return true;
      deal.confirmation = undefined;
      this.changed();
      return false;
    });
    this.changed();
  }

  cancel(): void {
    if (!this.#deal) return;
    this.close();
    this.#withdraw();
  }

  /** For a trade that the server ends without a word, as at a new connection or in a new zone. */
  close(): void {
    this.#deal = undefined;
    this.#owesWithdrawal = false;
    this.changed();
  }

  /** Returns false for a new trade that comes while the player has another. */
  offered(theirs: Offered): boolean {
    // That trade ends with the player's own opening offer, or else with the withdrawal that ends this deal.
    if (this.#deal && this.#deal.partner.id !== theirs.partner) return theirs.continues;
    if (!this.#deal && theirs.continues) {
      this.#withdraw();
      return true;
    }
    const deal = this.#deal ?? this.#begin({ id: theirs.partner, name: theirs.name });
    deal.theirs = theirs;
    deal.readMs = deal.confirmation = undefined;
    deal.isRead = false;
    if (theirs.continues) this.changed();
    else this.#offer(deal);
    return true;
  }

  /** Returns whether it has ended the deal. */
  withdrawn(partner: number): boolean {
    if (this.#deal?.partner.id !== partner) return false;
    this.close();
    return true;
  }

  /** The database has answered for a trade. That may be an earlier one, so this one is withdrawn from all the same. */
  settled(): void {
    if (this.#deal?.wasConfirmed) this.cancel();
  }

  #begin(partner: Partner): Deal {
    const unset = { theirs: undefined, readMs: undefined, isRead: false, confirmation: undefined, wasConfirmed: false };
    this.#owesWithdrawal = false;
    this.#deal = { partner, items: new Set(), coins: 0n, ...unset };
    return this.#deal;
  }

  #offer(deal: Deal, continues = true): void {
    deal.confirmation = undefined;
    const offer = { partner: deal.partner.id, items: [...deal.items], coins: deal.coins, continues };
    this.act({ case: "offer", value: offer }, () => {
      if (this.#deal !== deal) return true;
      this.cancel();
      return false;
    });
    this.changed();
  }

  #withdraw(): void {
    this.#owesWithdrawal = false;
    // A busy zone drops requests. The old trade then stands, and a deal that has begun since may be part of it.
    this.act({ case: "withdraw", value: {} }, () => {
      const isUnnoticed = this.#deal === undefined;
      if (isUnnoticed) this.#owesWithdrawal = true;
      else this.cancel();
      return isUnnoticed;
    });
  }

  /** What has left the bag leaves the offer, or it would be given unseen if it came back. */
  #keepWithinBag(deal: Deal): void {
    const gone = [...deal.items].filter((serial) => !this.#bag.items.some((item) => item.serial === serial));
    if (gone.length === 0 && deal.coins <= this.#bag.coins) return;
    for (const serial of gone) deal.items.delete(serial);
    if (deal.coins > this.#bag.coins) deal.coins = this.#bag.coins;
    this.#offer(deal);
  }

  #read(deal: Deal, nowMs: number): void {
    if (!deal.theirs || deal.isRead) return;
    deal.readMs ??= nowMs + READING_MS;
    deal.isRead = nowMs >= deal.readMs;
    if (deal.isRead) this.changed();
  }
}
