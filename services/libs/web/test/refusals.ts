// Stands in for the page's requests: it keeps what was sent, so that a test can refuse it.

import { ThrongError } from "../client/index.js";
import type { Act, Action, OnRefused } from "../play/requests.js";

export function refusal(name: string, request = 0): ThrongError {
  return new ThrongError({ code: 0, name, detail: name, traceId: "", request });
}

export class Sent {
  readonly actions: Action[] = [];
  readonly #listeners: (OnRefused | undefined)[] = [];

  readonly act: Act = (action, onRefused) => {
    this.actions.push(action);
    this.#listeners.push(onRefused);
  };

  /** Refuses the action at an index, and returns whether the page shows that as an error. */
  refuse(index: number, name: string): boolean {
    return !this.#listeners.at(index)?.(refusal(name));
  }
}
