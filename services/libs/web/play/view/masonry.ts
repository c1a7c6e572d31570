// Paints a level into one tile of the ground. It goes pixel by pixel with a depth buffer, since no order
// of painting is right for every heap of triangles.

import type { Vector } from "../../client/index.js";
import type { Level } from "../level.js";
import { type Triangle, normalOf } from "../mesh.js";
import { type Context, noise } from "./brush.js";
import { type Pixel, TO_VIEWER, footprint, project } from "./camera.js";
import type { Cutaway } from "./cutaway.js";

type Colour = [red: number, green: number, blue: number];

const FLOOR: Colour = [84, 88, 104];
const WALL: Colour = [132, 126, 124];
/** The inside of a wall, which shows where it is cut. */
const CUT: Colour = [176, 168, 158];
const FLAG_METRES = 2;
const BRICK_METRES = { long: 1.3, high: 0.65 };
const JOINT_METRES = 0.07;

/** A square of the picture of the zone: its corner in metres, and its pixels to a metre. */
export interface Tile {
  corner: Pixel;
  scale: number;
}

/** Returns the height of the point that each pixel shows. */
export function paintLevel(context: Context, tile: Tile, level: Level, cutaway: Cutaway): Float32Array {
  const size = context.canvas.width;
  const image = context.getImageData(0, 0, size, size);
  // Of two points in one pixel, the higher is the nearer.
  const heights = new Float32Array(size * size).fill(-Infinity);
  const end = { x: tile.corner.x + size / tile.scale, y: tile.corner.y + size / tile.scale };
  for (const triangle of level.mesh.near(footprint(tile.corner, end, level.mesh.lowest, level.mesh.highest))) {
    const normal = normalOf(triangle);
    const isBack = normal.x * TO_VIEWER.x + normal.y * TO_VIEWER.y + normal.z * TO_VIEWER.z < 0;
    const isFloor = level.isGentle(normal);
    const [red, green, blue] = isFloor ? FLOOR : isBack ? CUT : WALL;
    const light = isBack && !isFloor ? 1 : 1 + 0.16 * (normal.z - normal.x) - (isFloor ? 0 : 0.16);
    const runsEast = Math.abs(normal.z) > Math.abs(normal.x);
    scan(triangle, tile, size, (index, x, y, z) => {
      if (y <= (heights[index] ?? 0) + 0.001 || y > cutaway.height(x, z)) return;
      heights[index] = y;
      const shade = light * (isFloor ? flagstone(x, y, z) : isBack ? 1 : brick(runsEast ? x : z, y));
      image.data[4 * index] = red * shade;
      image.data[4 * index + 1] = green * shade;
      image.data[4 * index + 2] = blue * shade;
    });
  }
  context.putImageData(image, 0, 0);
  return heights;
}

/** Visits each pixel of a tile that a triangle covers, with the point that it shows. */
function scan(
  [a, b, c]: Triangle,
  { corner, scale }: Tile,
  size: number,
  visit: (index: number, x: number, y: number, z: number) => void,
): void {
  const pixel = ({ x, y, z }: Vector): Pixel => {
    const point = project(x, y, z);
    return { x: (point.x - corner.x) * scale - 0.5, y: (point.y - corner.y) * scale - 0.5 };
  };
  const [p, q, r] = [pixel(a), pixel(b), pixel(c)];
  const area = (q.x - p.x) * (r.y - p.y) - (r.x - p.x) * (q.y - p.y);
  if (Math.abs(area) < 1e-6) return;
  const [top, bottom] = [Math.max(Math.ceil(Math.min(p.y, q.y, r.y)), 0), Math.min(Math.max(p.y, q.y, r.y), size - 1)];
  for (let row = top; row <= bottom; row++) {
    const ends = [crossing(p, q, row), crossing(q, r, row), crossing(r, p, row)].filter((x) => x !== undefined);
    // With a little to spare, so that no seam shows between two triangles.
    const [left, right] = [Math.max(Math.ceil(Math.min(...ends) - 1e-6), 0), Math.min(Math.max(...ends) + 1e-6, size - 1)];
    for (let column = left; column <= right; column++) {
      const u = ((column - p.x) * (r.y - p.y) - (r.x - p.x) * (row - p.y)) / area;
      const v = ((q.x - p.x) * (row - p.y) - (column - p.x) * (q.y - p.y)) / area;
      const x = a.x + (b.x - a.x) * u + (c.x - a.x) * v;
      const y = a.y + (b.y - a.y) * u + (c.y - a.y) * v;
      const z = a.z + (b.z - a.z) * u + (c.z - a.z) * v;
      visit(row * size + column, x, y, z);
    }
  }
}

/** Where an edge meets a row of pixels. */
function crossing(from: Pixel, to: Pixel, row: number): number | undefined {
  const share = (row - from.y) / (to.y - from.y);
  return share >= 0 && share <= 1 ? from.x + (to.x - from.x) * share : undefined;
}

/** Higher floors are lighter, which tells a gallery from the floor behind it. */
function flagstone(x: number, y: number, z: number): number {
  return stone(x / FLAG_METRES, z / FLAG_METRES, JOINT_METRES / FLAG_METRES) * (1 + 0.35 * Math.tanh(y / 6));
}

function brick(along: number, y: number): number {
  const course = y / BRICK_METRES.high;
  return stone(along / BRICK_METRES.long + Math.floor(course) / 2, course, JOINT_METRES / BRICK_METRES.high);
}

/** The shade of a lattice of unit stones. */
function stone(across: number, down: number, joint: number): number {
  const [column, row] = [Math.floor(across), Math.floor(down)];
  return across - column < joint || down - row < joint ? 0.78 : 0.94 + 0.12 * noise(column, row);
}
