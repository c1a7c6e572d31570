// The keyboard and the pointer. Keys go by their place, so WASD works on any layout.

import type { Flat } from "./outline.js";
import { type Pixel, towards } from "./view/camera.js";

const ARROWS: Record<string, Pixel | undefined> = {
  KeyW: { x: 0, y: -1 },
  KeyS: { x: 0, y: 1 },
  KeyA: { x: -1, y: 0 },
  KeyD: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
};
/** A trackpad sends many small wheel events for one gesture. */
const ZOOM_EVERY_MS = 150;

export class Input {
  /** Where the pointer is on the canvas, in its pixels. */
  pointer: Pixel | undefined;
  readonly #held = new Set<string>();
  readonly #bound = new Map<string, () => void>();
  readonly #listening = new AbortController();

  constructor(
    private readonly canvas: HTMLCanvasElement,
    { click, zoom }: { click: (at: Pixel) => void; zoom: (steps: number) => void },
  ) {
    const pixel = ({ offsetX, offsetY }: PointerEvent): Pixel => {
      const ratio = canvas.width / canvas.clientWidth;
      return { x: offsetX * ratio, y: offsetY * ratio };
    };
    let zoomedMs = -Infinity;
    canvas.onpointermove = (event) => (this.pointer = pixel(event));
    canvas.onpointerleave = () => (this.pointer = undefined);
    canvas.onpointerdown = (event) => {
      if (event.button === 0) click(pixel(event));
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      if (event.timeStamp - zoomedMs < ZOOM_EVERY_MS) return;
      zoomedMs = event.timeStamp;
      zoom(-Math.sign(event.deltaY));
    };
    const { signal } = this.#listening;
    addEventListener("keydown", (event) => this.#press(event), { signal });
    addEventListener("keyup", ({ code }) => this.#held.delete(code), { signal });
    addEventListener("blur", () => this.#held.clear(), { signal });
    // A clicked button would keep the focus, and take the next Space or Enter.
    const dropFocus = ({ detail }: MouseEvent): void => {
      if (detail > 0 && document.activeElement instanceof HTMLButtonElement) document.activeElement.blur();
    };
    addEventListener("click", dropFocus, { signal });
  }

  /** The way on the map that the held keys point. */
  get direction(): Flat | undefined {
    const sum = (axis: "x" | "y"): number =>
      Math.sign([...this.#held].reduce((total, code) => total + (ARROWS[code]?.[axis] ?? 0), 0));
    const [x, y] = [sum("x"), sum("y")];
    return x === 0 && y === 0 ? undefined : towards(x, y);
  }

  bind(code: string, action: () => void): void {
    this.#bound.set(code, action);
  }

  /** Gives the keys and the pointer back to the page. */
  stop(): void {
    const { canvas } = this;
    this.#listening.abort();
    canvas.onpointermove = canvas.onpointerleave = canvas.onpointerdown = canvas.onwheel = null;
  }

  #press(event: KeyboardEvent): void {
    const { code, target } = event;
    const isTyping = [HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement].some((field) => target instanceof field);
    const pressesButton = target instanceof HTMLButtonElement && (code === "Space" || code === "Enter");
    if (isTyping || pressesButton || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = this.#bound.get(code);
    if (!action && !ARROWS[code]) return;
    event.preventDefault();
    if (!action) this.#held.add(code);
    else if (!event.repeat) action();
  }
}
