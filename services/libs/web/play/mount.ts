// Whether the player is mounted: as it has last asked, until the rules have answered every request.

import type { Act } from "./requests.js";

export class Mount {
  #isMounted = false;
  #unanswered: { on: boolean }[] = [];

  constructor(private readonly act: Act) {}

  get isOn(): boolean {
    return this.#unanswered.at(-1)?.on ?? this.#isMounted;
  }

  toggle(): void {
    const request = { on: !this.isOn };
    this.#unanswered.push(request);
    this.act({ case: "mount", value: request.on }, () => {
      this.#unanswered = this.#unanswered.filter((other) => other !== request);
      return false;
    });
  }

  answered(isMounted: boolean): void {
    this.#isMounted = isMounted;
    this.#unanswered.shift();
  }

  /** For a new zone or connection. If the player's body is mounted still, the rules say so. */
  reset(): void {
    this.#isMounted = false;
    this.#unanswered = [];
  }
}
