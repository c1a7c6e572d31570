// Repeats a request: never two at once, and none while the tab is hidden.

/** Longer than the server waits for a silent replica. */
const OVERDUE_MS = 4000;

export class Poll {
  private timer: number | undefined;
  private busy = false;
  private again = false;

  /** `step` deals with its own failures. It is skipped while `wanted` is false. `overdue` is told of a step that takes long. */
  constructor(
    private readonly everyMs: number,
    private readonly wanted: () => boolean,
    private readonly step: () => Promise<void>,
    private readonly overdue?: (reason: string) => void,
  ) {
    document.addEventListener("visibilitychange", () => this.now());
  }

  /** Steps at once, or after the step that is under way, and carries on from there. */
  now(): void {
    clearTimeout(this.timer);
    this.again = this.busy;
    if (!this.busy && !document.hidden) void this.run();
  }

  private async run(): Promise<void> {
    const started = performance.now();
    this.busy = true;
    const alarm = setTimeout(() => this.overdue?.("the server is slow to answer"), OVERDUE_MS);
    try {
      if (this.wanted()) await this.step();
    } finally {
      clearTimeout(alarm);
      this.busy = false;
      // A slow server still gets a rest.
      const restMs = Math.max(this.everyMs - (performance.now() - started), this.everyMs / 4);
      this.timer = window.setTimeout(() => this.now(), this.again ? 0 : restMs);
    }
  }
}
