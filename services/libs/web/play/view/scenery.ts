// How each zone looks. Without a level the server knows only a navmesh, so what fills its holes is this page's own.

import type { Vector } from "../../client/index.js";
import { type Area, holds, squares } from "../mesh.js";
import type { Terrain } from "../terrain.js";
import { noise } from "./brush.js";
import type { PropName } from "./props.js";

interface Theme {
  /** The ground's hue, saturation and lightness. */
  ground: [number, number, number];
  /** What lies where there is no ground. */
  beyond: string;
  flowers: string;
  /** What grows here and there, and how far the paving round the entrance reaches. */
  growth?: PropName;
  plazaMetres: number;
  hasTown?: boolean;
}

const PLAIN: Theme = { ground: [150, 16, 44], beyond: "#171b26", flowers: "#b9d6c4", plazaMetres: 0 };

const THEMES: Record<string, Theme | undefined> = {
  harbour: {
    ground: [98, 36, 50],
    beyond: "#3b86ad",
    flowers: "#fff3c4",
    growth: "tree",
    plazaMetres: 30,
    hasTown: true,
  },
  marsh: { ground: [128, 20, 33], beyond: "#16241f", flowers: "#c5a8f0", growth: "willow", plazaMetres: 6 },
  lair: { ground: [350, 13, 23], beyond: "#8f2c12", flowers: "#ff8a3c", growth: "rock", plazaMetres: 6 },
  crypt: { ground: [232, 12, 21], beyond: "#07080d", flowers: "#8fe6d2", growth: "tomb", plazaMetres: 6 },
  "proving-ground": { ground: [42, 38, 62], beyond: "#3a3226", flowers: "#8c7a52", plazaMetres: 30 },
};

/**
 * These follow the sample game's town.rs, and a browser test holds them to its navmesh. They cannot be
 * derived from that, since a house and water are the same hole in it.
 */
export const TOWN: Area = { west: -520, east: 720, north: -840, south: -70 };
export const INLET: Area = { west: -300, east: 1000, north: -440, south: -400 };
/** From the gate, over the plaza, to the way to the marsh. */
export const ROAD: Area = { west: -4, east: 4, north: TOWN.south, south: 124 };
const SQUARE_METRES = 10;
const LAMPS = 12;

interface Prop extends Vector {
  name: PropName;
  variant: number;
}

export class Scenery {
  readonly theme: Theme;
  readonly #lamps: Prop[] = [];
  readonly #props = new Map<number, Prop | undefined>();

  constructor(
    readonly terrain: Terrain,
    sample: boolean,
  ) {
    this.theme = (sample ? THEMES[terrain.zone.name] : undefined) ?? PLAIN;
    const radius = this.theme.plazaMetres + 1;
    for (let lamp = 0; lamp < LAMPS && radius > 20; lamp++) {
      const angle = ((lamp + 0.5) / LAMPS) * 2 * Math.PI;
      this.#lamps.push({
        name: "lamp",
        variant: lamp % 2,
        x: Math.sin(angle) * radius,
        y: 0,
        z: Math.cos(angle) * radius,
      });
    }
  }

  inTown(x: number, z: number): boolean {
    return this.theme.hasTown === true && holds(TOWN, x, z);
  }

  isBuiltOn(x: number, z: number): boolean {
    return this.inTown(x, z) && !holds(INLET, x, z) && this.terrain.height(x, z) === undefined;
  }

  /** The height of the ground at a place, if it is open country. */
  wild(x: number, z: number): number | undefined {
    const isPaved =
      this.inTown(x, z) ||
      Math.hypot(x, z) < this.theme.plazaMetres ||
      (this.theme.hasTown === true && holds(ROAD, x, z));
    return isPaved ? undefined : this.terrain.height(x, z);
  }

  /** A level has none, since all that is drawn in it is solid. */
  props(area: Area): Prop[] {
    if (this.terrain.level) return [];
    const found = [...this.#lamps];
    for (const [column, row] of squares(area, SQUARE_METRES)) {
      const key = column * 65536 + row;
      if (!this.#props.has(key)) this.#props.set(key, this.#propOf(column, row));
      const prop = this.#props.get(key);
      if (prop) found.push(prop);
    }
    return found;
  }

  #propOf(column: number, row: number): Prop | undefined {
    const [x, z] = [(column + 0.5) * SQUARE_METRES, (row + 0.5) * SQUARE_METRES];
    const variant = Math.floor(noise(column, row, 1) * 12);
    if (this.isBuiltOn(x, z)) {
      const isWall = Math.min(x - TOWN.west, z - TOWN.north, TOWN.south - z) < SQUARE_METRES;
      return isWall ? { name: "wall", variant: 0, x, y: 0, z } : { name: "house", variant, x, y: 0, z };
    }
    const { growth, plazaMetres } = this.theme;
    const place = { x: x + noise(column, row, 2) * 8 - 4, z: z + noise(column, row, 3) * 8 - 4 };
    const y = this.wild(place.x, place.z);
    const isClearing = Math.hypot(x, z) < plazaMetres + 12 || Math.abs(x) < SQUARE_METRES;
    if (!growth || y === undefined || isClearing || noise(column, row, 4) > 0.2) return undefined;
    return { name: growth, variant: variant % 4, y, ...place };
  }
}
