// What the puppet prints.

import { type ClientEvent, type Motion, after, toWorld } from "../client/index.js";
import type { View } from "../client/session.js";
import { type Path, motionOf } from "../client/wire.js";

export type Place = [id: number, x: number, y: number, z: number];

export type Line =
  | { event: "arrived"; zone: string }
  | { event: "placed" | "reconnecting" }
  | { event: "refused" | "disconnected"; name: string }
  | { event: "view"; zone: string; epoch: number; tick: number; me: number; entities: Place[] };

export function eventLine(event: ClientEvent): Line | undefined {
  switch (event.type) {
    case "arrived":
      return { event: event.type, zone: event.zone };
    case "placed":
    case "reconnecting":
      return { event: event.type };
    case "refused":
    case "disconnected":
      return { event: event.type, name: event.error.name };
    default:
      return undefined;
  }
}

/** Every entity in world coordinates at the view's own tick, or `undefined` until the player's is known. */
export function viewLine({ zone, epoch, tick, me, entities }: View, tickMs: number, gravity: number): Line | undefined {
  if (me === undefined || !entities.has(me)) return undefined;
  const atTick = (path: Path): Motion => after(motionOf(path), (Math.max(tick - path.startTick, 0) * tickMs) / 1000, gravity);
  const places = [...entities].map(([id, { path }]): Place => {
    const carrier = entities.get(path.carrier);
    const { position } = carrier ? toWorld(atTick(path), atTick(carrier.path)) : atTick(path);
    return [id, position.x, position.y, position.z];
  });
  return { event: "view", zone, epoch: Number(epoch), tick, me, entities: places };
}
