// The player's target, and the errand that it is on: it walks into reach, and then strikes, loots,
// opens a trade or opens a door.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { type Actor, type Cast, isDead, metres } from "./cast.js";
import { type ActionSchema, EntityKind } from "./generated/sample_pb.js";
import type { Walker } from "./walker.js";

/** One of the sample game's actions. */
export type Action = MessageInitShape<typeof ActionSchema>["kind"];
export type Act = (action: Action) => void;

/** Short of the rules' 5, 10, 15 and 4 m, since others are drawn a little in the past. */
export const REACH_METRES = { attack: 3, loot: 8, trade: 10, door: 3.5 };
/** The rules allow a blow every 800 ms. The rest is for jitter. */
const STRIKE_EVERY_MS = 900;
const SEARCH_METRES = 40;

export type Errand = keyof typeof REACH_METRES;

export const SUITS: Record<Errand, (actor: Actor) => boolean> = {
  attack: (actor) => actor.health > 0,
  loot: (actor) => actor.items.length > 0,
  trade: (actor) => actor.kind === EntityKind.PLAYER && !isDead(actor),
  door: (actor) => actor.kind === EntityKind.DOOR && !actor.open,
};

export class Targeting {
  errand: Errand | undefined;
  #id: number | undefined;
  #struckMs = -Infinity;

  constructor(
    private readonly cast: Cast,
    private readonly walker: Walker,
    private readonly hooks: { me: () => number | undefined; act: Act; trade: (partner: Actor) => void },
  ) {}

  get target(): Actor | undefined {
    return this.#id === undefined ? undefined : this.cast.actors.get(this.#id);
  }

  select(actor: Actor | undefined): void {
    if (actor?.id !== this.#id) this.errand = undefined;
    this.#id = actor?.id;
  }

  /** Targets what was clicked, and goes to open it if it is a door. */
  click(actor: Actor): void {
    this.select(actor);
    if (SUITS.door(actor)) this.errand = "door";
  }

  /** Goes on to the next of the nearest players and beasts. */
  selectNext(): void {
    const near = this.#near(SUITS.attack).slice(0, 8);
    this.select(near[(near.findIndex(({ id }) => id === this.#id) + 1) % near.length]);
  }

  /** Begins an errand with the target, or else with the nearest that suits. Returns whether there is one. */
  begin(errand: Errand): boolean {
    // A stray key should not start a fight with a player.
    const suits = (actor: Actor): boolean =>
      SUITS[errand](actor) && (errand !== "attack" || actor.kind !== EntityKind.PLAYER);
    const chosen = this.target && SUITS[errand](this.target) ? this.target : this.#near(suits)[0];
    if (!chosen) return false;
    this.select(chosen);
    this.errand = errand;
    return true;
  }

  pursue(nowMs: number): void {
    const { errand, target, walker } = this;
    if (!errand) return;
    walker.destination = undefined;
    if (!target || !SUITS[errand](target)) {
      this.errand = undefined;
    } else if (metres(target.motion.position, walker.motion.position) > REACH_METRES[errand]) {
      walker.destination = target.motion.position;
    } else if (errand === "door") {
      this.select(undefined);
      this.hooks.act({ case: "door", value: target.id });
    } else if (errand !== "attack") {
      this.errand = undefined;
      if (errand === "loot") this.hooks.act({ case: "loot", value: { corpse: target.id } });
      else this.hooks.trade(target);
    } else if (nowMs - this.#struckMs >= STRIKE_EVERY_MS) {
      this.#struckMs = nowMs;
      walker.face(target.motion.position);
      this.hooks.act({ case: "attack", value: { target: target.id } });
    }
  }

  #near(test: (actor: Actor) => boolean): Actor[] {
    return this.cast.around(
      this.walker.motion.position,
      SEARCH_METRES,
      (actor) => actor.id !== this.hooks.me() && test(actor),
    );
  }
}
