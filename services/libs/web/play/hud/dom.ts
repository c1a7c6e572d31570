// Finding and making elements. Strings always become text nodes, so players' text stays text.

/** A sentence in parts, so that a player's share of it can be isolated. */
export type Phrase = (Node | string)[];

export function find<T extends HTMLElement>(id: string, type: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

export function byId(id: string): HTMLElement {
  return find(id, HTMLElement);
}

export function make<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

export function button(className: string, action: () => void, ...children: (Node | string)[]): HTMLButtonElement {
  const element = make("button", className, ...children);
  element.type = "button";
  element.onclick = action;
  return element;
}

export function write(id: string, text: string): void {
  setText(byId(id), text);
}

/** Leaves the element alone if it has this text, since most are set in every frame. */
export function setText(element: Element | null, text: string): void {
  if (element && element.textContent !== text) element.textContent = text;
}

export function fill(id: string, phrase: Phrase): void {
  byId(id).replaceChildren(...phrase);
}

/** Keeps a name or a line that runs from right to left from reordering the text around it. */
export function isolate(text: string): HTMLElement {
  return make("bdi", "", text);
}

export function show(id: string, shown: boolean): void {
  byId(id).toggleAttribute("hidden", !shown);
}

/** One of the symbols in index.html, or a plain parcel. */
export function icon(name: string): SVGElement {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const use = svg.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "use"));
  const id = `icon-${name.toLowerCase()}`;
  use.setAttribute("href", document.getElementById(id) ? `#${id}` : "#icon-bag");
  return svg;
}
