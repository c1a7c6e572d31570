// When an open window asks for its record again. It has one question under way at most, since the server
// allows a player only a few.

const EVERY_MS = 2000;
/** A record handles a parcel a moment after the sender is told that it is sent. */
const AFTER_PARCEL_MS = 400;
/** An answer is lost if the player's zone fails. */
const PATIENCE_MS = 10_000;

export class Refresh {
  #dueMs = -Infinity;
  #askedMs: number | undefined;

  get isWaiting(): boolean {
    return this.#askedMs !== undefined;
  }

  /** Returns whether to ask now, and takes it that the caller does. */
  poll(nowMs: number): boolean {
    const mayBeAnswered = this.#askedMs !== undefined && nowMs - this.#askedMs < PATIENCE_MS;
    if (mayBeAnswered || nowMs < this.#dueMs) return false;
    this.#askedMs = nowMs;
    this.#dueMs = nowMs + EVERY_MS;
    return true;
  }

  /** For an answer or a refusal, and when neither can come any more. */
  answered(): void {
    this.#askedMs = undefined;
  }

  now(): void {
    this.#dueMs = -Infinity;
  }

  afterParcel(nowMs: number): void {
    this.#dueMs = Math.min(this.#dueMs, nowMs + AFTER_PARCEL_MS);
  }
}
