// Everyone in view, with the sample game's slots decoded once for each change.

import { fromBinary } from "@bufbuild/protobuf";
import type { Motion, Scene, Vector } from "../client/index.js";
import {
  AppearanceSchema,
  BagSchema,
  Buff_Kind,
  BuffsSchema,
  EntityKind,
  type Item,
  PublicSlot,
  ShapeSchema,
  VitalsSchema,
} from "./generated/sample_pb.js";
import { Grounding } from "./grounding.js";
import { type Block, type Structure, prismOf } from "./structure.js";
import type { Terrain } from "./terrain.js";

export interface Actor {
  readonly id: number;
  readonly kind: EntityKind;
  /** Where it is drawn in this frame. */
  motion: Motion;
  readonly grounding: Grounding;
  /** How fast it walks, without its carrier's speed. */
  pace: number;
  name: string;
  /** Picks its clothes. A player's is the same on every screen and in every zone. */
  look: number;
  health: number;
  /** 0 for what cannot be hurt. */
  maxHealth: number;
  buffs: string[];
  /** What a corpse holds. */
  items: Item[];
  /** Whether it is no corpse, but a bundle of what the one with its name has dropped. */
  dropped: boolean;
  /** The shape of a door or a carrier. */
  blocks: Block[];
  open: boolean;
}

const CARRIERS = [EntityKind.LIFT, EntityKind.FERRY];

export const paceOf = ({ velocity }: Motion): number => Math.hypot(velocity.x, velocity.z);

export const isDead = ({ health, maxHealth }: Actor): boolean => maxHealth > 0 && health === 0;

export const metres = (a: Vector, b: Vector): number => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

/** What follows the name of a corpse or a bundle. */
export function remainsOf({ kind, dropped }: Actor): string {
  if (kind !== EntityKind.CORPSE) return "";
  return dropped ? "'s bundle" : "'s corpse";
}

/** The member of a generated enum that has a number, if this page knows one. */
export function member<T extends number>(type: Record<string, T | string>, number: number): T | undefined {
  return number in type ? (number as T) : undefined;
}

export class Cast {
  readonly actors = new Map<number, Actor>();
  /** The actors that have a shape. */
  readonly built = new Map<number, Actor>();

  /** Unless the game is the `sample` game, no slot is read and only players are told from the rest. */
  constructor(
    private readonly scene: Scene,
    private readonly sample: boolean,
  ) {}

  enter(id: number): void {
    const [entity, motion] = [this.scene.entities.get(id), this.scene.motion(id)];
    if (!entity || !motion) return;
    const stranger = entity.inert ? EntityKind.CORPSE : EntityKind.DRIFTER;
    const kind = (this.sample || entity.kind === 0 ? member(EntityKind, entity.kind) : undefined) ?? stranger;
    const name = kind === EntityKind.DOOR ? "Door" : "";
    const unset = { pace: 0, health: 0, maxHealth: 0, buffs: [], items: [], dropped: false, blocks: [], open: false };
    this.actors.set(id, { id, kind, motion, grounding: new Grounding(), name, look: id, ...unset });
    for (const slot of entity.slots.keys()) this.restate(id, slot);
  }

  leave(id: number): void {
    this.actors.delete(id);
    this.built.delete(id);
  }

  restate(id: number, index: number): void {
    const [actor, slot, data] = [this.actors.get(id), member(PublicSlot, index), this.scene.slot(id, index)];
    if (!actor || !this.sample) return;
    if (slot === PublicSlot.APPEARANCE) {
      ({ name: actor.name, dropped: actor.dropped } = fromBinary(AppearanceSchema, data));
      if (actor.kind === EntityKind.PLAYER)
        actor.look = Array.from(actor.name).reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) >>> 0, 0);
    } else if (slot === PublicSlot.VITALS) {
      ({ health: actor.health, maxHealth: actor.maxHealth } = fromBinary(VitalsSchema, data));
    } else if (slot === PublicSlot.BUFFS) {
      actor.buffs = fromBinary(BuffsSchema, data).buffs.flatMap(({ kind }) =>
        kind in Buff_Kind ? [Buff_Kind[kind].toLowerCase()] : [],
      );
    } else if (slot === PublicSlot.BAG) {
      actor.items = fromBinary(BagSchema, data).items;
    } else if (slot === PublicSlot.SHAPE) {
      const { blocks, open } = fromBinary(ShapeSchema, data);
      actor.blocks = blocks.flatMap(({ min, max }) => (min && max ? [{ min, max }] : []));
      actor.open = open;
      this.built.set(id, actor);
    }
  }

  /** Takes this frame's positions from the scene, and lifts those that are under the ground. */
  move(terrain: Terrain): void {
    for (const actor of this.built.values()) actor.motion = this.scene.motion(actor.id) ?? actor.motion;
    const carriers = [...this.built.values()].filter(({ kind }) => CARRIERS.includes(kind));
    const ground = { terrain, decks: carriers.flatMap(({ blocks, motion }) => blocks.map((block) => prismOf(block, motion))) };
    for (const actor of this.actors.values()) {
      const motion = this.scene.motion(actor.id);
      if (!motion || this.built.has(actor.id)) continue;
      const aboard = this.scene.aboard(actor.id);
      actor.motion = actor.grounding.lift(motion, ground, aboard !== undefined);
      actor.pace = paceOf(aboard?.motion ?? motion);
    }
  }

  /** The shut doors and the carriers, with the one that the player rides even if its shape is not known. */
  structures(ridden: number | undefined): Structure[] {
    const carrier = this.actors.get(ridden ?? 0);
    const solid = new Set([...this.built.values()].filter(({ open }) => !open));
    if (carrier) solid.add(carrier);
    return [...solid].map(({ id, kind, motion, blocks }) => ({ id, motion, blocks, isCarrier: CARRIERS.includes(kind) }));
  }

  /** The actors within `range` that pass a test, nearest first. */
  around(centre: Vector, range: number, test: (actor: Actor) => boolean): Actor[] {
    const away = ({ motion }: Actor): number => metres(motion.position, centre);
    return [...this.actors.values()]
      .filter((actor) => test(actor) && away(actor) <= range)
      .sort((a, b) => away(a) - away(b));
  }
}
