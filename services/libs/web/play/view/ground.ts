// The ground, painted into tiles as they come into view, so that a frame only copies them.

import { type Area, type Triangle, normalOf, squares } from "../mesh.js";
import { type Context, flatten, hsl, noise, oval, shape, stroke, surface } from "./brush.js";
import { type Camera, type Pixel, RISE, TILT, footprint, project } from "./camera.js";
import { Cutaway } from "./cutaway.js";
import { paintLevel } from "./masonry.js";
import { MORTAR, pave } from "./paving.js";
import { INLET, type Scenery, TOWN } from "./scenery.js";

const TILE_PIXELS = 256;
/** How far the shore's edge shows below the ground, and how far a detail reaches from its place. */
const SHORE_METRES = 1.2;
const DETAIL_METRES = 4;
/** After a zoom, a frame paints new tiles for this long, and stretches old ones over the rest. */
const REPAINT_MS = 6;
/** What is this much higher than a figure's point in the same pixel is in front of it. */
const IN_FRONT_METRES = 0.15;

export class Ground {
  /** The least recently drawn come first. */
  readonly #tiles = new Map<string, HTMLCanvasElement>();
  /** For a level's tiles, the height of the point that each pixel shows. */
  readonly #heights = new WeakMap<HTMLCanvasElement, Float32Array>();
  readonly #cutaway: Cutaway;

  constructor(
    readonly scenery: Scenery,
    readonly scale: number,
    /** The height from which a level is left out. */
    readonly ceiling: number,
    /** The ground at the last zoom or ceiling, until this one has covered the screen. */
    private standIn: Ground | undefined,
  ) {
    this.#cutaway = new Cutaway(scenery.terrain, ceiling);
  }

  draw(context: Context, camera: Camera): void {
    const { left, top, width, height } = camera;
    const shown = [...squares({ west: left, east: left + width, north: top, south: top + height }, TILE_PIXELS)];
    const untilMs = this.standIn ? performance.now() + REPAINT_MS : Infinity;
    if (this.standIn) this.standIn.#stretch(context, camera);
    let [painted, missing] = [0, 0];
    for (const [column, row] of shown) {
      const key = `${column} ${row}`;
      if (!this.#tiles.has(key) && painted++ > 0 && performance.now() > untilMs) {
        missing += 1;
        continue;
      }
      const tile = this.#tiles.get(key) ?? this.#paint(column, row);
      this.#tiles.delete(key);
      this.#tiles.set(key, tile);
      context.drawImage(tile, column * TILE_PIXELS - left, row * TILE_PIXELS - top);
    }
    if (missing === 0) this.standIn = undefined;
    for (const key of this.#tiles.keys()) {
      if (this.#tiles.size <= 3 * shown.length) break;
      this.#tiles.delete(key);
    }
  }

  /** How many pixels of a figure, from its feet at the height `y` up to `most`, are behind a level's wall. */
  hiddenPixels(camera: Camera, feet: Pixel, y: number, most: number): number {
    if (!this.scenery.terrain.level) return 0;
    const x = feet.x + camera.left;
    for (let up = 0; up < most; up++) {
      const down = feet.y + camera.top - up;
      const [column, row] = [Math.floor(x / TILE_PIXELS), Math.floor(down / TILE_PIXELS)];
      const tile = this.#tiles.get(`${column} ${row}`);
      const shown = tile && this.#heights.get(tile)?.[(down - row * TILE_PIXELS) * TILE_PIXELS + x - column * TILE_PIXELS];
      if (shown === undefined || shown < y + up / (this.scale * RISE) + IN_FRONT_METRES) return up;
    }
    return most;
  }

  /** Draws the tiles that it has at another scale than their own. */
  #stretch(context: Context, camera: Camera): void {
    if (this.standIn) {
      this.standIn.#stretch(context, camera);
    } else {
      context.fillStyle = hsl(...this.scenery.theme.ground);
      context.fillRect(0, 0, camera.width, camera.height);
    }
    const size = (TILE_PIXELS * camera.scale) / this.scale;
    for (const [column, row] of squares(
      { west: camera.left, east: camera.left + camera.width, north: camera.top, south: camera.top + camera.height },
      size,
    )) {
      const tile = this.#tiles.get(`${column} ${row}`);
      if (tile) context.drawImage(tile, column * size - camera.left, row * size - camera.top, size + 1, size + 1);
    }
  }

  #paint(column: number, row: number): HTMLCanvasElement {
    const { scenery, scale } = this;
    const { terrain, theme } = scenery;
    const context = surface(TILE_PIXELS, TILE_PIXELS, false);
    context.fillStyle = theme.beyond;
    context.fillRect(0, 0, TILE_PIXELS, TILE_PIXELS);
    const size = TILE_PIXELS / scale;
    if (terrain.level) {
      const tile = { corner: { x: column * size, y: row * size }, scale };
      this.#heights.set(context.canvas, paintLevel(context, tile, terrain.level, this.#cutaway));
      return context.canvas;
    }
    context.setTransform(scale, 0, 0, scale, -column * TILE_PIXELS, -row * TILE_PIXELS);
    const from = { x: column * size - DETAIL_METRES, y: row * size - DETAIL_METRES };
    const to = { x: (column + 1) * size + DETAIL_METRES, y: (row + 1) * size + DETAIL_METRES };
    const heights = terrain
      .near(footprint(from, to, terrain.lowest, terrain.highest))
      .flatMap((face) => face.map(({ y }) => y));
    const area = footprint(
      from,
      to,
      terrain.lowest,
      heights.reduce((a, b) => Math.max(a, b), terrain.lowest),
    );
    const faces = terrain.triangles.length > 0 ? terrain.near(area) : halves(terrain.bounds, terrain.lowest);
    // Decks lie over the paving: the bridge, and the market hall's ramp and upper floor.
    const isDeck = ([a, b, c]: Triangle): boolean => scenery.inTown(a.x, a.z) && Math.max(a.y, b.y, c.y) > 0;
    const land = faces.filter((face) => !isDeck(face)).sort((a, b) => a[0].y - b[0].y);

    if (theme.hasTown) this.#paintWater(context, area);
    for (const face of land) this.#paintFace(context, face, "#5f5648", -SHORE_METRES);
    for (const face of land) this.#paintFace(context, face, this.#colourOf(face), 0);
    this.#paintDetails(context, area);
    context.save();
    const [east, south] = [project(1, 0, 0), project(0, 0, 1)];
    context.transform(east.x, east.y, south.x, south.y, 0, 0);
    pave(context, footprint(from, to, 0, 0), scenery);
    context.restore();
    const decks = faces.filter(isDeck);
    for (const { x, y, z } of decks.flat()) stroke(context, "#4f3826", 0.5, flatten([x, 0, z], [x, y - 0.3, z]));
    for (const face of decks) this.#paintFace(context, face, "#6a4a30", -0.5);
    for (const face of decks) this.#paintFace(context, face, hsl(30, 38, 54 + light(face)), 0);
    return context.canvas;
  }

  #colourOf(face: Triangle): string {
    const [a, b, c] = face;
    if (this.scenery.inTown((a.x + b.x + c.x) / 3, (a.z + b.z + c.z) / 3)) return MORTAR;
    const [hue, saturation, lightness] = this.scenery.theme.ground;
    return hsl(hue - (a.y - this.scenery.terrain.lowest) * 0.6, saturation, lightness + light(face));
  }

  #paintFace(context: Context, [a, b, c]: Triangle, colour: string, lift: number): void {
    const outline = flatten(...[a, b, c, a].map(({ x, y, z }): [number, number, number] => [x, y + lift, z]));
    shape(context, colour, outline);
    // Without it, the background shows through the seams.
    stroke(context, colour, 1.5 / this.scale, outline);
  }

  #paintWater(context: Context, area: Area): void {
    const fill = (colour: string, part: Area): void =>
      halves(part, 0).forEach((face) => this.#paintFace(context, face, colour, 0));
    fill("#5f5648", TOWN);
    fill(this.scenery.theme.beyond, INLET);
    for (const [column, row] of squares(area, 5)) {
      const [x, z] = [(column + noise(column, row, 5)) * 5, (row + noise(column, row, 6)) * 5];
      const at = project(x, 0, z);
      if (this.scenery.terrain.height(x, z) === undefined)
        stroke(context, "#69abc9", 0.1, [at.x - 0.7, at.y, at.x, at.y + 0.12, at.x + 0.7, at.y]);
    }
  }

  /** Patches, tufts and flowers, without which nothing would show that the player moves. */
  #paintDetails(context: Context, area: Area): void {
    const { ground, flowers } = this.scenery.theme;
    const scatter = (spacing: number, reach: number, paint: (x: number, y: number, chance: number) => void): void => {
      for (const [column, row] of squares(area, spacing)) {
        const [x, z] = [(column + noise(column, row, 7)) * spacing, (row + noise(column, row, 8)) * spacing];
        const y = this.scenery.wild(x, z);
        if (
          y === undefined ||
          this.scenery.wild(x + reach, z + reach) === undefined ||
          this.scenery.wild(x - reach, z - reach) === undefined
        )
          continue;
        const at = project(x, y, z);
        paint(at.x, at.y, noise(column, row, 9));
      }
    };
    scatter(7, DETAIL_METRES, (x, y, chance) => {
      const size = 1.5 + ((chance * 10) % 1) * (DETAIL_METRES - 1.5);
      oval(context, chance < 0.5 ? "rgb(10 40 30 / 0.06)" : "rgb(255 250 190 / 0.06)", x, y, size, size * TILT);
    });
    const tuft = hsl(ground[0] + 8, ground[1], ground[2] - 9);
    scatter(3, 0.3, (x, y, chance) => {
      stroke(context, tuft, 0.07, [x - 0.2, y - 0.26, x - 0.06, y, x, y - 0.36, x + 0.06, y, x + 0.22, y - 0.24]);
      if (chance < 0.22) oval(context, flowers, x, y - 0.4, 0.11);
    });
  }
}

function halves({ west, east, north, south }: Area, y: number): Triangle[] {
  const [first, last] = [
    { x: west, y, z: north },
    { x: east, y, z: south },
  ];
  return [
    [first, { x: west, y, z: south }, last],
    [first, last, { x: east, y, z: north }],
  ];
}

/** How much lighter a slope is for facing the sun in the south-west. */
function light(face: Triangle): number {
  const { x, y, z } = normalOf(face);
  return Math.min(Math.max(((z - x) / (y || 1)) * 40, -14), 14);
}
