// The three services as processes of their own, on SQLite, with secrets made for the occasion.

import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const binary = process.env.THRONG_BIN ?? fileURLToPath(new URL("../../../../target/debug/throng", import.meta.url));

export interface Service {
  /** Each is `IP:PORT`. */
  listen: string;
  admin: string;
  stop(): Promise<void>;
}

export class Cluster {
  private readonly stops: (() => Promise<void>)[] = [];
  private readonly env: NodeJS.ProcessEnv = { ...process.env, THRONG_LOG: "error" };

  /** Starts persistence. The test starts the rest. */
  async open(): Promise<void> {
    const data = await mkdtemp(join(tmpdir(), "throng-e2e-"));
    this.stops.push(() => rm(data, { recursive: true, force: true }));
    for (const secret of ["CLUSTER", "TOKEN", "METRICS"]) this.env[`THRONG_${secret}_SECRET`] = randomBytes(24).toString("hex");
    this.env.THRONG_DATABASE = `sqlite:${join(data, "throng.db")}?mode=rwc`;
    this.env.THRONG_PERSISTENCE = (await this.start("persistence")).listen;
  }

  async start(service: string, admin = "127.0.0.1:0"): Promise<Service> {
    const flags = ["--stop-with-stdin", "--listen", "127.0.0.1:0", "--admin", admin];
    const child = spawn(binary, [service, ...flags], { env: this.env, stdio: ["pipe", "pipe", "inherit"] });
    const closed = once(child, "close");
    const stop = async (): Promise<void> => {
      child.stdin.destroy();
      await closed;
    };
    this.stops.push(stop);
    for await (const line of createInterface(child.stdout)) {
      child.stdout.resume();
      return { ...(JSON.parse(line) as { listen: string; admin: string }), stop };
    }
    throw new Error(`throng ${service} ended before it was ready`);
  }

  async token(...flags: string[]): Promise<string> {
    return (await promisify(execFile)(binary, ["token", ...flags], { env: this.env })).stdout.trim();
  }

  async stop(): Promise<void> {
    for (const stop of this.stops.toReversed()) await stop();
  }
}
