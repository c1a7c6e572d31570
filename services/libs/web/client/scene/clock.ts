// The zone time at which others are drawn. It runs behind the newest tick by the announced interval
// and the measured jitter, and reaches a new delay by running slow or fast, never backwards.

import { clamp } from "../motion.js";

/** A starved client draws this far past the newest tick at most. */
const MAX_EXTRAPOLATION_MS = 150;
/** Arrivals that the jitter is measured over, and the share of them that the delay covers. */
const WINDOW = 100;
const COVERED = 0.98;
const MAX_JITTER_MS = 500;
const MARGIN_MS = 10;
/** The clock closes its error over about this long, within these rates. */
const RESPONSE_MS = 300;
const SLOWEST = 0.5;
const FASTEST = 1.25;
/** A clock that is further behind than this jumps. */
const JUMP_MS = 1000;

export class Clock {
  newestMs = 0;
  drawnMs = -Infinity;
  /** Runs on while `drawnMs` is held, so that arcs come down. */
  airborneMs = 0;
  /** Local time minus zone time at each arrival. */
  readonly #transits: number[] = [];
  #transitMs = 0;
  #advancedMs: number | undefined;

  constructor(public intervalMs: number) {}

  /** A frame whose last tick has this zone time arrived at this local time. */
  observe(zoneMs: number, localMs: number): void {
    this.newestMs = zoneMs;
    if (this.#transits.push(localMs - zoneMs) > WINDOW) this.#transits.shift();
    const sorted = Float64Array.from(this.#transits).sort();
    const covered = sorted[Math.round((sorted.length - 1) * COVERED)] ?? 0;
    this.#transitMs = Math.min(covered, (sorted[0] ?? 0) + MAX_JITTER_MS);
  }

  advance(localMs: number): void {
    if (this.#transits.length === 0) return;
    const targetMs = localMs - this.#transitMs - this.intervalMs - MARGIN_MS;
    const limitMs = this.newestMs + MAX_EXTRAPOLATION_MS;
    const elapsedMs = Math.max(localMs - (this.#advancedMs ?? localMs), 0);
    this.#advancedMs = localMs;
    const errorMs = targetMs - (this.drawnMs + elapsedMs);
    const jumps = errorMs > JUMP_MS;
    // Never more than the error, however long the frame was.
    const correctionMs = clamp(
      errorMs * Math.min(elapsedMs / RESPONSE_MS, 1),
      elapsedMs * (SLOWEST - 1),
      elapsedMs * (FASTEST - 1),
    );
    const nextMs = jumps ? targetMs : this.drawnMs + elapsedMs + correctionMs;
    const starved = nextMs > limitMs;
    this.drawnMs = Math.max(Math.min(nextMs, limitMs), this.drawnMs);
    this.airborneMs = Math.max(this.airborneMs + elapsedMs * (starved ? 1 : SLOWEST), this.drawnMs);
    if (!starved && (jumps || this.airborneMs > this.drawnMs + JUMP_MS)) this.airborneMs = this.drawnMs;
  }
}
