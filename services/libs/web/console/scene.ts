// A zone's map as seen from above, with the colours that the map and its legends share.

import type { CellLoad, EntityClass, Inspection, Seen, ZoneMap } from "./api.js";
import type { Point } from "./camera.js";

export const CLASS_COLOURS: Record<EntityClass, string> = { player: "#7fdcff", creature: "#ff9f6b", inert: "#98a4b8" };
export const CHOSEN_COLOUR = "#ffd166";
/** For whatever is in a sphere of influence for a reason other than being near. */
export const LINK_COLOUR = "#4ade9b";

/** From 0 for an idle cell to 1 for the busiest. */
export function loadColour(share: number): string {
  return `hsl(${215 + 85 * share} ${38 + 10 * share}% ${12 + 22 * share}%)`;
}

export function reasonColour(reason: string): string {
  if (reason === "self") return CHOSEN_COLOUR;
  return reason === "near" ? "#e4eaf4" : LINK_COLOUR;
}

export function population({ players, creatures, inert }: CellLoad): number {
  return players + creatures + inert;
}

export class Scene {
  /** The cells above one another, added up. */
  readonly columns = new Map<string, CellLoad>();
  /** The chosen player's sphere of influence, by entity. */
  readonly seen: Map<number, Seen>;
  /** The population that gets the strongest shade. */
  readonly busiest: number;

  constructor(readonly map: ZoneMap) {
    for (const load of map.cells) {
      const key = `${load.cell[0]} ${load.cell[2]}`;
      const column = this.columns.get(key);
      if (column) for (const part of ["players", "creatures", "inert", "moving"] as const) column[part] += load[part];
      else this.columns.set(key, { ...load });
    }
    this.busiest = [...this.columns.values()].reduce((most, column) => Math.max(most, population(column)), 10);
    this.seen = new Map(map.player?.sees.map((seen) => [seen.entity, seen]));
  }

  columnAt({ x, z }: Point): CellLoad | undefined {
    return this.columns.get(`${Math.floor(x / this.map.cell_size)} ${Math.floor(z / this.map.cell_size)}`);
  }

  zoneCorners(): [Point, Point] {
    const { min, max } = this.map;
    return [
      { x: min[0], z: min[2] },
      { x: max[0], z: max[2] },
    ];
  }

  /** The corners of the cells within `reach` of one. */
  cellCorners(x: number, z: number, reach = 0): [Point, Point] {
    const corner = (offset: number): Point => ({ x: (x + offset) * this.map.cell_size, z: (z + offset) * this.map.cell_size });
    return [corner(-reach), corner(reach + 1)];
  }

  viewCorners(player: Inspection): [Point, Point] {
    return this.cellCorners(player.cell_x, player.cell_z, this.map.view_cells);
  }
}
