// Reads `Block.packed_enters` into the same enters that the plain field holds.

import { violation } from "../error.js";
import type { PackedEnters } from "../generated/client_pb.js";
import type { Enter, Path } from "../wire.js";
import { BitReader, atMost, checkedCoordinate } from "./bits.js";

const MAX_SLOTS = 256;
const MAX_REPEATED_BYTES = 16;

export function* packedEnters({ count, rows, slotData }: PackedEnters, tick: number): Generator<Enter> {
  const reader = new BitReader(rows);
  const slots = new SlotReader(reader, slotData);
  let id = 0;
  let traits = { kind: 0, inert: false, pose: 0 };
  let previous: Path | undefined;
  for (let index = 0; index < count; index++) {
    id = reader.id(3, id);
    if (reader.flag()) traits = { kind: reader.number(2), inert: reader.flag(), pose: reader.number(0) };
    const trajectory = readPath(reader, previous, traits.pose, tick);
    previous = trajectory;
    yield { id, kind: traits.kind, inert: traits.inert, trajectory, slots: slots.ofNextRow() };
  }
  reader.finish();
  slots.finish();
}

function readPath(reader: BitReader, previous: Path | undefined, pose: number, tick: number): Path {
  const teleports = reader.number(0);
  const startTick = tick - reader.number(3);
  if (startTick < 0) throw violation("a packed enter starts before tick 0");
  const x = checkedCoordinate((previous?.x ?? 0) + reader.signed(10));
  const y = checkedCoordinate((previous?.y ?? 0) + reader.signed(2));
  const z = checkedCoordinate((previous?.z ?? 0) + reader.signed(10));
  const heading = reader.bits(9) - 180;
  const isMoving = reader.flag();
  const vx = isMoving ? reader.signed(8) : 0;
  const vy = isMoving ? reader.signed(2) : 0;
  const vz = isMoving ? reader.signed(8) : 0;
  const fall = reader.flag() ? reader.signed(4) : undefined;
  return { startTick, x, y, z, vx, vy, vz, heading, headingHundredths: 0, pose, fall, teleports, carrier: 0 };
}

/** The slots of one message, whose indices and lengths are among its rows' bits. */
class SlotReader {
  #usedBytes = 0;
  readonly #lastByIndex = new Map<number, Uint8Array>();

  constructor(
    private readonly reader: BitReader,
    private readonly data: Uint8Array,
  ) {}

  ofNextRow(): Enter["slots"] {
    const count = atMost(MAX_SLOTS, "a packed enter's count of slots", this.reader.number(1));
    const slots: Enter["slots"] = [];
    while (slots.length < count) {
      const index = atMost(MAX_SLOTS - 1, "a packed slot's index", this.reader.number(1));
      const length = this.reader.number(3);
      slots.push({ index, data: length === 0 ? this.#repeat(index) : this.#take(index, length) });
    }
    return slots;
  }

  finish(): void {
    if (this.#usedBytes < this.data.length) throw violation("data is left after the last packed slot");
  }

  #take(index: number, length: number): Uint8Array {
    const data = this.data.subarray(this.#usedBytes, this.#usedBytes + length);
    if (data.length < length) throw violation("a packed slot's data is cut short");
    this.#usedBytes += length;
    this.#lastByIndex.set(index, data);
    return data;
  }

  #repeat(index: number): Uint8Array {
    const data = this.#lastByIndex.get(index);
    if (!data) throw violation("a packed slot repeats one that has not come");
    atMost(MAX_REPEATED_BYTES, "the length of a repeated slot", data.length);
    return data;
  }
}
