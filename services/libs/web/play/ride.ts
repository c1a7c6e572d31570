// The player's stay on a carrier: where it is aboard, and where that is in the world as the carrier is drawn.

import { type Aboard, type Motion, standing, toCarrier, toWorld } from "../client/index.js";
import { type Flat, covers } from "./outline.js";
import { type Block, type Structure, prismOf } from "./structure.js";

/** Half the width of the deck that is assumed under a player whom another game has put on a carrier. */
const PAD_METRES = 0.3;

export class Ride {
  /** As last drawn. `undefined` while a placement waits for its carrier to come into view. */
  #carrier: Structure | undefined;
  readonly #pad: Block;

  /** With the place where the ride begins. */
  constructor(private readonly start: Aboard) {
    const { position, floor } = start.motion;
    const { x, z } = position;
    const y = floor ?? position.y;
    this.#pad = { min: { x: x - PAD_METRES, y, z: z - PAD_METRES }, max: { x: x + PAD_METRES, y, z: z + PAD_METRES } };
  }

  /** For a player who has walked or jumped aboard. */
  static board(carrier: Structure, motion: Motion): Ride {
    const ride = new Ride({ carrier: carrier.id, motion: toCarrier(motion, frameOf(carrier)) });
    ride.#carrier = carrier;
    return ride;
  }

  get id(): number {
    return this.start.carrier;
  }

  get isWaiting(): boolean {
    return this.#carrier === undefined;
  }

  aboard(motion: Motion): Aboard {
    return this.#carrier ? { carrier: this.id, motion: toCarrier(motion, frameOf(this.#carrier)) } : this.start;
  }

  /** Takes the player, and a destination on the deck, to where the carrier is now. */
  follow(carrier: Structure, motion: Motion, destination: Flat | undefined): [Motion, Flat | undefined] {
    const [before, now] = [this.#carrier, frameOf(carrier)];
    const carried = toWorld(this.aboard(motion).motion, now);
    this.#carrier = carrier;
    if (!before || !destination) return [carried, destination];
    if (!before.blocks.some((block) => covers(prismOf(block, before.motion).outline, destination))) return [carried, destination];
    return [carried, toWorld(toCarrier(standing({ ...destination, y: 0 }), frameOf(before)), now).position];
  }

  /** The carrier, with something to stand on if its shape is not known. */
  withDeck(carrier: Structure): Structure {
    return carrier.blocks.length > 0 ? carrier : { ...carrier, blocks: [this.#pad], isCarrier: true };
  }
}

/** Without its velocity, so that the player's stays its own pace, aboard and after stepping off. */
function frameOf({ motion }: Structure): Motion {
  return standing(motion.position, motion.heading);
}
