// The market window's listings. A bid names the listing that was chosen, wherever its row has moved since.

import type { Bag, Listing, Listings } from "../generated/sample_pb.js";
import { button, byId, find, make, setText, show, write } from "../hud/dom.js";
import { KeyedList } from "../hud/keyed-list.js";
import type { Act, Action } from "../requests.js";
import { timeLeft } from "../words.js";
import { onSubmit, wholeNumber } from "./fields.js";
import { Sale } from "./sale.js";

/** What every character starts with. */
const MARKETS = ["Sword", "Shield", "Lantern", "Rope"];

export class Market {
  readonly #choice = find("market-name", HTMLSelectElement);
  readonly #pageField = find("market-page", HTMLInputElement);
  readonly #bid = find("bid-coins", HTMLInputElement);
  readonly #sale: Sale;
  readonly #rows = new KeyedList<Listing>(
    byId("listings"),
    ({ id }) => String(id),
    ({ id }) => button("listing", () => this.#choose(id), ...Array.from({ length: 4 }, () => make("span", ""))),
  );
  /** Counts from 0. */
  #page = 0;
  #pages = 1;
  /** `undefined` until the page that is wanted has come. */
  #listings: Listing[] | undefined;
  #chosenId: bigint | undefined;

  constructor(
    private readonly act: Act,
    private readonly lookAgain: () => void,
  ) {
    this.#sale = new Sale(act, (market) => this.#open(market));
    this.#addMarkets(MARKETS);
    this.#choice.onchange = () => this.#open(this.#choice.value);
    this.#pageField.onchange = () => this.#turnTo(Number(wholeNumber(this.#pageField)) - 1);
    byId("market-previous").onclick = () => this.#turnTo(this.#page - 1);
    byId("market-next").onclick = () => this.#turnTo(this.#page + 1);
    onSubmit("bid-form", () => this.#sendBid(wholeNumber(this.#bid)));
    byId("buy").onclick = () => this.#sendBid(this.#chosen?.price ?? 0n);
    this.#render();
  }

  get look(): Action {
    return { case: "market", value: { kind: { case: "browse", value: { market: this.#choice.value, page: this.#page } } } };
  }

  get #chosen(): Listing | undefined {
    return this.#listings?.find(({ id }) => id === this.#chosenId);
  }

  setBag(bag: Bag): void {
    this.#sale.setBag(bag);
    this.#addMarkets(bag.items.map(({ name }) => name));
  }

  show({ market, page, pages, listings }: Listings): void {
    if (market !== this.#choice.value) return;
    this.#pages = Math.max(pages, 1);
    if (this.#page >= this.#pages) this.#turnTo(this.#pages - 1);
    else if (page === this.#page) this.#listings = listings;
    this.#render();
  }

  /** None is ever taken away: the item that was just put up for sale has left the bag. */
  #addMarkets(names: string[]): void {
    for (const name of names) {
      if (![...this.#choice.options].some(({ value }) => value === name)) this.#choice.add(new Option(name, name));
    }
  }

  #open(market: string): void {
    this.#choice.value = market;
    this.#pages = 1;
    this.#turnTo(0);
  }

  #turnTo(page: number): void {
    this.#page = Math.max(Math.min(page, this.#pages - 1), 0);
    this.#pageField.value = String(this.#page + 1);
    this.#listings = this.#chosenId = undefined;
    this.#render();
    this.lookAgain();
  }

  #choose(id: bigint | undefined): void {
    this.#chosenId = id;
    this.#bid.value = this.#chosen ? String(leastBid(this.#chosen)) : "";
    this.#render();
  }

  #sendBid(coins: bigint): void {
    if (!this.#chosen) return;
    this.act({ case: "market", value: { kind: { case: "bid", value: { market: this.#choice.value, listing: this.#chosen.id, coins } } } });
    this.#choose(undefined);
  }

  #render(): void {
    const chosen = this.#chosen;
    this.#rows.show(this.#listings ?? [], (row, { id, price, minBid, bid, expiresUnixMs }) => {
      row.ariaPressed = String(id === chosen?.id);
      const cells = [String(price), String(minBid), bid > 0n ? String(bid) : "–", timeLeft(expiresUnixMs)];
      cells.forEach((text, index) => setText(row.children.item(index), text));
    });
    show("no-listings", this.#listings?.length === 0);
    write("market-pages", String(this.#pages));
    find("market-previous", HTMLButtonElement).disabled = this.#page === 0;
    find("market-next", HTMLButtonElement).disabled = this.#page + 1 >= this.#pages;
    find("bid-controls", HTMLFieldSetElement).disabled = !chosen;
    write("buy", chosen ? `Buy for ${chosen.price}` : "Buy");
    if (!chosen) return;
    this.#bid.min = String(leastBid(chosen));
    this.#bid.max = String(chosen.price);
  }
}

function leastBid({ minBid, bid }: Listing): bigint {
  return bid >= minBid ? bid + 1n : minBid;
}
