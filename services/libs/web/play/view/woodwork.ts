// Doors, lifts and boats, drawn from their blocks in each frame, since they move and turn.

import type { Actor } from "../cast.js";
import { EntityKind } from "../generated/sample_pb.js";
import type { Flat } from "../outline.js";
import { type Block, type Prism, prismOf } from "../structure.js";
import { type Context, hsl, shape, stroke } from "./brush.js";
import type { Camera } from "./camera.js";
import { SHADOW } from "./figures.js";

/** What stands on a deck is cut into lengths of this, so that each is drawn before or after a rider as it should. */
const LENGTH_METRES = 1;
const MAX_LENGTHS = 40;
const PLANK_METRES = 0.75;
const PISTON_METRES = 0.45;
const OPEN_ALPHA = 0.18;

/** Something to draw in its turn, from back to front. */
export interface Piece {
  depth: number;
  paint: (context: Context) => void;
}

/** With the height of the ground under it. */
export function piecesOf({ kind, motion, blocks, open }: Actor, camera: Camera, ground: number): Piece[] {
  const hue = kind === EntityKind.DOOR ? 22 : 32;
  return blocks.flatMap((block) => {
    const isDeck = block.max.y <= 0;
    return (isDeck ? [block] : lengths(block)).map((part) => {
      const prism = prismOf(part, motion);
      const depths = prism.outline.map(({ x, z }) => x + z);
      const [back, front] = [Math.min(...depths), Math.max(...depths)];
      const paint = (context: Context): void => {
        context.globalAlpha = open ? OPEN_ALPHA : 1;
        if (isDeck && kind === EntityKind.LIFT) paintPiston(context, camera, motion.position, prism, ground);
        paintPrism(context, camera, prism, (lightness) => hsl(hue, 42, (isDeck ? 46 : 36) + lightness));
        if (isDeck) paintPlanks(context, camera, prism);
        context.globalAlpha = 1;
      };
      // A deck lies under all who stand on it and their rings, also at its very edge.
      return { depth: isDeck ? back - 2 : (back + front) / 2, paint };
    });
  });
}

function lengths({ min, max }: Block): Block[] {
  const axis = max.x - min.x > max.z - min.z ? "x" : "z";
  const count = Math.min(Math.max(Math.round((max[axis] - min[axis]) / LENGTH_METRES), 1), MAX_LENGTHS);
  const at = (index: number): number => min[axis] + ((max[axis] - min[axis]) * index) / count;
  return Array.from({ length: count }, (_, index) => ({
    min: { ...min, [axis]: at(index) },
    max: { ...max, [axis]: at(index + 1) },
  }));
}

function pixels(camera: Camera, ...corners: [place: Flat, y: number][]): number[] {
  return corners.map(([{ x, z }, y]) => camera.pixel(x, y, z)).flatMap(({ x, y }) => [x, y]);
}

function paintPrism(context: Context, camera: Camera, { outline, bottom, top }: Prism, tone: (lightness: number) => string): void {
  const face = (lightness: number, points: number[]): void => {
    shape(context, tone(lightness), points);
    stroke(context, tone(lightness - 8), camera.ratio, [...points, ...points.slice(0, 2)]);
  };
  for (const [index, a] of outline.entries()) {
    const b = outline[(index + 1) % outline.length] ?? a;
    const length = Math.hypot(b.x - a.x, b.z - a.z) || 1;
    const outwards = { x: (a.z - b.z) / length, z: (b.x - a.x) / length };
    if (outwards.x + outwards.z <= 0) continue;
    face(5 * (outwards.z - outwards.x) - 7, pixels(camera, [a, bottom], [b, bottom], [b, top], [a, top]));
  }
  face(9, pixels(camera, ...outline.map((corner): [Flat, number] => [corner, top])));
}

/** Without it and the shadow, a raised lift would seem to lie on the floor further back. */
function paintPiston(context: Context, camera: Camera, middle: Flat, { outline, bottom }: Prism, ground: number): void {
  shape(context, SHADOW, pixels(camera, ...outline.map((corner): [Flat, number] => [corner, ground])));
  stroke(context, "#3a3d48", PISTON_METRES * camera.scale, pixels(camera, [middle, ground], [middle, Math.max(bottom, ground)]));
}

function paintPlanks(context: Context, camera: Camera, { outline: [a, b, c, d], top }: Prism): void {
  if (!a || !b || !c || !d) return;
  const count = Math.min(Math.round(Math.hypot(d.x - a.x, d.z - a.z) / PLANK_METRES), MAX_LENGTHS);
  for (let plank = 1; plank < count; plank++) {
    const [x, z] = [((d.x - a.x) * plank) / count, ((d.z - a.z) * plank) / count];
    const seam = pixels(camera, [{ x: a.x + x, z: a.z + z }, top], [{ x: b.x + x, z: b.z + z }, top]);
    stroke(context, "rgb(60 36 16 / 0.3)", camera.ratio, seam);
  }
}
