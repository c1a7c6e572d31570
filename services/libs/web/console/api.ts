// The admin port's API, and the token that this tab shows it.

export type Scalar = string | number | boolean | null;
export type Row = Record<string, Scalar>;
/** A character's data, in whatever shape the game gives it. */
export type GameData = Scalar | object;
/** What a command returns: scalars, a game's data, and tables whose key order is their column order. */
export type Answer = Record<string, Scalar | GameData | Row[]>;
export type Vector = [number, number, number];
export type EntityClass = "player" | "creature" | "inert";

export const SERVICES = ["gateway", "zone", "persistence"] as const;
/** A silent replica does not answer, and a dead one's connection has closed. */
export type ReplicaState = "ready" | "unready" | "silent" | "dead";

/** A gateway of release 0.1 leaves out the optional keys, here and in `Zone` and `Status`. */
export interface Replica {
  id: string;
  service: (typeof SERVICES)[number];
  host: string;
  address?: string;
  uptime_seconds: number;
  ready: boolean;
  state?: ReplicaState;
  /** Empty if there are none. A ready replica can have some. */
  problems?: string;
  figures: Partial<Record<string, number>>;
}

export interface Zone {
  name: string;
  replica: string;
  epoch: number;
  players: number;
  entities: number;
  awake_npcs: number;
  tick_ms_mean: number;
  tick_ms_max: number;
  /** Players without a connection. A zone of release 0.1 gives 0, here and for the hash. */
  dropped?: number;
  /** It changes whenever a player comes, goes, drops, resumes or changes its role. */
  players_hash?: number;
}

export interface ZoneNowhere {
  name: string;
  why: string;
}

export interface Status {
  tick_ms: number;
  unanswered: number;
  replicas: Replica[];
  zones: Zone[];
  zones_nowhere?: ZoneNowhere[];
}

interface Placed {
  entity: number;
  name: string;
  x: number;
  y: number;
  z: number;
}

export interface Entity extends Placed {
  class: EntityClass;
}

export interface Player extends Placed {
  zone: string;
  connected: boolean;
  game_master: boolean;
}

export interface Seen {
  entity: number;
  name: string;
  class: EntityClass;
  metres: number;
  lane: "shared" | "personal";
  why: string;
}

export interface Inspection extends Player {
  cell_x: number;
  cell_y: number;
  cell_z: number;
  count: number;
  sees: Seen[];
}

export interface CellLoad {
  cell: Vector;
  players: number;
  creatures: number;
  inert: number;
  moving: number;
}

export interface ZoneMap {
  zone: string;
  cell_size: number;
  view_cells: number;
  min: Vector;
  max: Vector;
  cells: CellLoad[];
  entities: Entity[];
  player: Inspection | null;
}

/** The answer to an order. */
export interface Done {
  done: string;
}

const TOKEN_KEY = "throng-token";
const READ_TIMEOUT_MS = 10_000;
/** A support command may first wait for queued saves. */
const POST_TIMEOUT_MS = 30_000;

/** The server answered, and said no. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    /** The server's own words. */
    readonly reason: string,
    /** Such as NO_SUCH_ZONE, and its number. A proxy gives neither. */
    readonly codeName?: string,
    code?: string,
  ) {
    super(codeName && code ? `${reason} (${codeName} ${code})` : reason);
  }
}

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

export function setToken(token: string | null): void {
  if (token === null) sessionStorage.removeItem(TOKEN_KEY);
  else sessionStorage.setItem(TOKEN_KEY, token);
}

export async function call<T>(path: string, json?: object): Promise<T> {
  const headers = new Headers();
  const token = sessionStorage.getItem(TOKEN_KEY);
  if (token !== null) headers.set("authorization", `Bearer ${token}`);
  if (json) headers.set("content-type", "application/json");
  const request: RequestInit = json ? { method: "POST", body: JSON.stringify(json) } : { cache: "no-store" };
  const signal = AbortSignal.timeout(json ? POST_TIMEOUT_MS : READ_TIMEOUT_MS);
  const response = await fetch(path, { ...request, headers, signal }).catch(() => {
    throw new Error("the server does not answer");
  });
  if (response.ok) return (json ? parseExactly(await response.text()) : await response.json()) as T;
  // A proxy's error page is not JSON.
  const body = (await response.json().catch(() => null)) as { error?: string; name?: string; code?: string } | null;
  throw new Refused(response.status, body?.error ?? `the server answered with status ${response.status}`, body?.name, body?.code);
}

/** A whole number that would be rounded, such as an item's 64-bit serial, becomes a string. */
export function parseExactly(json: string): unknown {
  const keep = (token: string): string => (/^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token);
  return JSON.parse(json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, keep));
}

export function readStatus(): Promise<Status> {
  return call("api/status");
}

export function readMap(zone: string, player: string | undefined): Promise<ZoneMap> {
  return call(`api/map?${new URLSearchParams(player === undefined ? { zone } : { zone, player }).toString()}`);
}

/** The server logs every command, so nothing should send these at a fast pace. */
export function command<T = Answer>(line: string): Promise<T> {
  return call("api/command", { command: line });
}

/** Makes a name one word of a command. Reasons and announcements need none: they are the rest of the line. */
export function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
