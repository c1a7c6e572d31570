// Hands out a burst of enters and effects over several frames, the most important first, since
// spawning all of them in one frame would freeze the game.

import { clamp } from "../motion.js";

/** A burst of up to this many is no burst. */
const AT_ONCE = 8;
/** A larger one takes a frame for this many, within the two bounds. */
const PER_FRAME = 16;
const FEWEST_FRAMES = 4;
const MOST_FRAMES = 10;

const RANKS = ["urgentEffect", "living", "effect", "inert"] as const;
type Rank = (typeof RANKS)[number];

export class Pacing<T> {
  readonly #waiting: Record<Rank, T[]> = { urgentEffect: [], living: [], effect: [], inert: [] };
  /** Added since the last frame. */
  #fresh = 0;
  /** How many go in each coming frame. Bursts that overlap add up. */
  readonly #quotas: number[] = [];

  add(rank: Rank, item: T): void {
    this.#waiting[rank].push(item);
    this.#fresh += 1;
  }

  /** This frame's share. */
  nextFrame(): T[] {
    const burst = this.#fresh;
    this.#fresh = 0;
    const frames = burst <= AT_ONCE ? 1 : clamp(Math.ceil(burst / PER_FRAME), FEWEST_FRAMES, MOST_FRAMES);
    for (let frame = 0; frame < frames; frame++) {
      this.#quotas[frame] = (this.#quotas[frame] ?? 0) + Math.floor(burst / frames) + Number(frame < burst % frames);
    }
    const quota = this.#quotas.shift() ?? 0;
    return RANKS.reduce<T[]>((share, rank) => share.concat(this.#waiting[rank].splice(0, quota - share.length)), []);
  }
}
