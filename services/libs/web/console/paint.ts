// Draws a scene: cells shaded by load, entities, and the chosen player's sphere of influence.

import type { Entity, Inspection } from "./api.js";
import type { Camera, Point } from "./camera.js";
import { number, roundUp } from "./format.js";
import { CHOSEN_COLOUR, CLASS_COLOURS, LINK_COLOUR, type Scene, loadColour, population } from "./scene.js";

type Pen = CanvasRenderingContext2D;

/** With cells smaller than these, in pixels, the grid and the cells' counts would be noise. */
const [GRID_PIXELS, COUNT_PIXELS] = [8, 44];
/** Players are named at this many pixels to a metre. */
const NAME_SCALE = 9;
/** More lines than this to party members, tracked entities and the like would hide the map. */
const MOST_LINKS = 40;

export function paint(canvas: HTMLCanvasElement, camera: Camera, scene: Scene | undefined): void {
  const pen = canvas.getContext("2d");
  if (!pen) return;
  canvas.width = Math.round(camera.width * devicePixelRatio);
  canvas.height = Math.round(camera.height * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  pen.fillStyle = "#080c13";
  pen.fillRect(0, 0, camera.width, camera.height);
  if (!scene) return;
  paintCells(pen, camera, scene);
  paintEntities(pen, camera, scene);
  if (scene.map.cell_size * camera.scale >= COUNT_PIXELS) paintCounts(pen, camera, scene);
  if (scene.map.player) paintSphere(pen, camera, scene, scene.map.player);
  paintRuler(pen, camera);
}

function rectangle(camera: Camera, [from, to]: [Point, Point]): [number, number, number, number] {
  return [...camera.toScreen(from), (to.x - from.x) * camera.scale, (to.z - from.z) * camera.scale];
}

function paintCells(pen: Pen, camera: Camera, scene: Scene): void {
  const zone = rectangle(camera, scene.zoneCorners());
  const cellPixels = scene.map.cell_size * camera.scale;
  pen.save();
  pen.beginPath();
  pen.rect(...zone);
  pen.clip();
  pen.fillStyle = "#0e1522";
  pen.fill();
  for (const column of scene.columns.values()) {
    const box = rectangle(camera, scene.cellCorners(column.cell[0], column.cell[2]));
    pen.fillStyle = loadColour(Math.sqrt(population(column) / scene.busiest));
    pen.fillRect(...box);
  }
  if (cellPixels >= GRID_PIXELS) {
    const [left, top] = camera.toScreen({ x: 0, z: 0 });
    pen.fillStyle = "#ffffff10";
    for (let x = left % cellPixels; x < camera.width; x += cellPixels) pen.fillRect(Math.round(x), 0, 1, camera.height);
    for (let y = top % cellPixels; y < camera.height; y += cellPixels) pen.fillRect(0, Math.round(y), camera.width, 1);
  }
  pen.restore();
  pen.strokeStyle = "#3b4b68";
  pen.strokeRect(...zone);
}

function paintCounts(pen: Pen, camera: Camera, scene: Scene): void {
  for (const column of scene.columns.values()) {
    const [x, y, side] = rectangle(camera, scene.cellCorners(column.cell[0], column.cell[2]));
    if (x < -side || y < -side || x > camera.width || y > camera.height) continue;
    const text = number(population(column));
    pen.fillStyle = "#080c1399";
    pen.fillRect(x + 1, y + 1, pen.measureText(text).width + 8, 15);
    pen.fillStyle = population(column) > scene.busiest / 10 ? "#ffffff" : "#8d9bb3";
    pen.fillText(text, x + 5, y + 13);
  }
}

function paintEntities(pen: Pen, camera: Camera, scene: Scene): void {
  const size = Math.min(Math.max(0.9 * camera.scale, 1.6), 4.5);
  for (const [kind, radius] of [["inert", 0.55 * size], ["creature", 0.9 * size], ["player", 1.15 * size]] as const) {
    pen.fillStyle = CLASS_COLOURS[kind];
    for (const entity of scene.map.entities) {
      if (entity.class !== kind) continue;
      const [x, y] = camera.toScreen(entity);
      if (x < -radius || y < -radius || x > camera.width + radius || y > camera.height + radius) continue;
      pen.globalAlpha = scene.map.player && !scene.seen.has(entity.entity) ? 0.3 : 1;
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
      if (camera.scale >= NAME_SCALE) pen.fillText(entity.name, x + radius + 3, y + 4);
    }
  }
  pen.globalAlpha = 1;
}

function paintSphere(pen: Pen, camera: Camera, scene: Scene, player: Inspection): void {
  const view = rectangle(camera, scene.viewCorners(player));
  const [x, y] = camera.toScreen(player);
  pen.lineWidth = 1.5;
  pen.strokeStyle = CHOSEN_COLOUR;
  pen.setLineDash([6, 4]);
  pen.strokeRect(...view);
  pen.setLineDash([]);

  const isLinked = ({ entity }: Entity): boolean => entity !== player.entity && (scene.seen.get(entity)?.why ?? "near") !== "near";
  const linked = scene.map.entities.filter(isLinked);
  pen.strokeStyle = LINK_COLOUR;
  for (const entity of linked) {
    const at = camera.toScreen(entity);
    ring(pen, at, 6);
    if (linked.length > MOST_LINKS) continue;
    pen.beginPath();
    pen.moveTo(x, y);
    pen.lineTo(...at);
    pen.globalAlpha = 0.55;
    pen.stroke();
    pen.globalAlpha = 1;
  }

  pen.strokeStyle = pen.fillStyle = CHOSEN_COLOUR;
  ring(pen, [x, y], 3.5);
  pen.fill();
  ring(pen, [x, y], 9);
  pen.font = `bold ${pen.font}`;
  pen.beginPath();
  pen.roundRect(x + 13, y - 9, pen.measureText(player.name).width + 12, 18, 4);
  pen.fill();
  pen.fillStyle = "#241a00";
  pen.fillText(player.name, x + 19, y + 4);
}

function ring(pen: Pen, [x, y]: [number, number], radius: number): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.stroke();
}

function paintRuler(pen: Pen, camera: Camera): void {
  const metres = roundUp(60 / camera.scale);
  pen.fillStyle = "#aab6ca";
  pen.fillRect(14, camera.height - 14, metres * camera.scale, 2);
  pen.fillText(`${number(metres)} m`, 14, camera.height - 20);
}
