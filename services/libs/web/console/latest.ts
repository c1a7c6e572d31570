// Sends the commands of one list or panel, so that a late answer cannot replace a newer one.

import { command, describe } from "./api.js";

export class Latest<Answer extends object> {
  private asked = 0;

  /** `show` gets the answer, or the words of a failure. */
  constructor(private readonly show: (answer: Answer | string) => void) {}

  async ask(line: string): Promise<void> {
    const mine = ++this.asked;
    const answer = await command<Answer>(line).catch(describe);
    if (mine === this.asked) this.show(answer);
  }

  /** Drops the answers that are still due. */
  cancel(): void {
    this.asked += 1;
  }
}
