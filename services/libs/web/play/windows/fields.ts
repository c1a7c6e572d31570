// The windows' forms. The browser checks their fields' bounds before they are submitted.

import { byId } from "../hud/dom.js";

export function onSubmit(id: string, handle: () => void): void {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    handle();
  };
}

/** An empty field is 0. Digits are read exactly, since coins can pass 2^53. */
export function wholeNumber(field: HTMLInputElement): bigint {
  return /^\d+$/.test(field.value) ? BigInt(field.value) : BigInt(Math.max(Math.floor(field.valueAsNumber) || 0, 0));
}
