// The hint that shows beside a door, and the key that works it.

import type { Vector } from "../client/index.js";
import { type Actor, type Cast, metres } from "./cast.js";
import { EntityKind } from "./generated/sample_pb.js";
import { byId, show, write } from "./hud/dom.js";
import type { Act } from "./requests.js";
import { REACH_METRES } from "./targeting.js";

export class Doors {
  #near: Actor | undefined;

  constructor(
    private readonly cast: Cast,
    act: Act,
  ) {
    byId("do-door").onclick = () => {
      if (this.#near) act({ case: "door", value: this.#near.id });
    };
  }

  /** With the player's position, unless it cannot act. */
  frame(position: Vector | undefined): void {
    const doors = [...this.cast.built.values()].filter(({ kind }) => kind === EntityKind.DOOR);
    const away = ({ motion }: Actor): number => (position ? metres(motion.position, position) : Infinity);
    this.#near = doors.filter((door) => away(door) <= REACH_METRES.door).sort((a, b) => away(a) - away(b))[0];
    show("do-door", this.#near !== undefined);
    if (this.#near) write("door-verb", this.#near.open ? "Shut the door" : "Open the door");
  }
}
