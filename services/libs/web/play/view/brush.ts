// The few shapes that all of the art is made of, and a cache of finished pictures.

import { type Pixel, project } from "./camera.js";

export type Context = CanvasRenderingContext2D;

/** The same number from 0 up to 1 for the same whole numbers. */
export function noise(a: number, b: number, salt = 0): number {
  let bits = Math.imul(a, 0x27d4eb2d) ^ Math.imul(b, 0x165667b1) ^ Math.imul(salt, 0x9e3779b1);
  bits = Math.imul(bits ^ (bits >>> 15), 0x85ebca6b);
  return (Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35) >>> 0) / 2 ** 32;
}

export function hsl(hue: number, saturation: number, lightness: number, alpha = 1): string {
  return `hsl(${hue} ${saturation}% ${lightness}% / ${alpha})`;
}

export function surface(width: number, height: number, alpha = true): Context {
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [Math.max(Math.ceil(width), 1), Math.max(Math.ceil(height), 1)];
  return contextOf(canvas, alpha);
}

export function contextOf(canvas: HTMLCanvasElement, alpha = true): Context {
  const context = canvas.getContext("2d", { alpha });
  if (!context) throw new Error("this browser cannot draw on a canvas");
  return context;
}

export function oval(context: Context, colour: string, x: number, y: number, across: number, down = across): void {
  context.fillStyle = colour;
  context.beginPath();
  context.ellipse(x, y, across, down, 0, 0, 2 * Math.PI);
  context.fill();
}

/** Fills the polygon through x, y, x, y, ... */
export function shape(context: Context, colour: string, points: number[]): void {
  trace(context, points);
  context.closePath();
  context.fillStyle = colour;
  context.fill();
}

/** Draws a line with round ends through x, y, x, y, ... */
export function stroke(context: Context, colour: string, width: number, points: number[]): void {
  trace(context, points);
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.lineCap = context.lineJoin = "round";
  context.stroke();
}

function trace(context: Context, points: number[]): void {
  context.beginPath();
  for (let at = 0; at < points.length; at += 2) context.lineTo(points[at] ?? 0, points[at + 1] ?? 0);
}

/** Points in space as the x, y, x, y, ... of their picture. */
export function flatten(...corners: [x: number, y: number, z: number][]): number[] {
  return corners.map((corner) => project(...corner)).flatMap(({ x, y }) => [x, y]);
}

/** A picture, in units from its anchor: how far it reaches to each side, up and down, and how it is painted. */
export interface Art {
  reach: number;
  above: number;
  below: number;
  paint: (context: Context) => void;
}

export interface Sprite {
  image: HTMLCanvasElement;
  anchor: Pixel;
}

const MAX_SPRITES = 2000;

/** Paints each picture once, so that a frame only copies pixels. */
export class Sprites {
  readonly #made = new Map<string, Sprite>();

  /** With `scale` pixels to a unit. */
  constructor(readonly scale: number) {}

  get(key: string, art: () => Art): Sprite {
    let sprite = this.#made.get(key);
    if (sprite) return sprite;
    const { reach, above, below, paint } = art();
    const anchor = { x: Math.ceil(reach * this.scale), y: Math.ceil(above * this.scale) };
    const context = surface(2 * anchor.x, anchor.y + below * this.scale);
    context.setTransform(this.scale, 0, 0, this.scale, anchor.x, anchor.y);
    paint(context);
    if (this.#made.size >= MAX_SPRITES) this.#made.clear();
    sprite = { image: context.canvas, anchor };
    this.#made.set(key, sprite);
    return sprite;
  }
}

/** Like `stamp`, for the rows of the picture from `top` down to `bottom`. */
export function stampRows(context: Context, { image, anchor }: Sprite, { x, y }: Pixel, top: number, bottom: number): void {
  const [width, height] = [image.width, bottom - top];
  if (height > 0) context.drawImage(image, 0, top, width, height, x - anchor.x, y - anchor.y + top, width, height);
}

export function stamp(context: Context, { image, anchor }: Sprite, { x, y }: Pixel): void {
  context.drawImage(image, x - anchor.x, y - anchor.y);
}
