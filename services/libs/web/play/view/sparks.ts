// Short-lived pictures of what has just happened: blows, arrows, fire, deaths, revivals and numbers.

import type { Effect, Vector } from "../../client/index.js";
import { type Actor, member } from "../cast.js";
import { EffectKind } from "../generated/sample_pb.js";
import { type Context, hsl, noise, oval, stroke } from "./brush.js";
import { type Camera, TILT, project } from "./camera.js";
import { FONT } from "./labels.js";

/** The oldest go first. */
const MAX_SPARKS = 150;
const BREATH_METRES = 25;

/** Paints at the origin, in metres. `age` goes from 0 to 1. */
type Painter = (context: Context, age: number) => void;

export function ring(context: Context, colour: string, width: number, radius: number): void {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.beginPath();
  context.ellipse(0, 0, radius, radius * TILT, 0, 0, 2 * Math.PI);
  context.stroke();
}

const slash: Painter = (context, age) => {
  context.strokeStyle = "#fffbe8";
  context.lineWidth = 0.3 * (1 - age);
  context.beginPath();
  context.arc(-0.5, -0.6, 1.2, -1.7 + age, -0.9 + age * 1.8);
  context.stroke();
};

const breath: Painter = (context, age) => {
  const radius = BREATH_METRES * Math.sqrt(age);
  ring(context, "rgb(255 120 30 / 0.5)", 2.2, radius);
  for (let flame = 0; flame < 60; flame++) {
    const [angle, out] = [flame * 2.4, radius * (0.7 + 0.3 * noise(flame, 0))];
    oval(
      context,
      hsl(15 + noise(flame, 1) * 35, 100, 58),
      Math.cos(angle) * out,
      Math.sin(angle) * out * TILT - age * 1.5,
      0.5,
      0.9,
    );
  }
};

/** Flies from the origin, at the height of the chest. */
function arrow(from: Vector, to: Vector): Painter {
  const way = project(to.x - from.x, to.y - from.y, to.z - from.z);
  return (context, age) => {
    context.globalAlpha = 1;
    context.translate(way.x * age, way.y * age - 1.2);
    context.rotate(Math.atan2(way.y, way.x));
    stroke(context, "rgb(255 245 210 / 0.3)", 0.1, [-Math.min(3, age * Math.hypot(way.x, way.y)), 0, 0, 0]);
    stroke(context, "#f3e2b8", 0.09, [-1.1, 0, 0, 0, -0.25, -0.14, 0, 0, -0.25, 0.14]);
  };
}

function motes(colour: string): Painter {
  return (context, age) => {
    ring(context, colour, 0.12, 0.5 + age * 1.6);
    for (let mote = 0; mote < 9; mote++)
      oval(context, colour, noise(mote, 2) * 2 - 1, -noise(mote, 3) * 1.5 - age * 2.5, 0.12);
  };
}

function number(text: string, colour: string): Painter {
  return (context, age) => {
    context.translate(0, -3.6 - age * 1.8);
    context.scale(0.05, 0.05);
    context.font = `800 19px ${FONT}`;
    context.textAlign = "center";
    context.strokeStyle = "#221a26";
    context.lineWidth = 4;
    context.lineJoin = "round";
    context.strokeText(text, 0, 0);
    context.fillStyle = colour;
    context.fillText(text, 0, 0);
  };
}

export class Sparks {
  #live: { at: Vector; fromMs: number; lastsMs: number; paint: Painter }[] = [];

  show({ kind, source, target, amount }: Effect, actors: Map<number, Actor>, me: number | undefined): void {
    const [from, to] = [source, target].map((id) => (id === undefined ? undefined : actors.get(id)?.motion.position));
    const sort = member(EffectKind, kind);
    if (to && amount > 0) this.#add(to, 1100, number(`−${amount}`, target === me ? "#ff7a6b" : "#ffe08a"));
    if (to && sort === EffectKind.STRIKE) this.#add(to, 300, slash);
    if (!from) return;
    if (to && sort === EffectKind.ARROW) this.#add(from, 250, arrow(from, to));
    if (sort === EffectKind.DEATH) this.#add(from, 1400, motes("#cfd6ff"));
    if (sort === EffectKind.REVIVAL) this.#add(from, 1200, motes("#ffe9a0"));
    // A breath comes once for each of its victims.
    const isNew = !this.#live.some(({ at, paint }) => paint === breath && Math.hypot(at.x - from.x, at.z - from.z) < 8);
    if (sort === EffectKind.BREATH && isNew) this.#add(from, 900, breath);
  }

  clear(): void {
    this.#live = [];
  }

  draw(context: Context, camera: Camera, nowMs: number): void {
    this.#live = this.#live.filter(({ fromMs, lastsMs }) => nowMs < fromMs + lastsMs);
    for (const { at, fromMs, lastsMs, paint } of this.#live) {
      const [pixel, age] = [camera.pixel(at.x, at.y, at.z), Math.max(nowMs - fromMs, 0) / lastsMs];
      if (!camera.shows(pixel, BREATH_METRES)) continue;
      context.setTransform(camera.scale, 0, 0, camera.scale, pixel.x, pixel.y);
      context.globalAlpha = Math.min(3 * (1 - age), 1);
      paint(context, age);
    }
    context.resetTransform();
    context.globalAlpha = 1;
  }

  #add(at: Vector, lastsMs: number, paint: Painter): void {
    if (this.#live.push({ at, fromMs: performance.now(), lastsMs, paint }) > MAX_SPARKS) this.#live.shift();
  }
}
