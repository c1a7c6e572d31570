// Who is playing, as far as the console knows: when to ask again, and what of the list cannot be trusted.

import type { Player, Status, Zone } from "./api.js";

/** The answer to `who`. */
export interface Who {
  /** More than are listed, if the server cut the list short. */
  count: number;
  unanswered: number;
  players: Player[];
}

export interface Listed extends Player {
  /** Its zone does not answer, so this is how it was last seen. */
  isUnheard: boolean;
}

/** `who` is logged, so it is sent only when something has changed, and never more often than this. */
const SHORTEST_GAP_MS = 2000;
/** How old a list may get while the status would not show every change. */
const OLDEST_UNWATCHED_MS = 5000;
/** A list that has been behind for this long is marked. */
const PATIENCE_MS = 4000;

export class Roster {
  private zones = new Map<string, Zone>();
  private nowhere: string[] = [];
  private answer?: Who;
  /** Players that the answer lacks only because their zones did not take part. */
  private kept: Player[] = [];
  private asked?: { atMs: number; signature: string };
  private isAsking = false;
  private behindSinceMs?: number;
  private failure = "";

  /** Undefined until the first answer. */
  get count(): number | undefined {
    return this.answer && this.answer.count + this.kept.length;
  }

  get isCutShort(): boolean {
    return this.answer !== undefined && this.answer.count > this.answer.players.length;
  }

  get players(): Listed[] {
    const heard = (this.answer?.players ?? []).map((player) => ({ ...player, isUnheard: !this.zones.has(player.zone) }));
    return [...heard, ...this.kept.map((player) => ({ ...player, isUnheard: true }))];
  }

  notice({ zones, zones_nowhere = [] }: Pick<Status, "zones" | "zones_nowhere">, nowMs: number): void {
    this.zones = new Map(zones.map((zone) => [zone.name, zone]));
    this.nowhere = zones_nowhere.map((zone) => zone.name);
    if (this.isBehind(nowMs)) this.behindSinceMs ??= nowMs;
    else if (!this.isAsking) this.behindSinceMs = undefined;
  }

  /** If so, the caller sends `who`, and then calls `receive` or `fail`. */
  shouldAsk(nowMs: number): boolean {
    const isTooSoon = this.asked !== undefined && nowMs - this.asked.atMs < SHORTEST_GAP_MS;
    if (this.isAsking || isTooSoon || !this.isBehind(nowMs)) return false;
    this.asked = { atMs: nowMs, signature: this.signature() };
    this.isAsking = true;
    return true;
  }

  receive(answer: Who): void {
    const names = new Set(answer.players.map((player) => player.name));
    const heard = new Set(answer.players.map((player) => player.zone));
    const mayHaveBeenSilent = (zone: string): boolean => answer.unanswered > 0 && this.zones.get(zone)?.players !== 0;
    const isMissed = (zone: string): boolean => !heard.has(zone) && (this.nowhere.includes(zone) || mayHaveBeenSilent(zone));
    this.kept = this.players.filter(({ name, zone }) => !names.has(name) && isMissed(zone));
    this.answer = answer;
    this.isAsking = false;
    this.behindSinceMs = undefined;
    this.failure = "";
  }

  fail(reason: string): void {
    this.isAsking = false;
    this.doubt(reason);
  }

  /** The list is stale until the next answer. */
  doubt(reason: string): void {
    this.failure = reason;
  }

  /** Empty while the list is current. */
  whyStale(nowMs: number): string {
    if (this.failure) return this.failure;
    if (this.nowhere.length > 0 || this.answer?.unanswered) return "part of the cluster does not answer";
    return nowMs - (this.behindSinceMs ?? nowMs) > PATIENCE_MS ? "a newer list has not come yet" : "";
  }

  private isBehind(nowMs: number): boolean {
    if (!this.answer || this.failure || this.asked?.signature !== this.signature()) return true;
    const isWatched = this.answer.unanswered === 0 && [...this.zones.values()].every((zone) => zone.players_hash || zone.players === 0);
    return !this.talliesAgree(this.answer) || (!isWatched && nowMs - this.asked.atMs >= OLDEST_UNWATCHED_MS);
  }

  private signature(): string {
    const zones = [...this.zones.values()].map(({ name, epoch, players, players_hash }) => [name, epoch, players, players_hash].join(" "));
    return zones.sort().join();
  }

  /** The hashes miss a change that `who` saw and that was undone before the next status. */
  private talliesAgree({ players, unanswered }: Who): boolean {
    if (this.isCutShort || unanswered > 0) return true;
    const watched = players.filter((player) => this.zones.get(player.zone)?.players_hash);
    const zones = [...this.zones.values()].filter((zone) => zone.players_hash);
    const present = zones.reduce((sum, zone) => sum + zone.players, 0);
    const dropped = zones.reduce((sum, zone) => sum + (zone.dropped ?? 0), 0);
    return watched.length === present && watched.filter((player) => !player.connected).length === dropped;
  }
}
