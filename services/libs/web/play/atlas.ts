// Each zone's scenery, made when the zone is first visited.

import { zoneTemplate } from "../client/index.js";
import { Terrain } from "./terrain.js";
import { Scenery } from "./view/scenery.js";
import type { World } from "./world.js";

export class Atlas {
  readonly #made = new Map<string, Scenery>();

  constructor(readonly world: World) {}

  /** The scenery of the zone where new characters start. */
  get first(): Scenery {
    return this.scenery(this.world.zones.find(({ start }) => start)?.name ?? "");
  }

  /** All copies of an instanced zone share one. */
  scenery(zoneOrCopy: string): Scenery {
    const name = zoneTemplate(zoneOrCopy);
    const zone = this.world.zones.find((zone) => zone.name === name);
    if (!zone)
      throw new Error(`world.json has no zone "${name}", so the server has changed since this page was loaded`);
    const scenery = this.#made.get(name) ?? new Scenery(new Terrain(zone), this.world.sample);
    this.#made.set(name, scenery);
    return scenery;
  }
}
