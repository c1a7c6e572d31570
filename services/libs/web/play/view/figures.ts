// The art for people and beasts, in metres from their feet. Each faces right.

import { EntityKind } from "../generated/sample_pb.js";
import { type Art, type Context, hsl, oval, shape, stroke } from "./brush.js";
import { TILT } from "./camera.js";

export const LOOKS = 24;
export const SHADOW = "rgb(20 22 40 / 0.26)";

interface Stance {
  look: number;
  /** From -1 to 1: which foot is forward, or how high the wings are. */
  stride: number;
  /** Whether it faces away from the viewer. */
  away: boolean;
  /** Whether a corpse is a bundle of dropped items. */
  dropped: boolean;
}

/** A figure's painter, and how far it reaches to each side and up. */
interface Figure {
  reach: number;
  height: number;
  shadow: number;
  paint: (context: Context, stance: Stance) => void;
}

const SKINS = ["#f6d2ae", "#e2ac80", "#b97c52", "#85553a"];
const HAIRS = ["#3a2a22", "#7a4a24", "#d9b25a", "#24202a", "#b5502a"];
const HUES = [4, 24, 42, 150, 176, 200, 218, 250, 282, 330, 352, 208];

function person(context: Context, { look, stride, away }: Stance, cloth: (lightness: number) => string): void {
  const [skin = "", hair = ""] = [SKINS[(look + (look >> 2)) % SKINS.length], HAIRS[look % HAIRS.length]];
  const swing = stride * 0.26;
  stroke(context, "#2c2838", 0.24, [-0.13, -0.7, -0.13 - swing, -0.1]);
  stroke(context, "#3d3850", 0.24, [0.13, -0.7, 0.13 + swing, -0.08]);
  context.translate(0, stride === 0 ? 0 : -0.05);
  stroke(context, cloth(-16), 0.2, [0.3, -1.3, 0.42 - swing * 0.6, -0.82]);
  const tunic = [-0.25, -1.38, 0.25, -1.38, 0.33, -0.66, -0.33, -0.66];
  stroke(context, cloth(-24), 0.2, [...tunic, -0.25, -1.38]);
  shape(context, cloth(0), tunic);
  shape(context, cloth(9), [-0.25, -1.38, 0, -1.38, -0.06, -0.66, -0.33, -0.66]);
  stroke(context, "#4a3426", 0.09, [-0.32, -0.88, 0.32, -0.88]);
  stroke(context, cloth(-6), 0.2, [-0.32, -1.3, -0.42 + swing * 0.6, -0.86]);
  oval(context, skin, -0.43 + swing * 0.7, -0.76, 0.1);
  oval(context, hair, -0.01, -1.8, 0.39, 0.38);
  if (away) return;
  oval(context, skin, 0.07, -1.68, 0.3, 0.27);
  for (const x of [0.03, 0.24]) oval(context, "#2a2030", x, -1.7, 0.04, 0.055);
}

function player(context: Context, stance: Stance): void {
  const cloth = (lightness: number): string => hsl(HUES[stance.look % HUES.length] ?? 0, 68, 53 + lightness);
  person(context, stance, cloth);
  if (stance.look % 5 !== 0) return;
  oval(context, cloth(-18), 0, -1.98, 0.52, 0.14);
  shape(context, cloth(-6), [-0.3, -2, -0.14, -2.55, 0.3, -2]);
}

function townsfolk(context: Context, stance: Stance): void {
  person(context, stance, (lightness) => hsl(30 + (stance.look % 4) * 14, 18, 56 + lightness));
  oval(context, "#d8c27c", 0, -2, 0.5, 0.13);
  oval(context, "#e8d592", 0, -2.1, 0.26, 0.16);
}

function guard(context: Context, stance: Stance): void {
  stroke(context, "#6b4a2e", 0.07, [0.5, -0.1, 0.5, -2.3]);
  shape(context, "#e4eaf0", [0.4, -2.25, 0.5, -2.6, 0.6, -2.25]);
  person(context, stance, (lightness) => hsl(215, 14, 60 + lightness));
  oval(context, "#c3ccd6", 0, -1.98, 0.4, 0.25);
  oval(context, "#d8433a", -0.08, -2.26, 0.2, 0.1);
}

function archer(context: Context, stance: Stance): void {
  person(context, stance, (lightness) => hsl(140, 26, 34 + lightness));
  shape(context, "#2f4a38", [-0.44, -1.8, -0.2, -2.4, 0.42, -1.92]);
  stroke(context, "#d9d2bd", 0.03, [0.42, -1.9, 0.42, -0.4]);
  stroke(context, "#9a6a38", 0.08, [0.42, -1.9, 0.6, -1.5, 0.64, -1.15, 0.6, -0.8, 0.42, -0.4]);
}

function beast(context: Context, stride: number, coat: (lightness: number) => string): void {
  for (const [x, sign] of [
    [-0.6, 1],
    [0.4, -1],
    [-0.45, -1],
    [0.55, 1],
  ] as const) {
    stroke(context, coat(sign * 5 - 12), 0.17, [x, -0.6, x + stride * sign * 0.24, -0.06]);
  }
  stroke(context, coat(-6), 0.2, [-0.7, -0.85, -1.1, -0.75 - stride * 0.1]);
  oval(context, coat(0), 0, -0.78, 0.8, 0.33);
  oval(context, coat(10), 0.45, -0.86, 0.36, 0.36);
  shape(context, coat(-10), [0.58, -1.25, 0.64, -1.6, 0.84, -1.3]);
  oval(context, coat(4), 0.8, -1.12, 0.3, 0.25);
  stroke(context, coat(12), 0.2, [0.9, -1.06, 1.18, -1.02]);
  oval(context, "#ffd24a", 0.88, -1.19, 0.05);
}

function dragon(context: Context, { look, stride }: Stance): void {
  const scales = (lightness: number): string => hsl([2, 18, 275, 342][look % 4] ?? 0, 62, 42 + lightness);
  const wing = (colour: string, shift: number): void => {
    const tip = -6.2 - stride * 0.9;
    shape(context, colour, [
      0.9,
      -2.6,
      0.4 + shift,
      tip,
      -3.4 + shift,
      tip + 0.7,
      -2.3 + shift,
      tip + 1.6,
      -2.5 + shift,
      -3.5,
      -1.3,
      -3.3,
      -1,
      -2.4,
    ]);
    stroke(context, scales(-18), 0.16, [
      0.9,
      -2.6,
      0.4 + shift,
      tip,
      -3.4 + shift,
      tip + 0.7,
      0.4 + shift,
      tip,
      -2.5 + shift,
      -3.5,
    ]);
  };
  wing(scales(-10), 1.3);
  for (const x of [-1.1, 1]) stroke(context, scales(-12), 0.6, [x, -1.6, x - 0.2, -0.7, x + 0.2, -0.25]);
  shape(context, scales(-4), [-1.5, -2.7, -3.2, -1.5, -4.9, -2.1, -3.3, -0.8, -1.2, -1.2]);
  oval(context, scales(0), 0, -2, 2.1, 1.05);
  oval(context, "#f0c478", 0.4, -1.45, 1.4, 0.45);
  stroke(context, scales(2), 0.95, [1.4, -2.3, 2.3, -3.1, 2.6, -4.1]);
  shape(context, "#f6e7c4", [2.5, -4.5, 1.6, -5.4, 3, -4.7]);
  oval(context, scales(6), 2.9, -4.25, 0.75, 0.55);
  stroke(context, scales(6), 0.55, [3.1, -4.15, 4, -3.95]);
  oval(context, "#ffe45c", 3.1, -4.4, 0.13);
  wing(scales(14), 0);
}

function grave(context: Context): void {
  oval(context, "#6d5a48", 0.1, 0, 0.7, 0.3);
  stroke(context, "#565b68", 0.74, [0.04, -0.35, 0.04, -0.85]);
  stroke(context, "#a9afbb", 0.62, [-0.02, -0.35, -0.02, -0.85]);
  stroke(context, "#565b68", 0.07, [-0.02, -0.35, -0.02, -0.95, -0.02, -0.75, -0.18, -0.75, 0.14, -0.75]);
}

function bundle(context: Context): void {
  oval(context, "#7d5a34", 0, -0.32, 0.48, 0.38);
  oval(context, "#a37a48", -0.06, -0.36, 0.38, 0.3);
  shape(context, "#a37a48", [-0.1, -0.62, -0.24, -0.95, 0.24, -0.95, 0.1, -0.62]);
  stroke(context, "#4a3426", 0.08, [-0.14, -0.68, 0.14, -0.68]);
}

function portal(context: Context, { stride }: Stance): void {
  oval(context, "rgb(110 220 255 / 0.25)", 0, 0, 3, 3 * TILT);
  oval(context, "#59607a", 0, -2.3, 1.75, 2.5);
  for (let ring = 0; ring < 5; ring++) {
    const size = 1 - ring * 0.19 + (ring > 0 ? stride * 0.04 : 0);
    oval(context, hsl(250 - ring * 16, 85, 48 + ring * 11), 0, -2.3, 1.45 * size, 2.2 * size);
  }
}

const human = (paint: Figure["paint"]): Figure => ({ reach: 0.7, height: 2.65, shadow: 0.55, paint });

function animal(hue: number, saturation: number): Figure {
  return {
    reach: 1.35,
    height: 1.7,
    shadow: 0.95,
    paint: (context, { stride }) => beast(context, stride, (l) => hsl(hue, saturation, 42 + l)),
  };
}

/** For what is drawn from its blocks. It only gives the size for a click and a label. */
const built = (reach: number, height: number): Figure => ({ reach, height, shadow: reach, paint: () => undefined });

export const FIGURES: Record<EntityKind, Figure> = {
  [EntityKind.PLAYER]: human(player),
  [EntityKind.TOWNSFOLK]: human(townsfolk),
  [EntityKind.DRIFTER]: human(townsfolk),
  [EntityKind.GUARD]: human(guard),
  [EntityKind.ARCHER]: human(archer),
  [EntityKind.WOLF]: animal(220, 10),
  [EntityKind.HOUND]: animal(26, 45),
  [EntityKind.DRAGON]: { reach: 5, height: 7.3, shadow: 3, paint: dragon },
  [EntityKind.CORPSE]: { reach: 0.9, height: 1.4, shadow: 0.6, paint: (context, { dropped }) => (dropped ? bundle : grave)(context) },
  [EntityKind.ZONE_LINE]: { reach: 3.1, height: 5, shadow: 3, paint: portal },
  [EntityKind.DOOR]: built(1.4, 3),
  [EntityKind.LIFT]: built(0, 0),
  [EntityKind.FERRY]: built(0, 0),
};

export function figure(kind: EntityKind, stance: Stance, mirrored: boolean, grounded: boolean): Art {
  const { reach, height, shadow, paint } = FIGURES[kind];
  return {
    reach,
    above: height,
    below: shadow * TILT + 0.1,
    paint(context) {
      if (grounded) oval(context, SHADOW, 0, 0, shadow, shadow * TILT);
      if (mirrored) context.scale(-1, 1);
      paint(context, stance);
    },
  };
}
