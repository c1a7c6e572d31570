// Reads the golden frames. tests/golden/README.md gives their format.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";

export type Row = [
  x: number,
  y: number,
  z: number,
  vx: number,
  vy: number,
  vz: number,
  heading: number,
  pose: number,
  floor: number | null,
];
/** What the client must hold as of a tick. The tables are by id. */
export interface Holding {
  tick: number;
  count: number;
  holds: Record<string, (number | null)[]>;
  truth: Record<string, [x: number, y: number, z: number, heading: number]>;
  within: [metres: number, degrees: number];
}
type Step =
  | Holding
  | { start: string; tick_ms: number; gravity: number }
  | ({ at: number } & ({ frame: string } | { steer: Row; carrier?: number } | { poll: unknown }));

const folder = new URL("../../../../tests/golden/", import.meta.url);

function read(file: string): Step[] {
  const lines = readFileSync(new URL(file, folder), "utf8").trimEnd().split("\n");
  return lines.map((line) => JSON.parse(line) as Step);
}

const files = readdirSync(folder).filter((name) => name.endsWith(".jsonl"));
assert.notEqual(files.length, 0);

/** Each file's steps, by its name. */
export const GOLDEN = new Map(files.sort().map((file) => [file, read(file)]));
