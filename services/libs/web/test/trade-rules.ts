// A model of the sample game's trades.rs, without bags or distances. The browser tests use the real one.

import { type MessageInitShape, create } from "@bufbuild/protobuf";
import { ActionSchema, type Confirm, type Notice, NoticeSchema, type Offer, Settled_Kind } from "../play/generated/sample_pb.js";
import type { Action } from "../play/requests.js";

export interface Side {
  partner: number;
  offer?: Offer & { number: bigint };
  confirmed?: bigint;
}

interface Listener {
  tell(player: number, notice: Notice): void;
  /** Called while both offers still stand. */
  confirmed(player: number): void;
}

export class TradeRules {
  readonly sides = new Map<number, Side>();
  trades = 0;
  #offers = 0n;
  #unsettled: number[] = [];

  constructor(private readonly listener: Listener) {}

  /** Returns the name of the refusal, if there is one. */
  act(player: number, action: Action): string | undefined {
    const { kind } = create(ActionSchema, { kind: action });
    if (kind.case === "offer") return this.#offer(player, kind.value);
    if (kind.case === "confirm") return this.#confirm(player, kind.value);
    this.withdraw(player);
    return undefined;
  }

  withdraw(player: number): void {
    const partner = this.#end(player);
    if (partner !== undefined) this.#tell(partner, { case: "withdrawn", value: player });
  }

  /** The database answers. */
  settle(): void {
    for (const player of this.#unsettled.splice(0)) this.#tell(player, { case: "settled", value: { kind: Settled_Kind.TRADE } });
  }

  #offer(player: number, offer: Offer): string | undefined {
    const { partner, coins } = offer;
    const continues = this.sides.get(player)?.partner === partner;
    if (!continues) {
      if (offer.continues) return "TRADE_OVER";
      if (this.sides.has(partner)) return "PARTNER_BUSY";
      this.withdraw(player);
      this.sides.set(partner, { partner: player });
    }
    const number = ++this.#offers;
    this.sides.set(player, { partner, offer: { ...offer, number } });
    const items = offer.items.map((serial) => ({ serial }));
    this.#tell(partner, { case: "offered", value: { partner: player, offer: number, items, coins, continues } });
    return undefined;
  }

  #confirm(player: number, { offer: number, giving }: Confirm): string | undefined {
    const mine = this.sides.get(player);
    const theirs = mine && this.sides.get(mine.partner);
    if (!mine?.offer || theirs?.offer?.number !== number) return "OFFER_CHANGED";
    if (giving && (giving.coins !== mine.offer.coins || giving.items.join() !== mine.offer.items.join())) return "OFFER_CHANGED";
    mine.confirmed = number;
    this.listener.confirmed(player);
    if (theirs.confirmed !== mine.offer.number) return undefined;
    this.trades += 1;
    this.#unsettled.push(player, mine.partner);
    this.#end(player);
    return undefined;
  }

  #end(player: number): number | undefined {
    const partner = this.sides.get(player)?.partner;
    this.sides.delete(player);
    if (partner !== undefined) this.sides.delete(partner);
    return partner;
  }

  #tell(player: number, kind: MessageInitShape<typeof NoticeSchema>["kind"]): void {
    this.listener.tell(player, create(NoticeSchema, { kind }));
  }
}
