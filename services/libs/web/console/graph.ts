// One live graph of the last two minutes. Pointing at it reads an earlier moment.

import { make, setText, swatch } from "./dom.js";
import { roundUp } from "./format.js";
import { FRESH_MS } from "./rates.js";

interface GraphSpec {
  title: string;
  /** The first gives the headline figure. */
  lines: { name: string; colour: string }[];
  format: (value: number) => string;
}

interface Sample {
  atMs: number;
  values: (number | undefined)[];
  note: string;
}

const WINDOW_MS = 120_000;
/** A young graph is stretched over this much, so that it is not nearly all blank. */
const SHORTEST_WINDOW_MS = 20_000;
const [WIDTH, HEIGHT] = [1000, 100];
const SVG = "http://www.w3.org/2000/svg";

export class Graph {
  readonly element: HTMLElement;
  private readonly svg = document.createElementNS(SVG, "svg");
  private readonly headline = make("output", { ariaLive: "off" }, "–");
  private readonly scale = make("span");
  private readonly note = make("span");
  private samples: Sample[] = [];
  private limit?: number;
  /** From 0 at the left edge to 1 at the right. */
  private pointer?: number;

  constructor(private readonly spec: GraphSpec) {
    this.svg.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
    this.svg.setAttribute("preserveAspectRatio", "none");
    const plot = make("div", { className: "plot" }, this.svg, this.scale);
    const legend = make("div", { className: "legend" }, ...spec.lines.map((line) => swatch(line.colour, line.name)), this.note);
    const header = make("header", {}, make("h2", {}, spec.title), this.headline);
    this.element = make("section", { className: "card graph", ariaLabel: spec.title }, header, plot, legend);
    plot.onpointermove = plot.onpointerleave = (event) => {
      const box = plot.getBoundingClientRect();
      this.pointer = event.type === "pointermove" ? (event.clientX - box.left) / box.width : undefined;
      this.draw();
    };
  }

  /** Values that stay unknown leave a gap. `limit` is a level that is always in view. */
  add(atMs: number, values: (number | undefined)[], note: string, limit?: number): void {
    this.samples = [...this.samples.filter((sample) => atMs - sample.atMs <= WINDOW_MS), { atMs, values, note }];
    this.limit = limit;
    this.draw();
  }

  private draw(): void {
    const [first, last] = [this.samples[0], this.samples.at(-1)];
    if (!first || !last) return;
    const spanMs = Math.max(last.atMs - first.atMs, SHORTEST_WINDOW_MS);
    const highest = Math.max(...this.samples.flatMap((sample) => sample.values.map((value) => value ?? 0)));
    const top = Math.max(roundUp(Math.max(1.2 * highest, 1)), 1.5 * (this.limit ?? 0));
    const x = (sample: Sample): number => WIDTH * (1 - (last.atMs - sample.atMs) / spanMs);
    const y = (value: number): number => (HEIGHT - 1) * (1 - value / top);

    this.svg.replaceChildren();
    if (this.limit !== undefined) this.path("limit", `M0 ${y(this.limit)}H${WIDTH}`);
    this.spec.lines.forEach(({ colour }, index) => {
      for (const stretch of this.stretches(index)) {
        const line = stretch.map((sample) => `${x(sample)} ${y(sample.values[index] ?? 0)}`).join("L");
        const start = x(stretch[0] ?? last);
        if (index === 0) this.path("area", `M${line}V${HEIGHT}H${start}Z`, colour);
        this.path("line", `M${line}h0`, colour);
      }
    });

    const pointed = WIDTH * (this.pointer ?? 1);
    const read = this.samples.reduce((best, sample) => (Math.abs(x(sample) - pointed) < Math.abs(x(best) - pointed) ? sample : best));
    if (this.pointer !== undefined) this.path("cursor", `M${x(read)} 0V${HEIGHT}`);
    // Saves come in bursts, and the headline should not blink between them.
    const recent = this.samples.filter(({ atMs }) => atMs <= read.atMs && read.atMs - atMs <= FRESH_MS);
    const value = recent.findLast(({ values }) => values[0] !== undefined)?.values[0];
    const scale = this.spec.format(top) + (this.limit === undefined ? "" : `; budget ${this.spec.format(this.limit)}`);
    setText(this.headline, value === undefined ? "–" : this.spec.format(value));
    this.headline.className = (value ?? 0) > (this.limit ?? Infinity) ? "bad" : "";
    setText(this.scale, this.pointer === undefined ? scale : `${Math.round((last.atMs - read.atMs) / 1000)} s ago`);
    setText(this.note, read.note);
  }

  /** Runs of samples in which a line is known, without a long pause between them. */
  private stretches(line: number): Sample[][] {
    const stretches: Sample[][] = [];
    for (const sample of this.samples.filter(({ values }) => values[line] !== undefined)) {
      if (sample.atMs - (stretches.at(-1)?.at(-1)?.atMs ?? -Infinity) > FRESH_MS) stretches.push([]);
      stretches.at(-1)?.push(sample);
    }
    return stretches;
  }

  private path(kind: string, outline: string, colour = ""): void {
    const path = this.svg.appendChild(document.createElementNS(SVG, "path"));
    path.setAttribute("class", kind);
    path.setAttribute("d", outline);
    path.style.color = colour;
  }
}
