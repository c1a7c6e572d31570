// What only the sample game has: chat, parties, fighting, death, loot, trade, doors, parcels and travel.

import { fromBinary } from "@bufbuild/protobuf";
import type { Client, ClientEvent, ThrongError } from "../client/index.js";
import { type Actor, type Cast, isDead } from "./cast.js";
import { Doors } from "./doors.js";
import { BagSchema, type Item, NoticeSchema, type Settled, Settled_Kind } from "./generated/sample_pb.js";
import { BagPanel, itemList } from "./hud/bag.js";
import type { Chat } from "./hud/chat.js";
import { type Phrase, byId, isolate, show } from "./hud/dom.js";
import { openDrawer } from "./hud/drawers.js";
import type { KeyedList } from "./hud/keyed-list.js";
import { toast } from "./hud/notices.js";
import { PartyPanel } from "./hud/party.js";
import { TradeWindow } from "./hud/trade.js";
import { setUpTravel, showTravelFrom } from "./hud/travel.js";
import { Mount } from "./mount.js";
import { type News, parcelNews } from "./parcel-news.js";
import type { Act } from "./requests.js";
import { Talk } from "./talk.js";
import { Targeting } from "./targeting.js";
import type { Trade } from "./trade.js";
import type { Walker } from "./walker.js";
import { Windows } from "./windows/windows.js";
import type { Zone } from "./world.js";

const BAG_SLOT = 0;
const NOTHING_NEAR = {
  attack: "Click on something to attack",
  loot: "There is nothing to loot near by",
  trade: "There is nobody to trade with near by",
};
/** The transfers within a zone. The rest are parcels. */
const TRANSFERS: Partial<Record<Settled_Kind, string>> = {
  [Settled_Kind.TRADE]: "trade",
  [Settled_Kind.LOOT]: "looting",
  [Settled_Kind.DROP]: "drop",
};

export class Adventure {
  readonly targeting: Targeting;
  readonly party: PartyPanel;
  readonly talk: Talk;
  readonly #trade: Trade;
  readonly #windows: Windows;
  readonly #doors: Doors;
  readonly #bag: BagPanel;
  readonly #loot: KeyedList<Item>;
  readonly #mount: Mount;

  constructor(
    client: Client,
    act: Act,
    cast: Cast,
    walker: Walker,
    private readonly chat: Chat,
    zones: Zone[],
  ) {
    this.#trade = new TradeWindow(act).trade;
    this.#windows = new Windows(act);
    this.#bag = new BagPanel(act);
    this.#loot = itemList("target-items", ({ serial }) => this.targeting.take(serial));
    this.#mount = new Mount(act);
    this.#doors = new Doors(cast, act);
    this.party = new PartyPanel(act, client.character);
    this.talk = new Talk(act, chat, this.party, () => this.targeting.target?.name ?? "");
    this.targeting = new Targeting(cast, walker, {
      me: () => cast.actors.get(client.me ?? 0),
      act,
      trade: (partner) => this.#trade.open(partner),
    });
    for (const errand of ["attack", "loot", "trade"] as const) {
      byId(`do-${errand}`).onclick = byId(`target-${errand}`).onclick = () => this.#begin(errand);
    }
    byId("do-target").onclick = () => this.targeting.selectNext();
    byId("do-mount").onclick = () => this.#mount.toggle();
    byId("target-invite").onclick = () => this.talk.inviteTarget();
    byId("revive-here").onclick = () => act({ case: "revive", value: { atEntrance: false } });
    byId("revive-entrance").onclick = () => act({ case: "revive", value: { atEntrance: true } });
    setUpTravel(act, zones);
  }

  hear(event: ClientEvent): void {
    switch (event.type) {
      case "arrived":
        this.#startAfresh();
        this.targeting.select(undefined);
        showTravelFrom(event.zone);
        break;
      case "left":
        if (event.id === this.#trade.deal?.partner.id) this.#trade.cancel();
        break;
      case "reconnecting":
        if (this.#trade.deal) this.chat.note("The trade ends with the connection.");
        this.#startAfresh();
        this.talk.connectionBroke();
        break;
      case "chat":
        this.talk.heard(event.channel, event.from, event.text);
        break;
      case "ownState":
        if (event.slot === BAG_SLOT) this.#setBag(event.data);
        break;
      case "message":
        this.#notice(event.data);
        break;
      case "topic":
        if (event.from) this.talk.heardOnTopic(event.topic, event.from, event.text);
        else if (event.topic.startsWith("character:")) this.#notice(event.data);
        break;
      case "party":
        this.party.update(event.party);
        break;
      case "invited":
        this.party.invited(event.party, event.from);
        break;
      case "lobby":
        this.party.dismiss();
        break;
      default:
    }
  }

  /** For a refusal without a number. Returns whether a window has shown it. */
  refusedLate(error: ThrongError): boolean {
    this.talk.refusedLate(error);
    return this.#windows.refusedLate(error);
  }

  /** What Esc does. */
  dismiss(): void {
    this.#trade.cancel();
    this.targeting.select(undefined);
  }

  frame(me: Actor | undefined, nowMs: number): void {
    const dead = me !== undefined && isDead(me);
    if (dead) this.targeting.errand = undefined;
    this.targeting.pursue(nowMs);
    this.#trade.frame(nowMs);
    this.#windows.frame(nowMs);
    this.#loot.show(this.targeting.target?.items ?? []);
    this.#doors.frame(dead ? undefined : me?.motion.position);
    show("death", dead);
    byId("do-attack").classList.toggle("on", this.targeting.errand === "attack");
    byId("do-mount").classList.toggle("on", this.#mount.isOn);
  }

  /** Nothing that was asked of another zone, or on another connection, is answered. */
  #startAfresh(): void {
    this.#mount.reset();
    this.#trade.close();
    this.#windows.stopWaiting();
  }

  #begin(errand: keyof typeof NOTHING_NEAR): void {
    if (this.targeting.errand === errand) this.targeting.errand = undefined;
    else if (!this.targeting.begin(errand)) toast(NOTHING_NEAR[errand], "bad");
  }

  #setBag(data: Uint8Array): void {
    const bag = fromBinary(BagSchema, data);
    this.#bag.show(bag);
    this.#trade.setBag(bag);
    this.#windows.setBag(bag);
  }

  #notice(data: Uint8Array): void {
    const notice = fromBinary(NoticeSchema, data);
    this.talk.notice(notice);
    this.#windows.notice(notice);
    const { kind } = notice;
    if (kind.case === "offered") {
      if (!this.#trade.offered(kind.value)) this.chat.note([isolate(kind.value.name), " wants to trade, but you are busy."]);
    } else if (kind.case === "withdrawn") {
      if (this.#trade.withdrawn(kind.value)) toast("The trade was called off", "bad");
    } else if (kind.case === "gait") {
      this.#mount.answered(kind.value.mounted);
    } else if (kind.case === "settled") {
      this.#settled(kind.value);
    } else if (kind.case === "letterFrom") {
      this.#report({ text: "A letter has come from", name: kind.value, tone: "good" });
    } else if (kind.case === "died") {
      this.#trade.cancel();
      this.chat.note("You have died. Your items lie on your corpse, for anyone to take.");
    }
  }

  #settled(settled: Settled): void {
    const { kind, durable } = settled;
    const what = TRANSFERS[kind];
    if (what === undefined) {
      this.#windows.parcelSettled(settled);
      this.#report(parcelNews(settled));
      return;
    }
    if (kind === Settled_Kind.TRADE) this.#trade.settled();
    toast(durable ? `The ${what} is done and saved` : `The ${what} could not be saved, and did not happen`, durable ? "good" : "bad");
    if (durable && kind !== Settled_Kind.DROP) openDrawer("bag");
    if (kind === Settled_Kind.LOOT && this.#bag.isFull) this.chat.note("Your bag is full. To make room, pick an item in it and drop it.");
  }

  #report({ text, name, tone }: News): void {
    // Made twice, since an element can be in only one place.
    const phrase = (): Phrase => (name === undefined ? [text] : [text, " ", isolate(name)]);
    if (tone !== "note") toast(phrase(), tone);
    this.chat.note(phrase(), tone === "bad" ? "bad" : "note");
  }
}
