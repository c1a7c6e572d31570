// What only the sample game has: chat, parties, fighting, death, loot, trade, doors, parcels and travel.

import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import type { Client, ClientEvent, ThrongError } from "../client/index.js";
import { type Actor, type Cast, isDead } from "./cast.js";
import { Doors } from "./doors.js";
import { ActionSchema, BagSchema, NoticeSchema, type Settled, Settled_Kind } from "./generated/sample_pb.js";
import { showBag } from "./hud/bag.js";
import type { Chat } from "./hud/chat.js";
import { type Phrase, byId, isolate, show } from "./hud/dom.js";
import { openDrawer } from "./hud/drawers.js";
import { toast } from "./hud/notices.js";
import { PartyPanel } from "./hud/party.js";
import { Trade } from "./hud/trade.js";
import { setUpTravel, showTravelFrom } from "./hud/travel.js";
import { type News, parcelNews } from "./parcel-news.js";
import { Request, mayConcernTrade } from "./requests.js";
import { Talk } from "./talk.js";
import { type Act, type Action, Targeting } from "./targeting.js";
import type { Walker } from "./walker.js";
import { Windows } from "./windows/windows.js";
import type { Zone } from "./world.js";

const BAG_SLOT = 0;
const RUN_SPEED = 7;
const NOTHING_NEAR = {
  attack: "Click on something to attack",
  loot: "There is nothing to loot near by",
  trade: "There is nobody to trade with near by",
};

export class Adventure {
  readonly targeting: Targeting;
  readonly party: PartyPanel;
  readonly talk: Talk;
  readonly #trade: Trade;
  readonly #windows: Windows;
  readonly #doors: Doors;
  #mounted = false;

  constructor(
    client: Client,
    private readonly cast: Cast,
    walker: Walker,
    private readonly chat: Chat,
    zones: Zone[],
  ) {
    const send = (kind: Action, request: number): void => client.act(toBinary(ActionSchema, create(ActionSchema, { kind })), request);
    const act: Act = (action) => send(action, Request.OTHER);
    const targetName = (): string => this.targeting.target?.name ?? "";
    this.#trade = new Trade((action) => send(action, Request.TRADE));
    this.#windows = new Windows(send);
    this.#doors = new Doors(cast, act);
    this.party = new PartyPanel(act, client.character);
    this.talk = new Talk(act, chat, this.party, targetName);
    this.targeting = new Targeting(cast, walker, {
      me: () => client.me,
      act,
      trade: (partner) => this.#trade.open(partner),
    });
    for (const errand of ["attack", "loot", "trade"] as const) {
      byId(`do-${errand}`).onclick = byId(`target-${errand}`).onclick = () => this.#begin(errand);
    }
    byId("do-target").onclick = () => this.targeting.selectNext();
    byId("do-mount").onclick = () => act({ case: "mount", value: (this.#mounted = !this.#mounted) });
    byId("target-invite").onclick = () => this.talk.invite(targetName());
    byId("revive-here").onclick = () => act({ case: "revive", value: { atEntrance: false } });
    byId("revive-entrance").onclick = () => act({ case: "revive", value: { atEntrance: true } });
    setUpTravel(act, zones);
  }

  hear(event: ClientEvent): void {
    switch (event.type) {
      case "arrived":
        this.#mounted = false;
        this.#trade.close();
        this.targeting.select(undefined);
        this.#windows.stopWaiting();
        showTravelFrom(event.zone);
        break;
      case "mobility":
        // A body that waited in the world for this login may be mounted still.
        this.#mounted ||= event.speed > RUN_SPEED;
        break;
      case "left":
        if (event.id === this.#trade.partner) this.#trade.cancel();
        break;
      case "reconnecting":
        // Offers that come meanwhile are lost.
        this.#trade.cancel();
        this.#windows.stopWaiting();
        break;
      case "ownState":
        if (event.slot === BAG_SLOT) this.#setBag(event.data);
        break;
      case "message":
        this.#notice(event.data);
        break;
      case "topic":
        if (event.from) this.talk.heard(event.topic, event.from, event.text);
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

  /** Returns whether a window has shown it. */
  refused(error: ThrongError): boolean {
    if (mayConcernTrade(error)) this.#trade.refused(error);
    return this.#windows.refused(error);
  }

  frame(me: Actor | undefined, nowMs: number): void {
    const dead = me !== undefined && isDead(me);
    if (dead) this.targeting.errand = undefined;
    this.targeting.pursue(nowMs);
    this.#windows.frame(nowMs);
    this.#doors.frame(dead ? undefined : me?.motion.position);
    show("death", dead);
    byId("do-attack").classList.toggle("on", this.targeting.errand === "attack");
    byId("do-mount").classList.toggle("on", this.#mounted);
  }

  #begin(errand: keyof typeof NOTHING_NEAR): void {
    if (this.targeting.errand === errand) this.targeting.errand = undefined;
    else if (!this.targeting.begin(errand)) toast(NOTHING_NEAR[errand], "bad");
  }

  #setBag(data: Uint8Array): void {
    const bag = fromBinary(BagSchema, data);
    showBag(bag);
    this.#trade.setBag(bag);
    this.#windows.setBag(bag);
  }

  #notice(data: Uint8Array): void {
    const notice = fromBinary(NoticeSchema, data);
    this.talk.notice(notice);
    this.#windows.notice(notice);
    const { kind } = notice;
    if (kind.case === "offered") {
      const partner = this.cast.actors.get(kind.value.partner);
      if (partner && !this.#trade.offered(partner, kind.value))
        this.chat.note([isolate(partner.name), " wants to trade, but you are busy."]);
    } else if (kind.case === "withdrawn" && kind.value === this.#trade.partner) {
      this.#trade.cancel();
      toast("The trade was called off", "bad");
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
    if (kind !== Settled_Kind.TRADE && kind !== Settled_Kind.LOOT) {
      if (kind === Settled_Kind.SENT) this.#trade.parcelSent();
      this.#windows.parcelSettled(settled);
      this.#report(parcelNews(settled));
      return;
    }
    const what = kind === Settled_Kind.TRADE ? "trade" : "looting";
    if (what === "trade") this.#trade.close();
    toast(durable ? `The ${what} is done and saved` : `The ${what} could not be saved, and did not happen`, durable ? "good" : "bad");
    if (durable) openDrawer("bag");
  }

  #report({ text, name, tone }: News): void {
    // Made twice, since an element can be in only one place.
    const phrase = (): Phrase => (name === undefined ? [text] : [text, " ", isolate(name)]);
    if (tone !== "note") toast(phrase(), tone);
    this.chat.note(phrase(), tone === "bad" ? "bad" : "note");
  }
}
