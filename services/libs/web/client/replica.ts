// The player's view exactly as of the newest tick.
//
// An entity is in view while either lane has it. Enters and leaves are derived from that union after
// a whole tick, so a change of lane is neither.

import { violation } from "./error.js";
import type { Effect } from "./event.js";
import type * as wire from "./generated/client_pb.js";
import { packedEnters } from "./packed/enters.js";
import type { Predictor } from "./packed/predictor.js";
import { packedRows } from "./packed/rows.js";
import { type Enter, type Path, rows, samePath } from "./wire.js";

const SHARED = 1;
const PERSONAL = 2;
/** More than any zone holds. */
const MAX_ENTITIES = 250_000;
const MAX_EFFECT_TARGETS = 250_000;
const MAX_SLOTS = 256;
const MAX_EFFECT_BYTES = 1024;

export const NO_BYTES: Uint8Array = new Uint8Array();

/** None is empty. */
type Slots = Map<number, Uint8Array>;

export interface Known {
  kind: number;
  inert: boolean;
  path: Path;
  slots: Slots;
  lanes: number;
}

export type Change =
  | { type: "entered"; id: number; known: Known }
  | { type: "moved"; id: number; path: Path }
  | { type: "restated"; id: number; slot: number; data: Uint8Array }
  | { type: "left"; id: number }
  | { type: "effect"; effect: Effect };

export function setSlot(slots: Slots, index: number, data: Uint8Array): void {
  slots.delete(index);
  // Copied, or a slot that never changes would keep its whole frame in memory.
  if (data.length > 0 && slots.size < MAX_SLOTS) slots.set(index, new Uint8Array(data));
}

export class Replica {
  readonly #entities = new Map<number, Known>();
  /** The parts of a snapshot so far. */
  readonly #next = new Map<number, Known>();

  constructor(private readonly predictor: Predictor) {}

  get entities(): ReadonlyMap<number, Readonly<Known>> {
    return this.#entities;
  }

  /** Forgets a snapshot that a broken connection left unfinished. */
  abandonSnapshot(): void {
    this.#next.clear();
  }

  clear(): void {
    this.#entities.clear();
  }

  applyTick(tick: wire.Tick): Change[] {
    const changes: Change[] = [];
    const blocks = lanes(tick);
    for (const [lane, block] of blocks) this.#applyBlock(block, lane, tick.number, changes);
    for (const id of blocks.flatMap(([, block]) => block.leaves)) {
      if (this.#entities.get(id)?.lanes !== 0) continue;
      this.#entities.delete(id);
      changes.push({ type: "left", id });
    }
    return changes.concat(splitEffects(blocks.flatMap(([, block]) => block.effects)));
  }

  /** Keeps a snapshot part's entities for `finishSnapshot`. */
  addPart({ tick }: wire.Snapshot): void {
    if (!tick) return;
    for (const [lane, block] of lanes(tick)) {
      for (const entity of enters(block, tick.number)) {
        const known = whole(entity, lane);
        const first = this.#next.get(entity.id);
        if (first) first.lanes |= lane;
        else this.#next.set(entity.id, known);
        checkSize(this.#next);
      }
    }
  }

  /** Makes the snapshot the replica. The changes are the difference. */
  finishSnapshot(): Change[] {
    const changes: Change[] = [];
    for (const id of this.#entities.keys()) {
      if (this.#next.has(id)) continue;
      this.#entities.delete(id);
      changes.push({ type: "left", id });
    }
    for (const [id, known] of this.#next) this.#replace(id, known, changes);
    this.#next.clear();
    return changes;
  }

  #applyBlock(block: wire.Block, lane: number, tick: number, changes: Change[]): void {
    for (const entity of enters(block, tick)) {
      const before = this.#entities.get(entity.id)?.lanes ?? 0;
      if (before & lane) throw violation(`entity ${entity.id} entered twice`);
      this.#replace(entity.id, whole(entity, before | lane), changes);
    }
    for (const [id, path] of rows(block, tick)) {
      const known = this.#member(id, lane);
      path.teleports = known.path.teleports;
      known.path = path;
      changes.push({ type: "moved", id, path });
    }
    for (const bytes of block.packed) {
      for (const row of packedRows(bytes)) {
        const known = this.#member(row.id, lane);
        known.path = this.predictor.next(known.path, row, tick);
        changes.push({ type: "moved", id: row.id, path: known.path });
      }
    }
    for (const { id, trajectory, slots } of block.changes) {
      const known = this.#member(id, lane);
      if (trajectory) {
        known.path = trajectory;
        changes.push({ type: "moved", id, path: trajectory });
      }
      for (const { index, data } of slots) {
        setSlot(known.slots, index, data);
        changes.push({ type: "restated", id, slot: index, data });
      }
    }
    for (const { source, targets } of block.effects) {
      for (const id of source === 0 ? targets : [source, ...targets]) this.#member(id, lane);
    }
    for (const id of block.leaves) this.#member(id, lane).lanes &= ~lane;
  }

  #replace(id: number, known: Known, changes: Change[]): void {
    const old = this.#entities.get(id);
    if (old) {
      if (!samePath(old.path, known.path)) changes.push({ type: "moved", id, path: known.path });
      for (const slot of new Set([...known.slots.keys(), ...old.slots.keys()])) {
        const [was, data] = [old.slots.get(slot) ?? NO_BYTES, known.slots.get(slot) ?? NO_BYTES];
        if (was.length !== data.length || was.some((byte, index) => byte !== data[index])) {
          changes.push({ type: "restated", id, slot, data });
        }
      }
    } else {
      changes.push({ type: "entered", id, known: { ...known, slots: new Map(known.slots) } });
    }
    this.#entities.set(id, known);
    checkSize(this.#entities);
  }

  #member(id: number, lane: number): Known {
    const known = this.#entities.get(id);
    if (!known || !(known.lanes & lane)) throw violation(`entity ${id} was named before its enter`);
    return known;
  }
}

function lanes({ shared, personal }: wire.Tick): (readonly [lane: number, block: wire.Block])[] {
  return [...shared.map((block) => [SHARED, block] as const), ...personal.map((block) => [PERSONAL, block] as const)];
}

function* enters(block: wire.Block, tick: number): Generator<Enter> {
  yield* block.enters;
  for (const message of block.packedEnters) yield* packedEnters(message, tick);
}

function whole({ kind, inert, trajectory, slots }: Enter, lanes: number): Known {
  if (!trajectory) throw violation("an enter has no trajectory");
  const known: Known = { kind, inert, path: trajectory, slots: new Map(), lanes };
  for (const { index, data } of slots) setSlot(known.slots, index, data);
  return known;
}

/** Joins the records of each effect, and makes one change for each of its targets. */
function splitEffects(records: wire.Effect[]): Change[] {
  if (records.reduce((sum, { targets }) => sum + targets.length, 0) > MAX_EFFECT_TARGETS) {
    throw violation(`a tick's effects have over ${MAX_EFFECT_TARGETS} targets`);
  }
  const joined = new Map<number, wire.Effect>();
  for (const record of records) {
    if (record.targets.length !== record.amounts.length) throw violation("an effect's columns differ in length");
    const { targets, amounts, source } = joined.get(record.number) ?? { ...record, targets: [], amounts: [] };
    // In place, since a copy for each record would take quadratic time.
    for (const target of record.targets) targets.push(target);
    for (const amount of record.amounts) amounts.push(amount);
    joined.set(record.number, { ...record, source: Math.max(source, record.source), targets, amounts });
  }
  const inOrder = [...joined.values()].sort((a, b) => a.number - b.number);
  return inOrder.flatMap(({ kind, urgent, data, source, targets, amounts }) => {
    if (data.length > MAX_EFFECT_BYTES) throw violation("an effect's data is over its limit");
    return (targets.length > 0 ? targets : [undefined]).map((target, row): Change => ({
      type: "effect",
      effect: { kind, urgent, data, source: source === 0 ? undefined : source, target, amount: amounts[row] ?? 0 },
    }));
  });
}

function checkSize(entities: Map<number, Known>): void {
  if (entities.size > MAX_ENTITIES) throw violation(`a view holds over ${MAX_ENTITIES} entities`);
}
