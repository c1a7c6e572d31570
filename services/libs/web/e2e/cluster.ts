// The real `throng` binary, on free loopback ports with an empty database. Without it, a test fails.

import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const BINARY = process.env.THRONG_BIN ?? fileURLToPath(new URL("../../../../target/debug/throng", import.meta.url));
const SAMPLE_WORLD = new URL("../../sample-game/world.toml", import.meta.url);

export interface Service {
  /** The origin of the player or gRPC port, such as `http://127.0.0.1:7700`. */
  listen: string;
  /** The origin of the admin port. */
  admin: string;
  stop(): Promise<void>;
  signal(signal: "SIGKILL" | "SIGSTOP" | "SIGCONT"): void;
}

interface WorldOptions {
  npcs?: boolean;
  /** The kinds of spawn that stay without `npcs`. */
  kept?: string[];
  /** Limits the starting zone. */
  maxPlayers?: number;
}

/** Processes that share a folder and secrets made for the occasion. */
export class Cluster {
  readonly #services: Service[] = [];
  readonly #env: NodeJS.ProcessEnv = { ...process.env, THRONG_LOG: "error" };

  private constructor(private readonly folder: string) {}

  /**
   * The world is the sample game's without its NPCs, unless `npcs` is set. They go where chance takes
   * them: a passer-by takes a click or becomes the target, and a wolf kills a test's player.
   */
  static async create({ npcs = false, kept = [], maxPlayers }: WorldOptions = {}): Promise<Cluster> {
    if (!existsSync(BINARY)) throw new Error(`${BINARY} is missing: run "cargo build", or set THRONG_BIN`);
    const cluster = new Cluster(await mkdtemp(join(tmpdir(), "throng-e2e-")));
    const env = cluster.#env;
    for (const secret of ["CLUSTER", "TOKEN", "METRICS"]) env[`THRONG_${secret}_SECRET`] = randomBytes(24).toString("hex");
    env.THRONG_DATA_DIR = cluster.folder;
    env.THRONG_DATABASE = `sqlite:${join(cluster.folder, "throng.db")}?mode=rwc`;
    if (npcs && maxPlayers === undefined) return cluster;
    const tables = (await readFile(SAMPLE_WORLD, "utf8")).split(/^(?=\[)/m);
    const isKept = (table: string): boolean => kept.some((kind) => table.includes(`kind = "${kind}"`));
    const world = tables.filter((table) => npcs || !table.startsWith("[[zone.spawn]]") || isKept(table)).join("");
    const limit = maxPlayers === undefined ? "" : `\nmax_players = ${maxPlayers}`;
    env.THRONG_WORLD = join(cluster.folder, "world.toml");
    await writeFile(env.THRONG_WORLD, world.replace(/^start = true$/m, `$&${limit}`));
    return cluster;
  }

  /** Returns once it is ready. A zone or a gateway uses the persistence that was started before it. */
  async start(command: "dev" | "persistence" | "zone" | "gateway", ...flags: string[]): Promise<Service> {
    const common = ["--stop-with-stdin", "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"];
    const child = spawn(BINARY, [command, ...common, ...flags], { env: this.#env, stdio: ["pipe", "pipe", "inherit"] });
    const closed = once(child, "close");
    const signal: Service["signal"] = (name) => void child.kill(name);
    const stop = async (): Promise<void> => {
      // A test that fails may leave it frozen.
      signal("SIGCONT");
      child.stdin.destroy();
      await closed;
    };
    for await (const line of createInterface(child.stdout)) {
      if (!line.startsWith("{")) continue;
      const { listen, admin } = JSON.parse(line) as { listen: string; admin: string };
      if (command === "persistence") this.#env.THRONG_PERSISTENCE = listen;
      const service = { listen: `http://${listen}`, admin: `http://${admin}`, stop, signal };
      this.#services.push(service);
      return service;
    }
    throw new Error(`throng ${command} ended before it was ready`);
  }

  async token(...flags: string[]): Promise<string> {
    return (await promisify(execFile)(BINARY, ["token", ...flags], { env: this.#env })).stdout.trim();
  }

  async stop(): Promise<void> {
    for (const service of this.#services.toReversed()) await service.stop();
    await rm(this.folder, { recursive: true, force: true });
  }
}
