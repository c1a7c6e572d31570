// The three profilers: start, report, stop and download. It never starts one that is running, which would discard the run.

import { type Replica, command, describe } from "./api.js";
import { download, find, make, onSubmit, setText } from "./dom.js";
import { timestamp } from "./format.js";
import { Poll } from "./poll.js";
import { ProfilerRun, type Report } from "./profiler-run.js";
import { Result } from "./result.js";

const REFRESH_MS = 3000;

class Profiler {
  readonly result = new Result();
  readonly run: ProfilerRun;
  readonly badge = make("span", { className: "state good" });
  readonly button: HTMLElement;
  error = "";

  constructor(
    readonly name: string,
    service: Replica["service"],
    readonly title: string,
    about: string,
  ) {
    this.run = new ProfilerRun(service);
    this.button = make("button", {}, make("strong", {}, title), this.badge, make("span", { className: "muted" }, about));
  }

  async send(action: string): Promise<void> {
    this.run.receive(await command<Report>(`profile ${this.name} ${action}`));
    this.result.show(this.run.results);
  }

  /** Someone may have started it since the last status. */
  async start(seconds: number): Promise<void> {
    await this.send("report");
    if (!this.run.isRunning) await this.send(`start --seconds ${seconds}`);
  }
}

export class Profilers {
  private readonly all = [
    new Profiler("db", "persistence", "Database", "Saves by cause; calls, rows and latency of each statement; batches and waits."),
    new Profiler("net", "gateway", "Network", "Bytes by kind and direction; the heaviest clients and cells; round trips and backlog."),
    new Profiler("tick", "zone", "Tick", "Time by phase and by zone, and the slowest ticks with their trace ids."),
  ] as const;
  private chosen: Profiler = this.all[0];
  /** Orders go one after another, so that an old report cannot replace a newer one. */
  private queue = Promise.resolve();

  constructor(private readonly visible: () => boolean) {
    for (const profiler of this.all) {
      find("#profiler-choice").append(profiler.button);
      profiler.button.onclick = () => {
        this.chosen = profiler;
        this.wake();
      };
    }
    const input = find("#profiler-controls input", HTMLInputElement);
    onSubmit(find("#profiler-controls"), () => {
      const seconds = input.valueAsNumber;
      return this.order((profiler) => profiler.start(seconds));
    });
    find("#profiler-stop").onclick = () => this.order((profiler) => profiler.send("stop"));
    find("#profiler-refresh").onclick = () => this.refresh();
    find("#profiler-download").onclick = () => download(`throng-${this.chosen.name}-${timestamp()}.json`, this.chosen.run.report);
    new Poll(REFRESH_MS, () => visible() && this.chosen.run.needsReport, () => this.refresh()).now();
  }

  notice(replicas: Replica[]): void {
    const wasRunning = this.chosen.run.isRunning;
    for (const { run } of this.all) run.notice(replicas);
    if (this.chosen.run.isRunning === wasRunning) this.render();
    else this.wake();
  }

  wake(): void {
    this.render();
    if (this.visible()) void this.refresh();
  }

  private refresh(): Promise<void> {
    return this.order((profiler) => profiler.send("report"));
  }

  private order(work: (profiler: Profiler) => Promise<void>): Promise<void> {
    const profiler = this.chosen;
    this.queue = this.queue.then(async () => {
      profiler.error = await work(profiler).then(() => "", describe);
      this.render();
    });
    return this.queue;
  }

  private render(): void {
    for (const profiler of this.all) {
      profiler.button.ariaPressed = String(profiler === this.chosen);
      setText(profiler.badge, profiler.run.isRunning ? "running" : "");
    }
    const { title, run, result, error } = this.chosen;
    setText(find("#profiler-title"), `${title} profiler`);
    setText(find("#profiler-error"), error);
    setText(find("#profiler-state"), run.state);
    find("#profiler-state").classList.toggle("good", run.isRunning);
    find("#profiler-start", HTMLButtonElement).disabled = run.isRunning;
    find("#profiler-stop", HTMLButtonElement).disabled = !run.isRunning;
    find("#profiler-download", HTMLButtonElement).disabled = !run.hasResults;
    find("#profiler-none").hidden = run.hasResults || run.isRunning;
    const holder = find("#profiler-report");
    holder.hidden = !run.hasResults;
    if (!holder.contains(result.element)) holder.replaceChildren(result.element);
  }
}
