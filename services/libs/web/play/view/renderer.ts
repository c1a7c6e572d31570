// Draws a frame: the ground, then everything upright from back to front, then effects and labels.

import type { Vector } from "../../client/index.js";
import { type Actor, isDead, metres, remainsOf } from "../cast.js";
import { EntityKind } from "../generated/sample_pb.js";
import type { Flat } from "../outline.js";
import { type Context, type Sprite, Sprites, contextOf, oval, stamp, stampRows } from "./brush.js";
import { Camera, type Pixel, TILT, footprint } from "./camera.js";
import { ceilingOver } from "./cutaway.js";
import { FIGURES, LOOKS, SHADOW, figure } from "./figures.js";
import { Ground } from "./ground.js";
import { Labels, isolated } from "./labels.js";
import { PROPS } from "./props.js";
import type { Scenery } from "./scenery.js";
import { Sparks, ring } from "./sparks.js";
import { type Piece, piecesOf } from "./woodwork.js";

/** Beyond this, more pixels cost more than they show. */
const MAX_RATIO = 2;
/** Of the players near by, this many are named. */
const NAMED = 14;
const NAMED_METRES = 22;
const STRIDES = [1, 0, -1, 0];
/** How far the largest prop or figure reaches from its anchor. */
const OVERHANG_METRES = 11;

interface View {
  scenery: Scenery;
  /** The place in the middle of the screen. */
  focus: Vector;
  actors: Iterable<Actor>;
  me?: Actor | undefined;
  target?: Actor | undefined;
  destination?: Flat | undefined;
  pointer?: Pixel | undefined;
  /** The names of the party's members. */
  friends?: ReadonlySet<string>;
  /** What each name has just said aloud. */
  speech?: ReadonlyMap<string, string>;
}

interface Upright {
  depth: number;
  sprite: Sprite;
  feet: Pixel;
  faint: boolean;
  /** How many pixels of it, from the feet up, are behind a wall. */
  hidden?: number;
}

interface Shown extends Upright {
  actor: Actor;
  head: Pixel;
}

export class Renderer {
  readonly camera = new Camera();
  readonly sparks = new Sparks();
  readonly #context: Context;
  #ground: Ground | undefined;
  #sprites = new Sprites(0);
  #labels: Labels;
  #shown: Shown[] = [];
  #pieces: Piece[] = [];

  constructor(readonly canvas: HTMLCanvasElement) {
    this.#context = contextOf(canvas, false);
    this.#labels = new Labels(this.#context, 1);
  }

  /** The actor whose body was drawn nearest to a pixel, if one covers it. */
  pick({ x, y }: Pixel, except: Actor | undefined): Actor | undefined {
    let [best, least]: [Actor | undefined, number] = [undefined, 1];
    for (const { actor, feet, head, sprite } of this.#shown) {
      const off = Math.hypot(
        (x - feet.x) / (sprite.anchor.x + 3),
        (y - (feet.y + head.y) / 2) / ((feet.y - head.y) / 2 + 3),
      );
      if (off < least && actor !== except) [best, least] = [actor, off];
    }
    return best;
  }

  draw(view: View, nowMs: number): void {
    const [context, camera] = [this.#context, this.camera];
    const ground = this.#fit(view.scenery, ceilingOver(view.focus, view.scenery.terrain));
    camera.lookAt(view.focus);
    ground.draw(context, camera);
    this.#shown = [];
    this.#pieces = [];
    for (const actor of view.actors) {
      if (actor.blocks.length > 0) this.#build(actor, view.scenery);
      else this.#stand(actor, view.scenery, nowMs);
    }
    if (view.destination)
      this.#mark({ ...view.destination, y: view.focus.y }, "#ffffff", 0.45 + 0.1 * Math.sin(nowMs / 120));
    if (view.target)
      this.#mark(groundUnder(view.target, view.scenery), "#ff5d4d", FIGURES[view.target.kind].shadow + 0.45);
    if (view.me) this.#mark(groundUnder(view.me, view.scenery), "#ffc93c", 1);
    for (const next of [...this.#props(view.scenery), ...this.#pieces, ...this.#shown].sort((a, b) => a.depth - b.depth)) {
      if ("paint" in next) next.paint(context);
      else this.#stamp(next);
    }
    // Again, faintly, in case a house or a crowd is in the way.
    const own = this.#shown.find(({ actor }) => actor === view.me);
    if (own && !own.faint) this.#stamp({ ...own, faint: true });
    this.#label(view);
    this.sparks.draw(context, camera, nowMs);
  }

  /** Follows the window's size, and drops what was painted for another zone, zoom or storey. */
  #fit(scenery: Scenery, ceiling: number): Ground {
    const { canvas, camera } = this;
    camera.ratio = Math.min(devicePixelRatio, MAX_RATIO);
    [camera.width, camera.height] = [Math.round(innerWidth * camera.ratio), Math.round(innerHeight * camera.ratio)];
    if (canvas.width !== camera.width || canvas.height !== camera.height)
      [canvas.width, canvas.height] = [camera.width, camera.height];
    if (this.#sprites.scale !== camera.scale) this.#sprites = new Sprites(camera.scale);
    if (this.#labels.ratio !== camera.ratio) this.#labels = new Labels(this.#context, camera.ratio);
    const last = this.#ground?.scenery === scenery ? this.#ground : undefined;
    this.#ground =
      last?.scale === camera.scale && last.ceiling === ceiling ? last : new Ground(scenery, camera.scale, ceiling, last);
    return this.#ground;
  }

  #props(scenery: Scenery): Upright[] {
    const { left, top, width, height, scale } = this.camera;
    const from = { x: left / scale - OVERHANG_METRES, y: top / scale - OVERHANG_METRES };
    const to = { x: (left + width) / scale + OVERHANG_METRES, y: (top + height) / scale + OVERHANG_METRES };
    return scenery
      .props(footprint(from, to, scenery.terrain.lowest, scenery.terrain.highest))
      .flatMap(({ name, variant, x, y, z }) => {
        const feet = this.camera.pixel(x, y, z);
        if (!this.camera.shows(feet, OVERHANG_METRES)) return [];
        return [
          {
            depth: x + z,
            sprite: this.#sprites.get(`${name} ${variant}`, () => PROPS[name](variant)),
            feet,
            faint: false,
          },
        ];
      });
  }

  /** Adds a door or a carrier to this frame. Only a shut door takes clicks, since the others are walked to. */
  #build(actor: Actor, { terrain }: Scenery): void {
    const { x, y, z } = actor.motion.position;
    this.#pieces.push(...piecesOf(actor, this.camera, terrain.level?.floor(x, z, y) ?? y));
    if (actor.kind !== EntityKind.DOOR || actor.open) return;
    const sprite = this.#sprites.get("door", () => ({ reach: FIGURES[actor.kind].reach, above: 0, below: 0, paint: () => undefined }));
    const [feet, head] = [this.camera.pixel(x, y, z), this.camera.pixel(x, y + FIGURES[actor.kind].height, z)];
    this.#shown.push({ depth: x + z, sprite, feet, faint: false, actor, head });
  }

  /** Adds an actor to this frame, with its shadow if it is in the air. */
  #stand(actor: Actor, scenery: Scenery, nowMs: number): void {
    const { kind, motion } = actor;
    const { position } = motion;
    const { height, shadow } = FIGURES[kind];
    const feet = this.camera.pixel(position.x, position.y, position.z);
    if (!this.camera.shows(feet, height)) return;
    const grounded = motion.floor === undefined;
    const pace = kind === EntityKind.DRAGON || kind === EntityKind.ZONE_LINE ? 1 : actor.pace;
    const step = pace < 0.1 ? 1 : Math.floor(nowMs / (pace > 3 ? 110 : 220) + actor.id * 0.37) % STRIDES.length;
    // On the screen, a heading of 45 degrees points straight down.
    const facing = ((motion.heading - 45) * Math.PI) / 180;
    const [mirrored, away] = [Math.sin(facing) < -0.01, Math.cos(facing) < -0.3];
    const stance = { look: actor.look % LOOKS, stride: grounded ? (STRIDES[step] ?? 0) : 1, away, dropped: actor.dropped };
    const key = `${kind} ${stance.look} ${stance.stride} ${away} ${mirrored} ${grounded} ${actor.dropped}`;
    const sprite = this.#sprites.get(key, () => figure(kind, stance, mirrored, grounded));
    if (!grounded) {
      const under = groundUnder(actor, scenery);
      const [at, size] = [
        this.camera.pixel(under.x, under.y, under.z),
        (shadow * this.camera.scale) / (1 + Math.max(position.y - under.y, 0) / 6),
      ];
      this.#lay(under, size / this.camera.scale, (context) => oval(context, SHADOW, at.x, at.y, size, size * TILT));
    }
    const head = { x: feet.x, y: feet.y - sprite.anchor.y };
    const faint = isDead(actor) || (kind === EntityKind.CORPSE && actor.name !== "" && actor.items.length === 0);
    const hidden = this.#ground?.hiddenPixels(this.camera, feet, position.y, sprite.anchor.y);
    this.#shown.push({ depth: position.x + position.z, sprite, feet, faint, hidden, actor, head });
  }

  #stamp({ sprite, feet, faint, hidden }: Upright): void {
    const context = this.#context;
    if (faint) context.globalAlpha = 0.45;
    if (hidden) {
      stampRows(context, sprite, feet, 0, sprite.anchor.y - hidden);
      context.globalAlpha = 0.2;
      stampRows(context, sprite, feet, sprite.anchor.y - hidden, sprite.image.height);
    } else {
      stamp(context, sprite, feet);
    }
    if (faint || hidden) context.globalAlpha = 1;
  }

  #mark({ x, y, z }: Vector, colour: string, radius: number): void {
    const [at, { scale }] = [this.camera.pixel(x, y, z), this.camera];
    this.#lay({ x, y, z }, radius, (context) => {
      context.setTransform(scale, 0, 0, scale, at.x, at.y);
      ring(context, colour, 0.15, radius);
      context.resetTransform();
    });
  }

  /** Adds something round that lies on the ground or on a deck, under all who stand in it. */
  #lay({ x, z }: Vector, radius: number, paint: Piece["paint"]): void {
    this.#pieces.push({ depth: x + z - radius * Math.SQRT2, paint });
  }

  #label({ me, target, pointer, friends, speech, focus }: View): void {
    const hovered = pointer && this.pick(pointer, me);
    this.canvas.style.cursor = hovered ? "pointer" : "";
    const rank = ({ actor }: Shown): number => {
      const place = [me, target, hovered].indexOf(actor);
      if (place >= 0) return place - 10;
      if (actor.kind === EntityKind.DRAGON || actor.kind === EntityKind.ZONE_LINE) return -1;
      if (actor.kind !== EntityKind.PLAYER) return Infinity;
      return friends?.has(actor.name) === true || speech?.has(actor.name) === true
        ? -1
        : metres(actor.motion.position, focus);
    };
    const ranked = this.#shown.map((shown) => ({ shown, rank: rank(shown) })).filter(({ rank }) => rank < NAMED_METRES);
    const named = ranked.sort((a, b) => a.rank - b.rank).filter(({ rank }, index) => rank < 0 || index < NAMED);
    const labels = this.#labels;
    labels.beginFrame();
    for (const { actor, head } of this.#shown) {
      if (actor.health > 0 && (actor.health < actor.maxHealth || actor === target)) labels.health(actor, head);
    }
    for (const { actor, head } of named.map(({ shown }) => shown)) {
      const isPlayer = actor.kind === EntityKind.PLAYER;
      const colour =
        actor === me
          ? "#ffd666"
          : actor === target
            ? "#ff9d91"
            : isPlayer && friends?.has(actor.name)
              ? "#8fd3ff"
              : "#f2f0ea";
      if (actor.name)
        labels.name(actor.kind === EntityKind.CORPSE ? `${isolated(actor.name)}${remainsOf(actor)}` : actor.name, colour, head);
      const line = isPlayer ? speech?.get(actor.name) : undefined;
      if (line !== undefined) labels.speech(line, head);
    }
  }
}

export function groundUnder({ motion: { position, floor } }: Pick<Actor, "motion">, { terrain }: Scenery): Vector {
  if (floor === undefined) return position;
  const { x, y, z } = position;
  const ground = terrain.level ? terrain.level.floor(x, z, y + 0.1) : terrain.height(x, z, y + 0.1);
  // The floor is the higher over a deck, which the terrain knows nothing of.
  return { x, y: Math.max(ground ?? floor, Math.min(floor, y)), z };
}
