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
  VitalsSchema,
} from "./generated/sample_pb.js";

export interface Actor {
  readonly id: number;
  readonly kind: EntityKind;
  /** Where it is drawn in this frame. */
  motion: Motion;
  name: string;
  /** Picks its clothes. A player's is the same on every screen and in every zone. */
  look: number;
  health: number;
  /** 0 for what cannot be hurt. */
  maxHealth: number;
  buffs: string[];
  /** What a corpse holds. */
  items: Item[];
}

export const isDead = ({ health, maxHealth }: Actor): boolean => maxHealth > 0 && health === 0;

export const metres = (a: Vector, b: Vector): number => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

/** The member of a generated enum that has a number, if this page knows one. */
export function member<T extends number>(type: Record<string, T | string>, number: number): T | undefined {
  return number in type ? (number as T) : undefined;
}

export class Cast {
  readonly actors = new Map<number, Actor>();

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
    this.actors.set(id, { id, kind, motion, name: "", look: id, health: 0, maxHealth: 0, buffs: [], items: [] });
    for (const slot of entity.slots.keys()) this.restate(id, slot);
  }

  restate(id: number, index: number): void {
    const [actor, slot, data] = [this.actors.get(id), member(PublicSlot, index), this.scene.slot(id, index)];
    if (!actor || !this.sample) return;
    if (slot === PublicSlot.APPEARANCE) {
      actor.name = fromBinary(AppearanceSchema, data).name;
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
    }
  }

  /** Takes this frame's positions from the scene. */
  move(): void {
    for (const actor of this.actors.values()) actor.motion = this.scene.motion(actor.id) ?? actor.motion;
  }

  /** The actors within `range` that pass a test, nearest first. */
  around(centre: Vector, range: number, test: (actor: Actor) => boolean): Actor[] {
    const away = ({ motion }: Actor): number => metres(motion.position, centre);
    return [...this.actors.values()]
      .filter((actor) => test(actor) && away(actor) <= range)
      .sort((a, b) => away(a) - away(b));
  }
}
