// What `throng dev` says of its world at /world.json.

import { zoneTemplate } from "../client/index.js";

type Triple = [x: number, y: number, z: number];

/** The body that a level is made for, in metres and degrees. */
export interface Agent {
  radius: number;
  height: number;
  /** The highest step, and the steepest slope. */
  climb: number;
  slope: number;
}

export interface Zone {
  name: string;
  start: boolean;
  min: Triple;
  max: Triple;
  entrance: Triple;
  /** The navmesh, as nine numbers for each triangle. Empty if the zone has none. */
  triangles: number[];
  /** The collision triangles, in the same form. Empty if the zone has no level, or one too large to send. */
  level?: number[];
  agent?: Agent;
}

export interface World {
  /** Whether the game is the sample game, whose actions and slots this page knows. */
  sample: boolean;
  build: string;
  zones: Zone[];
}

export async function loadWorld(): Promise<World> {
  const response = await fetch("world.json");
  if (!response.ok) throw new Error(`world.json gave status ${response.status}`);
  return (await response.json()) as World;
}

/** "proving-ground" as "Proving ground", and any copy of "crypt" as "Crypt". */
export function title(zone: string): string {
  const name = zoneTemplate(zone);
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("-", " ");
}
