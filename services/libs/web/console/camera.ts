// Which part of a zone the map shows, and the pointer and keys that move it. East is +x, and down is +z.

export interface Point {
  x: number;
  z: number;
}

const [FEWEST_PIXELS_PER_METRE, MOST_PIXELS_PER_METRE] = [0.005, 60];
/** A press that moves less than this is a click. */
const CLICK_PIXELS = 4;
const KEY_PIXELS = 60;
const ARROWS: Partial<Record<string, [number, number]>> = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Camera {
  /** Pixels to a metre. */
  scale = 1;
  width = 1;
  height = 1;
  centre: Point = { x: 0, z: 0 };
  /** Where the pointer is over the map, in pixels. */
  pointer?: [number, number];
  /** Whether `track` moves it. Panning by hand ends that. */
  isTracking = false;

  constructor(
    canvas: HTMLCanvasElement,
    private readonly changed: () => void,
    clicked: () => void,
  ) {
    new ResizeObserver(() => {
      if (canvas.clientWidth > 0) [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
      changed();
    }).observe(canvas);
    let draggedPixels: number | undefined;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0 || !event.isPrimary) return;
      canvas.setPointerCapture(event.pointerId);
      draggedPixels = 0;
      this.pointer = [event.offsetX, event.offsetY];
    };
    canvas.onpointermove = (event) => {
      if (!event.isPrimary) return;
      const from = this.pointer;
      this.pointer = [event.offsetX, event.offsetY];
      if (draggedPixels !== undefined && from) {
        const [right, down] = [event.offsetX - from[0], event.offsetY - from[1]];
        draggedPixels += Math.hypot(right, down);
        if (draggedPixels >= CLICK_PIXELS) this.isTracking = false;
        this.pan(right, down);
      }
      changed();
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      if (event.type === "pointerup" && (draggedPixels ?? Infinity) < CLICK_PIXELS) clicked();
      draggedPixels = undefined;
    };
    canvas.onpointerleave = () => {
      this.pointer = undefined;
      changed();
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
      this.zoom(Math.exp(-pixels / 500), this.isTracking ? undefined : [event.offsetX, event.offsetY]);
    };
    canvas.onkeydown = (event) => {
      const arrow = ARROWS[event.key];
      if (!arrow) return;
      event.preventDefault();
      this.isTracking = false;
      this.pan(KEY_PIXELS * arrow[0], KEY_PIXELS * arrow[1]);
    };
  }

  toScreen({ x, z }: Point): [number, number] {
    return [(x - this.centre.x) * this.scale + this.width / 2, (z - this.centre.z) * this.scale + this.height / 2];
  }

  toWorld([left, top]: [number, number]): Point {
    return { x: (left - this.width / 2) / this.scale + this.centre.x, z: (top - this.height / 2) / this.scale + this.centre.z };
  }

  track({ x, z }: Point): void {
    if (this.isTracking) this.centre = { x, z };
  }

  /** Shows all of `points`, with `margin` metres round them. */
  fit(points: Point[], margin: number): void {
    const range = (values: number[]): [number, number] => [Math.min(...values) - margin, Math.max(...values) + margin];
    const [[west, east], [north, south]] = [range(points.map(({ x }) => x)), range(points.map(({ z }) => z))];
    this.centre = { x: (west + east) / 2, z: (north + south) / 2 };
    this.scale = 1;
    this.zoom(0.94 * Math.min(this.width / (east - west), this.height / (south - north)));
  }

  /** The place under `pixel` stays there. */
  zoom(factor: number, pixel: [number, number] = [this.width / 2, this.height / 2]): void {
    const place = this.toWorld(pixel);
    this.scale = Math.min(Math.max(this.scale * factor, FEWEST_PIXELS_PER_METRE), MOST_PIXELS_PER_METRE);
    const [left, top] = this.toScreen(place);
    this.pan(pixel[0] - left, pixel[1] - top);
  }

  private pan(right: number, down: number): void {
    this.centre = { x: this.centre.x - right / this.scale, z: this.centre.z - down / this.scale };
    this.changed();
  }
}
