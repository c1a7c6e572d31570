// What `throng dev` says of its world at /world.json.

type Triple = [x: number, y: number, z: number];

export interface Zone {
  name: string;
  start: boolean;
  min: Triple;
  max: Triple;
  entrance: Triple;
  /** The navmesh, as nine numbers for each triangle. Empty if the zone has none. */
  triangles: number[];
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

/** "proving-ground" as "Proving ground". */
export function title(zone: string): string {
  return zone.charAt(0).toUpperCase() + zone.slice(1).replaceAll("-", " ");
}
