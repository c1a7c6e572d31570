// The art for what stands still: houses, walls, trees, tombs and lamps. Each is anchored at the middle of its base.

import { type Art, type Context, flatten, hsl, oval, shape, stroke } from "./brush.js";
import { SHADOW } from "./figures.js";

/** Houses and walls fill one square of the town's lattice. */
const HALF = 5;

/** The south and east faces and the top of a square block. */
function block(
  context: Context,
  tone: (lightness: number) => string,
  [x, y, z]: [number, number, number],
  half: number,
  height: number,
): void {
  const [west, east, north, south, top] = [x - half, x + half, z - half, z + half, y + height];
  shape(context, tone(0), flatten([west, y, south], [east, y, south], [east, top, south], [west, top, south]));
  shape(context, tone(-15), flatten([east, y, south], [east, y, north], [east, top, north], [east, top, south]));
  shape(context, tone(8), flatten([west, top, south], [east, top, south], [east, top, north], [west, top, north]));
}

function house(variant: number): Art {
  const eaves = 4.2 + (variant % 3) * 0.7;
  const tiles = (lightness: number): string =>
    hsl([12, 20, 205, 6][variant % 4] ?? 0, variant % 4 === 2 ? 22 : 52, 48 + lightness);
  const paint = (context: Context): void => {
    block(context, (lightness) => hsl(38 + (variant % 2) * 8, 42, 84 + lightness), [0, 0, 0], HALF, eaves);
    // The two faces are mirror images.
    for (const side of [1, -1]) {
      const face = (...points: [along: number, up: number][]): number[] =>
        flatten(
          ...points.map(([along, up]): [number, number, number] => (side > 0 ? [along, up, HALF] : [HALF, up, along])),
        );
      const panel = (colour: string, from: number, to: number, low: number, high: number): void =>
        shape(context, colour, face([from, low], [to, low], [to, high], [from, high]));
      panel("rgb(70 62 60 / 0.45)", -HALF, HALF, 0, 0.6);
      for (const post of [-4.9, -1.7, 1.7, 4.9]) stroke(context, "#6a4a34", 0.18, face([post, 0.1], [post, eaves]));
      for (const middle of [-3.3, 3.3])
        panel((variant + side * middle) % 2 > 1 ? "#ffd98a" : "#4d6580", middle - 0.7, middle + 0.7, 1.6, 3);
      if (side > 0) panel("#5b3d2a", -0.8, 0.8, 0, 2.7);
    }
    const [edge, peak] = [HALF + 0.2, [0, eaves + 3.4, 0] as [number, number, number]];
    for (const [x, z, lightness] of [
      [-1, -1, -4],
      [-1, 1, 10],
      [1, -1, -11],
      [1, 1, 3],
    ] as const) {
      // Each slope runs from one corner to the next.
      const [ax, az, bx, bz] = [x * edge, z * edge, -z * edge, x * edge];
      shape(context, tiles(lightness), flatten([ax, eaves, az], [bx, eaves, bz], peak));
      for (const left of [0.8, 0.6, 0.4, 0.2]) {
        const y = eaves + 3.4 * (1 - left);
        stroke(context, tiles(lightness - 6), 0.07, flatten([ax * left, y, az * left], [bx * left, y, bz * left]));
      }
    }
  };
  return { reach: 7.5, above: 10, below: 4.2, paint };
}

function wall(): Art {
  const stone = (lightness: number): string => hsl(35, 10, 62 + lightness);
  const paint = (context: Context): void => {
    // A little over its square, to hide the seams.
    block(context, stone, [0, 0, 0], HALF + 0.08, 6);
    for (const y of [1.2, 2.4, 3.6, 4.8])
      stroke(context, "rgb(40 36 40 / 0.16)", 0.07, flatten([-HALF, y, HALF], [HALF, y, HALF], [HALF, y, -HALF]));
    for (const z of [-4.4, 4.4])
      for (const x of [-3.75, -1.25, 1.25, 3.75]) block(context, (l) => stone(l + 4), [x, 6, z], 0.6, 1);
  };
  return { reach: 7.2, above: 10.6, below: 4.2, paint };
}

function tree(variant: number, hue: number, saturation: number): Art {
  const leaves = (lightness: number): string => hsl(hue + variant * 9, saturation, 33 + lightness);
  const paint = (context: Context): void => {
    oval(context, SHADOW, 0.3, 0, 2, 1);
    stroke(context, "#5d4230", 0.5, [0, -0.1, 0, -2.4]);
    if (variant % 2 === 0) {
      for (const [x, y, size, lightness] of [
        [0.8, -3.1, 1.4, -6],
        [-0.9, -3.2, 1.35, -1],
        [0.1, -4.3, 1.6, 3],
        [-0.5, -4.6, 0.9, 10],
      ] as const) {
        oval(context, leaves(lightness), x, y, size);
      }
      return;
    }
    for (const tier of [0, 1, 2]) {
      const [base, half] = [-1.3 - tier * 1.3, 1.9 - tier * 0.45];
      shape(context, leaves(tier * 3 - 8), [-half, base, 0, base + 0.35, half, base, 0, base - 2.4]);
      shape(context, leaves(tier * 3), [-half, base, 0, base + 0.35, 0, base - 2.4]);
    }
  };
  return { reach: 2.4, above: 6.4, below: 1.1, paint };
}

function rock(variant: number, hue: number): Art {
  const paint = (context: Context): void => {
    const top = -1.2 - variant * 0.8;
    oval(context, SHADOW, 0.2, 0, 1.5, 0.7);
    shape(context, hsl(hue, 10, 30), [-1.2, 0, 0.1, 0.4, 1.2, 0, 0.6, top * 0.8, -0.2, top]);
    shape(context, hsl(hue, 10, 42), [-1.2, 0, 0.1, 0.4, -0.2, top, -0.8, top * 0.6]);
  };
  return { reach: 1.8, above: 3.8, below: 0.8, paint };
}

function tomb(variant: number): Art {
  const stone = (lightness: number): string => hsl(228, 9, 44 + lightness);
  const height = variant % 2 === 0 ? 0.7 : 2 + variant * 0.5;
  const paint = (context: Context): void => {
    oval(context, SHADOW, 0.2, 0, 1.9, 1);
    block(context, stone, [0, 0, 0], 1, 0.4);
    block(context, (lightness) => stone(lightness + 6), [0, 0.4, 0], variant % 2 === 0 ? 0.8 : 0.5, height);
    const flame = -height - 0.7;
    for (const size of [0.7, 0.4]) oval(context, "rgb(143 230 210 / 0.2)", 0, flame, size);
    oval(context, "#c9fff2", 0, flame, 0.13, 0.22);
  };
  return { reach: 2.2, above: 5.2, below: 1.1, paint };
}

function lamp(variant: number): Art {
  const paint = (context: Context): void => {
    oval(context, SHADOW, 0, 0, 0.6, 0.32);
    oval(context, "#4a4658", 0, -0.08, 0.32, 0.18);
    stroke(context, "#353244", 0.16, [0, -0.1, 0, -4.4, 0, -3.9, 0.95, -3.9]);
    shape(
      context,
      variant % 2 === 0 ? "#c8453c" : "#2f6fb5",
      [0.2, -3.85, 0.95, -3.85, 0.95, -2.2, 0.57, -2.5, 0.2, -2.2],
    );
    oval(context, "#f5d78a", 0.57, -3.25, 0.17);
    for (const size of [0.85, 0.55]) oval(context, "rgb(255 222 140 / 0.22)", 0, -4.6, size);
    oval(context, "#fff0b8", 0, -4.6, 0.27, 0.32);
  };
  return { reach: 1.1, above: 5.5, below: 0.4, paint };
}

export const PROPS = {
  house,
  wall,
  lamp,
  tomb,
  tree: (variant: number): Art => tree(variant, 104, 42),
  willow: (variant: number): Art => tree(variant & 2, 140, 22),
  rock: (variant: number): Art => rock(variant, 350),
};

export type PropName = keyof typeof PROPS;
