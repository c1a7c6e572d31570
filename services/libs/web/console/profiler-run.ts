// What the console knows of one profiler's run, which any game master may start or stop.

import type { Answer, Replica } from "./api.js";
import { count, duration } from "./format.js";
import { hasAnswered } from "./health.js";

interface RunState {
  profiler: string;
  running: boolean;
  seconds: number;
  stops_in_seconds: number;
  replicas: number;
  unanswered: number;
}

export type Report = Answer & RunState;

const STATE_KEYS: string[] = ["profiler", "running", "seconds", "stops_in_seconds", "replicas", "unanswered"] satisfies (keyof RunState)[];

export class ProfilerRun {
  report?: Report;
  /** By whichever came last: a report, or a status that tells. */
  isRunning = false;
  /** A replica of release 0.1 leaves its profiler out of the status. */
  private isInStatus = false;

  constructor(private readonly service: Replica["service"]) {}

  /** Each report is a logged command, so none is needed while the status says that nothing has changed. */
  get needsReport(): boolean {
    return !this.report || this.report.running || this.isRunning || !this.isInStatus;
  }

  get hasResults(): boolean {
    return this.report !== undefined && (this.report.running || this.report.seconds > 0);
  }

  /** The report without what `state` tells. Saves come first, since they show what floods the database. */
  get results(): Answer {
    const { saves, ...rest } = Object.fromEntries(Object.entries(this.report ?? {}).filter(([key]) => !STATE_KEYS.includes(key)));
    return saves === undefined ? rest : { saves_by_cause: saves, ...rest };
  }

  get state(): string {
    if (this.isRunning !== this.report?.running) return this.isRunning ? "Running" : "";
    const { running, seconds, stops_in_seconds, replicas, unanswered } = this.report;
    const silent = unanswered > 0 ? ` (${unanswered} did not answer)` : "";
    const measured = `${duration(seconds)} on ${count(replicas, "replica")}${silent}`;
    if (running) return `Running for ${measured}; stops in ${duration(stops_in_seconds)}`;
    return seconds > 0 ? `Stopped after ${measured}` : `Not started${silent}`;
  }

  notice(replicas: Replica[]): void {
    const own = replicas.filter((replica) => replica.service === this.service && hasAnswered(replica));
    const secondsLeft = own.map((replica) => replica.figures.profiler_seconds_left);
    this.isInStatus = own.length > 0 && !secondsLeft.includes(undefined);
    if (secondsLeft.some((seconds = 0) => seconds > 0)) this.isRunning = true;
    else if (this.isInStatus) this.isRunning = false;
  }

  /** Throws if the report may lack a run only because its replicas were silent. */
  receive(report: Report): void {
    if (this.isRunning && report.replicas === 0 && report.unanswered > 0) throw new Error("The replicas that run this profiler do not answer.");
    this.report = report;
    this.isRunning = report.running;
  }
}
