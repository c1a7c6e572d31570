// A real `throng dev` and a real Chromium for the browser tests. Without either, a test fails.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { type Browser, type Page, chromium } from "playwright-core";

export interface Dev {
  /** The origin of the player port, such as `http://127.0.0.1:7700`. */
  listen: string;
  /** The origin of the admin port. */
  admin: string;
  stop(): Promise<void>;
}

/** Starts `throng dev` on free loopback ports with an empty database. `flags` are added. */
export async function startDev(...flags: string[]): Promise<Dev> {
  const binary = process.env.THRONG_BIN ?? fileURLToPath(new URL("../../../../target/debug/throng", import.meta.url));
  if (!existsSync(binary)) throw new Error(`${binary} is missing: run "cargo build", or set THRONG_BIN`);
  const data = await mkdtemp(join(tmpdir(), "throng-e2e-"));
  const ports = ["--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"];
  const child = spawn(binary, ["dev", "--stop-with-stdin", ...ports, "--data-dir", data, ...flags]);
  const closed = once(child, "close");
  let log = "";
  child.stderr.on("data", (chunk: Buffer) => (log = (log + chunk.toString()).slice(-4000)));
  const stop = async (): Promise<void> => {
    child.stdin.destroy();
    await closed;
    await rm(data, { recursive: true, force: true });
  };
  for await (const line of createInterface(child.stdout)) {
    if (!line.startsWith("{")) continue;
    const { listen, admin } = JSON.parse(line) as { listen: string; admin: string };
    child.stdout.resume();
    return { listen: origin(listen), admin: origin(admin), stop };
  }
  await stop();
  throw new Error(`throng dev ended before it was ready:\n${log}`);
}

function origin(address: string): string {
  return new URL(address.includes("://") ? address : `http://${address}`).origin;
}

/** Launches $CHROMIUM, or else the Chromium or Chrome on PATH. */
export async function launchBrowser(): Promise<Browser> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  if (executablePath === undefined) throw new Error("no chromium on PATH: install it, or set CHROMIUM");
  const quiet = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  return chromium.launch({ executablePath, args: ["--disable-gpu", ...quiet] });
}

/**
 * Returns a list that grows with each console error, uncaught exception and request to a host other than `home`'s.
 * Chromium reports violations of the content security policy as console errors.
 */
export function watchProblems(page: Page, home: string): string[] {
  const problems: string[] = [];
  const check = (address: string): void => {
    const url = new URL(address);
    if (url.protocol !== "data:" && url.host !== new URL(home).host) problems.push(`request to ${address}`);
  };
  page.on("request", (request) => check(request.url()));
  page.on("websocket", (socket) => check(socket.url()));
  page.on("pageerror", (error) => problems.push(`exception: ${error.message}`));
  page.on("console", (message) => {
    if (message.type() === "error") problems.push(`console: ${message.text()}`);
  });
  return problems;
}
