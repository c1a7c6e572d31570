// Finding and making elements. Strings always become text nodes.

type Tags = HTMLElementTagNameMap;

export function make<Tag extends keyof Tags>(tag: Tag, properties: Partial<Tags[Tag]> = {}, ...children: (Node | string)[]): Tags[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function find(selector: string): HTMLElement;
export function find<T extends HTMLElement>(selector: string, kind: new () => T): T;
export function find(selector: string, kind: new () => HTMLElement = HTMLElement): HTMLElement {
  const element = document.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`index.html has no ${selector}`);
  return element;
}

/** Keeps a name or a line that runs from right to left from reordering the text around it. */
export function isolate(text: string): HTMLElement {
  return make("bdi", {}, text);
}

export function download(name: string, json: unknown): void {
  const href = URL.createObjectURL(new Blob([JSON.stringify(json, null, 2)], { type: "application/json" }));
  make("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** Leaves unchanged text alone, so that a selection in it survives and screen readers stay quiet. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Dims a card's contents and says why, or with an empty reason undoes that. */
export function markStale(card: string, reason: string): void {
  find(card).classList.toggle("stale", reason !== "");
  setText(find(`${card} .stale-note`), reason && `Out of date: ${reason}`);
}

/** What is in a field, without the spaces that pasting or a phone's keyboard leaves round it. */
export function typed(input: HTMLInputElement): string {
  return input.value.trim();
}

export function onSubmit(form: HTMLElement, handle: () => Promise<void>): void {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void handle();
  });
}

/** An entry of a legend. */
export function swatch(colour: string, label: string): HTMLElement {
  const dot = make("i");
  dot.style.color = colour;
  return make("span", {}, dot, label);
}
