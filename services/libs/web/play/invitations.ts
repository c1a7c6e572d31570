// The invitations that the player has sent and the server has not answered.

import type { Act } from "./requests.js";

/** As many as a party holds. */
const MAX_UNANSWERED = 40;

export class Invitations {
  #unanswered: { name: string }[] = [];

  constructor(private readonly act: Act) {}

  send(name: string, onRefused?: () => void): void {
    const invitation = { name };
    this.#unanswered = [...this.#unanswered, invitation].slice(-MAX_UNANSWERED);
    this.act({ case: "party", value: { kind: { case: "invite", value: name } } }, () => {
      this.#unanswered = this.#unanswered.filter((other) => other !== invitation);
      onRefused?.();
      return false;
    });
  }

  /** Returns whether the invitation has gone out. The rules answer a refused one too, after its refusal. */
  answered(name: string): boolean {
    const index = this.#unanswered.findIndex((invitation) => invitation.name === name);
    if (index >= 0) this.#unanswered.splice(index, 1);
    return index >= 0;
  }
}
