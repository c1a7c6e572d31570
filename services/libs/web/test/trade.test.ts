// The page's side of a trade. Three players click at random while their messages cross and are refused.

import { create } from "@bufbuild/protobuf";
import assert from "node:assert/strict";
import { test } from "node:test";
import { BagSchema, type Notice, OfferedSchema } from "../play/generated/sample_pb.js";
import type { Action, OnRefused } from "../play/requests.js";
import { Trade } from "../play/trade.js";
import { Sent, refusal } from "./refusals.js";
import { type Below, seeded } from "./seeded.js";
import { TradeRules } from "./trade-rules.js";

const SEEDS = 1500;
const STEPS = 400;
const BAG = create(BagSchema, { items: [{ serial: 1n }, { serial: 2n }], coins: 5n });

const goods = (items: Iterable<bigint>, coins: bigint): string => `${[...items].sort().join()} and ${coins} coins`;

class Page {
  readonly up: { action: Action; onRefused: OnRefused | undefined; seen: string }[] = [];
  readonly down: (() => void)[] = [];
  readonly trade = new Trade((action, onRefused) => this.up.push({ action, onRefused, seen: this.seen }), () => undefined);

  constructor(readonly id: number) {
    this.trade.setBag(BAG);
  }

  get seen(): string {
    const { deal } = this.trade;
    if (!deal) return "nothing";
    return `${goods(deal.items, deal.coins)} to ${deal.partner.id} for offer ${String(deal.theirs?.offer)}`;
  }

  hear({ kind }: Notice): void {
    if (kind.case === "offered") this.trade.offered(kind.value);
    else if (kind.case === "withdrawn") this.trade.withdrawn(kind.value);
    else this.trade.settled();
  }
}

class Simulation {
  readonly pages = [0, 1, 2].map((id) => new Page(id));
  readonly rules = new TradeRules({
    tell: (id, notice) => this.#page(id).down.push(() => this.#page(id).hear(notice)),
    confirmed: (id) => assert.equal(this.#standing(id), this.#seenBySender, "a confirmation is for what was seen"),
  });
  #seenBySender = "";
  #nowMs = 0;

  constructor(private readonly below: Below) {}

  step(): void {
    const { below } = this;
    const page = this.#page(below(3));
    const { trade } = page;
    const choices: [weight: number, step: () => unknown][] = [
      [60, () => this.#serve(page, below(12) === 0)],
      [60, () => page.down.shift()?.()],
      [20, () => trade.frame((this.#nowMs += 400))],
      [25, () => trade.confirm()],
      [trade.deal ? 1 : 6, () => trade.open({ id: (page.id + 1 + below(2)) % 3, name: "" })],
      [2, () => trade.cancel()],
      [3, () => trade.toggle(BigInt(1 + below(2)))],
      [2, () => trade.setCoins(BigInt(below(8)))],
      [2, () => this.rules.settle()],
      [1, () => below(3) === 0 && this.#reconnect(page)],
    ];
    let ticket = below(choices.reduce((sum, [weight]) => sum + weight, 0));
    choices.find(([weight]) => (ticket -= weight) < 0)?.[1]();
  }

  /** Delivers everything while nobody clicks. Then each page must show just what the rules hold. */
  checkAtRest(): void {
    for (let round = 0; round === 0 || this.pages.some(({ up, down }) => up.length + down.length > 0); round++) {
      assert.ok(round < 200, "the messages come to an end");
      for (const page of this.pages) this.#serve(page, false);
      this.rules.settle();
      for (const page of this.pages) {
        page.down.shift()?.();
        page.trade.frame((this.#nowMs += 1000));
      }
    }
    for (const { id, seen, trade } of this.pages) {
      assert.equal(seen, this.#standing(id));
      const { partner = id, confirmed } = this.rules.sides.get(id) ?? {};
      const isConfirmed = confirmed !== undefined && confirmed === this.rules.sides.get(partner)?.offer?.number;
      assert.equal(trade.deal?.confirmation !== undefined, isConfirmed);
    }
  }

  #standing(id: number): string {
    const side = this.rules.sides.get(id);
    if (!side) return "nothing";
    const own = side.offer ? goods(side.offer.items, side.offer.coins) : "no offer";
    return `${own} to ${side.partner} for offer ${String(this.rules.sides.get(side.partner)?.offer?.number)}`;
  }

  #serve(page: Page, isBusy: boolean): void {
    const request = page.up.shift();
    if (!request) return;
    this.#seenBySender = request.seen;
    const name = isBusy ? "BUSY" : this.rules.act(page.id, request.action);
    if (name !== undefined) page.down.push(() => request.onRefused?.(refusal(name)));
  }

  #reconnect(page: Page): void {
    page.up.length = page.down.length = 0;
    page.trade.close();
    this.rules.withdraw(page.id);
  }

  #page(id: number): Page {
    return this.pages[id] ?? assert.fail();
  }
}

test("however messages cross, only what was seen is confirmed, and pages and rules come to agree", () => {
  let trades = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    const simulation = new Simulation(seeded(Math.imul(seed, 2654435761)));
    try {
      for (let step = 1; step <= STEPS; step++) {
        simulation.step();
        if (step % (20 + (seed % 180)) === 0) simulation.checkAtRest();
      }
    } catch (cause) {
      throw new Error(`seed ${seed} failed: ${String(cause)}`, { cause });
    }
    trades += simulation.rules.trades;
  }
  assert.ok(trades > SEEDS / 4, `only ${trades} trades were made`);
});

function offeredTo(sent: Sent): Trade {
  const trade = new Trade(sent.act, () => undefined);
  trade.setBag(BAG);
  trade.offered(create(OfferedSchema, { partner: 7, offer: 1n, name: "Bo" }));
  trade.frame(0);
  trade.frame(600);
  return trade;
}

test("an offer that has just changed cannot be confirmed", () => {
  const trade = offeredTo(new Sent());
  trade.offered(create(OfferedSchema, { partner: 7, offer: 2n, continues: true }));
  const confirmed = [5000, 5599, 5600].map((nowMs) => {
    trade.frame(nowMs);
    trade.confirm();
    return trade.deal?.confirmation?.offer;
  });
  assert.deepEqual(confirmed, [undefined, undefined, 2n]);
});

test("what leaves the bag leaves the offer, though it was confirmed", () => {
  const sent = new Sent();
  const trade = offeredTo(sent);
  trade.toggle(1n);
  trade.toggle(2n);
  trade.setCoins(9n);
  trade.confirm();
  trade.setBag({ items: BAG.items.slice(1), coins: 3n });
  trade.frame(700);
  assert.deepEqual(sent.actions.at(-1), { case: "offer", value: { partner: 7, items: [2n], coins: 3n, continues: true } });
  assert.equal(trade.deal?.confirmation, undefined);
});

test("a refused confirmation is shown, and leaves the trade open", () => {
  const sent = new Sent();
  const trade = offeredTo(sent);
  trade.confirm();
  assert.equal(sent.refuse(-1, "BAG_FULL"), true);
  assert.deepEqual([trade.deal?.partner.name, trade.deal?.confirmation], ["Bo", undefined]);
});
