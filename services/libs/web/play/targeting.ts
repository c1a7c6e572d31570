// The player's target, and the errand that it is on: it walks into reach, and then strikes, loots,
// opens a trade or opens a door.

import type { ThrongError } from "../client/index.js";
import { type Actor, type Cast, isDead, metres } from "./cast.js";
import { EntityKind } from "./generated/sample_pb.js";
import type { Act } from "./requests.js";
import type { Walker } from "./walker.js";

/** Short of the rules' 5, 10, 15 and 4 m, since others are drawn a little in the past. */
export const REACH_METRES = { attack: 3, loot: 8, trade: 10, door: 3.5 };
/** An attacker goes on closing in to this, so that a target which sets off stays in reach. */
const CLOSE_METRES = 1.5;
/** The rules allow a blow every 800 ms. The rest is for jitter. */
const STRIKE_EVERY_MS = 900;
/** Refusals of a blow that come of lag or a restart, and that the player can do nothing about. */
const PASSING = ["TOO_FAR", "NOT_READY", "BAD_TARGET", "NO_SUCH_ENTITY", "DEAD", "BUSY", "UNAVAILABLE"];
const SEARCH_METRES = 40;
/** A click cannot tell corpses apart that are this close. */
const PILE_METRES = 0.75;
/** As an item's serial. */
const ALL_THAT_FIT = 0n;

export type Errand = keyof typeof REACH_METRES;

export const SUITS: Record<Errand, (actor: Actor) => boolean> = {
  attack: (actor) => actor.health > 0,
  loot: (actor) => actor.items.length > 0,
  trade: (actor) => actor.kind === EntityKind.PLAYER && !isDead(actor),
  door: (actor) => actor.kind === EntityKind.DOOR && !actor.open,
};

interface Hooks {
  me: () => Actor | undefined;
  act: Act;
  trade: (partner: Actor) => void;
}

export class Targeting {
  errand: Errand | undefined;
  #id: number | undefined;
  #wantedItem = ALL_THAT_FIT;
  #struckMs = -Infinity;
  /** The refusal that this attack has shown. */
  #shownRefusal: string | undefined;

  constructor(
    private readonly cast: Pick<Cast, "actors" | "around">,
    private readonly walker: Walker,
    private readonly hooks: Hooks,
  ) {}

  get target(): Actor | undefined {
    return this.#id === undefined ? undefined : this.cast.actors.get(this.#id);
  }

  select(actor: Actor | undefined): void {
    if (actor?.id !== this.#id) this.errand = undefined;
    this.#id = actor?.id;
  }

  /** Targets what was clicked, and goes to open it if it is a door. Clicks on a pile of corpses go through it. */
  click(actor: Actor): void {
    const pile = actor.kind === EntityKind.CORPSE ? this.cast.around(actor.motion.position, PILE_METRES, SUITS.loot) : [];
    this.select(this.#next(this.#inLootingOrder(pile.sort((a, b) => a.id - b.id))) ?? actor);
    if (SUITS.door(actor)) this.errand = "door";
  }

  /** Goes on to the next of the nearest players and beasts. */
  selectNext(): void {
    this.select(this.#next(this.#near(SUITS.attack).slice(0, 8)));
  }

  /** Begins an errand with the target, or else with the nearest that suits. Returns whether there is one. */
  begin(errand: Errand): boolean {
    const chosen = this.target && SUITS[errand](this.target) ? this.target : this.#candidates(errand)[0];
    if (!chosen) return false;
    this.select(chosen);
    this.errand = errand;
    this.#wantedItem = ALL_THAT_FIT;
    this.#shownRefusal = undefined;
    return true;
  }

  /** Goes to take one of the target's items. */
  take(serial: bigint): void {
    this.errand = "loot";
    this.#wantedItem = serial;
  }

  pursue(nowMs: number): void {
    const { errand, target, walker } = this;
    if (!errand) return;
    walker.destination = undefined;
    if (!target || !SUITS[errand](target)) {
      this.errand = undefined;
      return;
    }
    const away = metres(target.motion.position, walker.motion.position);
    if (away > (errand === "attack" ? CLOSE_METRES : REACH_METRES[errand])) walker.destination = target.motion.position;
    if (away > REACH_METRES[errand]) return;
    if (errand === "attack") {
      this.#strike(target, nowMs);
      return;
    }
    this.errand = undefined;
    if (errand === "door") {
      this.select(undefined);
      this.hooks.act({ case: "door", value: target.id });
    } else if (errand === "loot") {
      this.hooks.act({ case: "loot", value: { corpse: target.id, item: this.#wantedItem } });
    } else {
      this.hooks.trade(target);
    }
  }

  #strike(target: Actor, nowMs: number): void {
    if (nowMs - this.#struckMs < STRIKE_EVERY_MS) return;
    this.#struckMs = nowMs;
    this.walker.face(target.motion.position);
    this.hooks.act({ case: "attack", value: { target: target.id } }, (error) => this.#blowRefused(error));
  }

  /** Blows are repeated without the player's doing, so a refusal is shown once at most. */
  #blowRefused({ name }: ThrongError): boolean {
    if (PASSING.includes(name) || name === this.#shownRefusal) return true;
    this.#shownRefusal = name;
    return false;
  }

  #candidates(errand: Errand): Actor[] {
    const near = this.#near(SUITS[errand]);
    if (errand === "loot") return this.#inLootingOrder(near);
    // A stray key should not start a fight with a player.
    return errand === "attack" ? near.filter(({ kind }) => kind !== EntityKind.PLAYER) : near;
  }

  /** The player's own corpses come first, and last what it has dropped, as it may have to make room. */
  #inLootingOrder(corpses: Actor[]): Actor[] {
    const ownName = this.hooks.me()?.name;
    const rank = ({ name, dropped }: Actor): number => {
      if (name !== ownName) return 1;
      return dropped ? 2 : 0;
    };
    return corpses.toSorted((a, b) => rank(a) - rank(b));
  }

  /** The one after the target, or else the first. */
  #next(actors: Actor[]): Actor | undefined {
    return actors[(actors.findIndex(({ id }) => id === this.#id) + 1) % actors.length];
  }

  #near(test: (actor: Actor) => boolean): Actor[] {
    const me = this.hooks.me();
    return this.cast.around(this.walker.motion.position, SEARCH_METRES, (actor) => actor !== me && test(actor));
  }
}
