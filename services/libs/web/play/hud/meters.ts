// The overlay of network and drawing figures, each over the last second.

import type { Client } from "../../client/index.js";
import { write } from "./dom.js";

const WINDOW_MS = 1000;

export class Meters {
  #since: { ms: number; updates: number; received: number; sent: number };
  #sums = { frames: 0, scriptMs: 0, delayMs: 0 };

  constructor(private readonly client: Client) {
    this.#since = this.#totals(performance.now());
  }

  /** Counts a frame whose script began at `beganMs` and has just ended. */
  count(beganMs: number): void {
    const [sums, { scene }, since, now] = [this.#sums, this.client, this.#since, this.#totals(performance.now())];
    sums.frames += 1;
    sums.scriptMs += now.ms - beganMs;
    sums.delayMs += Number.isFinite(scene.delayMs) ? scene.delayMs : 0;
    if (now.ms - since.ms < WINDOW_MS) return;
    const seconds = (now.ms - since.ms) / 1000;
    const rate = (bytes: number): string => `${(bytes / seconds / 1000).toFixed(1)} kB/s`;
    write("in-view", scene.entities.size.toLocaleString("en"));
    write("updates", `${((now.updates - since.updates) / seconds).toFixed(0)} /s`);
    write("delay", `${(sums.delayMs / sums.frames).toFixed(0)} ms`);
    write("down", rate(now.received - since.received));
    write("up", rate(now.sent - since.sent));
    write("fps", `${(sums.frames / seconds).toFixed(0)} fps`);
    write("script", `${(sums.scriptMs / sums.frames).toFixed(1)} ms`);
    this.#since = now;
    this.#sums = { frames: 0, scriptMs: 0, delayMs: 0 };
  }

  #totals(ms: number): { ms: number; updates: number; received: number; sent: number } {
    return {
      ms,
      updates: this.client.updates,
      received: this.client.receivedBytes,
      sent: this.client.sentBytes,
    };
  }
}
