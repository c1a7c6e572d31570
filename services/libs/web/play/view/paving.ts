// Stonework on level ground. Everything here is painted in map coordinates: x and z, in metres.

import { type Area, holds, squares } from "../mesh.js";
import { type Context, hsl, noise, oval, shape } from "./brush.js";
import { ROAD, type Scenery } from "./scenery.js";

const STONE_METRES = 2;
const JOINT_METRES = 0.06;
export const MORTAR = "#a2977f";

export function pave(context: Context, area: Area, scenery: Scenery): void {
  if (scenery.theme.hasTown) streets(context, area, scenery);
  if (scenery.theme.plazaMetres > 0) plaza(context, area, scenery.theme.plazaMetres);
}

function streets(context: Context, area: Area, scenery: Scenery): void {
  context.fillStyle = MORTAR;
  context.fillRect(ROAD.west, ROAD.north, ROAD.east - ROAD.west, ROAD.south - ROAD.north);
  for (const [column, row] of squares(area, STONE_METRES)) {
    const [x, z] = [(column + 0.5) * STONE_METRES, (row + 0.5) * STONE_METRES];
    if (!(scenery.inTown(x, z) || holds(ROAD, x, z)) || scenery.terrain.height(x, z, 0.001) === undefined) continue;
    context.fillStyle = hsl(38, 17, 66 + noise(column, row) * 6);
    const size = STONE_METRES - 2 * JOINT_METRES;
    context.fillRect(x - size / 2, z - size / 2, size, size);
  }
}

function plaza(context: Context, { west, east, north, south }: Area, radius: number): void {
  if (west > radius + 1 || east < -radius - 1 || north > radius + 1 || south < -radius - 1) return;
  oval(context, "#857b68", 0, 0, radius + 0.5);
  oval(context, MORTAR, 0, 0, radius);
  for (let ring = 2; ring * STONE_METRES < radius; ring++) {
    const [inner, outer] = [ring * STONE_METRES + JOINT_METRES, (ring + 1) * STONE_METRES - JOINT_METRES];
    const stones = 4 * Math.round(outer * 0.6);
    const [arc, joint] = [(2 * Math.PI) / stones, JOINT_METRES / outer];
    for (let stone = 0; stone < stones; stone++) {
      const from = (stone + (ring % 2) / 2) * arc;
      const [x, z] = [Math.cos(from) * outer, Math.sin(from) * outer];
      if (x < west - 4 || x > east + 4 || z < north - 4 || z > south + 4) continue;
      const shade = noise(ring, stone) * 5;
      context.fillStyle = ring % 6 === 2 ? hsl(16, 30, 58 + shade) : hsl(40, 26, 73 + shade);
      context.beginPath();
      context.arc(0, 0, outer, from + joint, from + arc - joint);
      context.arc(0, 0, inner, from + arc - joint, from + joint, true);
      context.fill();
    }
  }
  compass(context);
}

function compass(context: Context): void {
  oval(context, "#55708c", 0, 0, 2 * STONE_METRES - JOINT_METRES);
  for (const point of [1, 3, 5, 7, 0, 2, 4, 6]) {
    const length = point % 2 === 0 ? 3.7 : 2.4;
    context.save();
    context.rotate((point * Math.PI) / 4);
    shape(context, "#efe2bd", [0, 0, 0, -length, -0.6, -0.6]);
    shape(context, point === 0 ? "#c8453c" : "#c9ad6a", [0, 0, 0, -length, 0.6, -0.6]);
    context.restore();
  }
}
