// Asks for the rest of a command, sends it, and says how it went.

import { command, describe } from "./api.js";
import { find, make, onSubmit } from "./dom.js";

const TOAST_MS = 8000;

interface Order {
  title: string;
  verb: string;
  danger?: boolean;
  fields: HTMLElement[];
  line(): string;
}

export function field(label: string, control: HTMLElement): HTMLElement {
  return make("label", {}, label, control);
}

/** A refusal leaves the dialog open, with what was typed. */
export function ask(order: Order): void {
  const error = make("p", { className: "error", role: "alert" });
  const cancel = make("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const submit = make("button", { className: order.danger ? "primary danger" : "primary" }, order.verb);
  const form = make("form", {}, make("h2", {}, order.title), ...order.fields, error, make("div", { className: "row" }, cancel, submit));
  const dialog = make("dialog", { ariaLabel: order.title, onclose: () => dialog.remove() }, form);
  onSubmit(form, async () => {
    submit.disabled = true;
    try {
      toast((await command<{ done: string }>(order.line())).done);
      dialog.close();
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
