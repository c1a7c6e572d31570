// Asks for the rest of a command, sends it, and says how it went.

import { type Done, describe } from "./api.js";
import { find, isolate, make, onSubmit } from "./dom.js";

const TOAST_MS = 8000;

interface Order<Answer> {
  title: string;
  /** A name that ends the title. */
  subject?: string;
  verb: string;
  danger?: boolean;
  fields: HTMLElement[];
  send(): Promise<Answer>;
  onDone?(answer: Answer): void;
}

export function field(label: string, control: HTMLElement): HTMLElement {
  return make("label", {}, label, control);
}

/** Spaces alone do not fill one that is required. */
export function textInput(properties: Partial<HTMLInputElement> = {}): HTMLInputElement {
  const filled = properties.required ? { pattern: ".*\\S.*", title: "More than spaces" } : {};
  return make("input", { autocomplete: "off", autocapitalize: "none", spellcheck: false, ...filled, ...properties });
}

export function note(...text: (Node | string)[]): HTMLElement {
  return make("p", { className: "muted" }, ...text);
}

/** A refusal leaves the dialog open, with what was typed. */
export function ask<Answer extends Done>(order: Order<Answer>): void {
  const title = make("h2", {}, order.title, ...(order.subject === undefined ? [] : [" ", isolate(order.subject)]));
  const error = make("p", { className: "error", role: "alert" });
  const cancel = make("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const submit = make("button", { className: order.danger ? "primary danger" : "primary" }, order.verb);
  const form = make("form", {}, title, ...order.fields, error, make("div", { className: "row" }, cancel, submit));
  const dialog = make("dialog", { ariaLabel: title.textContent, onclose: () => dialog.remove() }, form);
  onSubmit(form, async () => {
    submit.disabled = true;
    try {
      const answer = await order.send();
      toast(answer.done);
      dialog.close();
      order.onDone?.(answer);
    } catch (failure) {
      error.textContent = describe(failure);
      submit.disabled = false;
    }
  });
  document.body.appendChild(dialog).showModal();
}

function toast(text: string): void {
  const line = find("#toasts").appendChild(make("p", {}, text));
  setTimeout(() => line.remove(), TOAST_MS);
}
