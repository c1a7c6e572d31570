// The numbers of the packed encoding, read from the highest bit of each byte down.

import { violation } from "../error.js";

/** No number has more bits than this after its leading 1. */
export const MAX_ORDER = 30;
const ID_LIMIT = 2 ** 31;
const COORDINATE_LIMIT = 2 ** 30;

/** Every method throws `BAD_FRAME` where the protocol names an error. `order` is the protocol's `k`. */
export class BitReader {
  #position = 0;

  constructor(private readonly bytes: Uint8Array) {}

  flag(): boolean {
    return this.#bit() === 1;
  }

  /** At most 31. */
  bits(count: number): number {
    let value = 0;
    for (let read = 0; read < count; read++) value = (value << 1) | this.#bit();
    return value;
  }

  number(order: number): number {
    let width = order;
    while (!this.flag()) {
      width += 1;
      if (width > MAX_ORDER) throw violation("a packed number is too long");
    }
    return (1 << width) - (1 << order) + this.bits(width);
  }

  signed(order: number): number {
    const folded = this.number(order);
    return (folded >>> 1) ^ -(folded & 1);
  }

  /** `previous` is 0 for the first. */
  id(order: number, previous: number): number {
    const id = previous + 1 + this.number(order);
    if (id >= ID_LIMIT) throw violation("a packed id is 2^31 or more");
    return id;
  }

  finish(): void {
    if (8 * this.bytes.length - this.#position >= 8) throw violation("bytes are left after the last packed row");
  }

  #bit(): number {
    const byte = this.bytes[this.#position >>> 3];
    if (byte === undefined) throw violation("packed rows are cut short");
    const shift = 7 - (this.#position & 7);
    this.#position += 1;
    return (byte >>> shift) & 1;
  }
}

export function atMost(most: number, what: string, value: number): number {
  if (value > most) throw violation(`${what} is over ${most}`);
  return value;
}

export function checkedCoordinate(centimetres: number): number {
  if (Math.abs(centimetres) >= COORDINATE_LIMIT) throw violation("a packed position or fall reaches 2^30 cm");
  return centimetres;
}
