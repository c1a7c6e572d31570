// The isometric projection. East runs down to the right, and north up to the right.

import type { Vector } from "../../client/index.js";
import type { Area } from "../mesh.js";
import type { Flat } from "../outline.js";

export interface Pixel {
  x: number;
  y: number;
}

/** How much a metre of depth and a metre of height are shortened on the screen. */
export const TILT = 0.56;
export const RISE = 0.9;
/** The way along which points share a pixel. */
export const TO_VIEWER: Vector = { x: Math.SQRT1_2, y: TILT / RISE, z: Math.SQRT1_2 };
/** CSS pixels per metre. */
const ZOOMS = [7, 10, 14, 19, 26, 36];

/** A point's place in the picture of the whole zone, in metres. */
export function project(x: number, y: number, z: number): Pixel {
  return { x: (x - z) * Math.SQRT1_2, y: (x + z) * Math.SQRT1_2 * TILT - y * RISE };
}

/** The way on the map that goes this far right and towards the viewer. */
export function towards(right: number, down: number): Flat {
  return { x: (down + right) * Math.SQRT1_2, z: (down - right) * Math.SQRT1_2 };
}

function unproject({ x, y }: Pixel, height: number): Flat {
  return towards(x, (y + height * RISE) / TILT);
}

/** The part of the map that can show in a box of the picture, with its ground between two heights. */
export function footprint(from: Pixel, to: Pixel, lowest: number, highest: number): Area {
  return {
    west: unproject(from, lowest).x,
    east: unproject(to, highest).x,
    north: unproject({ x: to.x, y: from.y }, lowest).z,
    south: unproject({ x: from.x, y: to.y }, highest).z,
  };
}

export class Camera {
  width = 0;
  height = 0;
  /** Canvas pixels per CSS pixel. */
  ratio = 1;
  /** The canvas's corner in the picture of the zone, in whole pixels, so that nothing shimmers. */
  left = 0;
  top = 0;
  #zoom = 3;

  /** Canvas pixels per metre. */
  get scale(): number {
    return (ZOOMS[this.#zoom] ?? 1) * this.ratio;
  }

  zoom(steps: number): void {
    this.#zoom = Math.min(Math.max(this.#zoom + steps, 0), ZOOMS.length - 1);
  }

  lookAt({ x, y, z }: Vector): void {
    const centre = project(x, y, z);
    this.left = Math.round(centre.x * this.scale) - (this.width >> 1);
    this.top = Math.round(centre.y * this.scale) - (this.height >> 1);
  }

  pixel(x: number, y: number, z: number): Pixel {
    const [point, scale] = [project(x, y, z), this.scale];
    return { x: Math.round(point.x * scale) - this.left, y: Math.round(point.y * scale) - this.top };
  }

  /** The place at a given height that a pixel shows. */
  place({ x, y }: Pixel, height: number): Flat {
    return unproject({ x: (x + this.left) / this.scale, y: (y + this.top) / this.scale }, height);
  }

  /** Whether a pixel is on the canvas, or within `metres` of it. */
  shows({ x, y }: Pixel, metres: number): boolean {
    const margin = metres * this.scale;
    return x > -margin && y > -margin && x < this.width + margin && y < this.height + margin;
  }
}
