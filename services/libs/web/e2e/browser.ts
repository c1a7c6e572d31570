// A real Chromium, and ways to wait for and watch its pages. Without Chromium, a test fails.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type Browser, type Locator, type Page, type ViewportSize, chromium } from "playwright-core";

/** Only a bound on a test that has failed. */
const PATIENCE_MS = 90_000;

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

export async function newPage(browser: Browser, viewport?: ViewportSize): Promise<Page> {
  const page = await browser.newPage({ viewport });
  page.setDefaultTimeout(PATIENCE_MS);
  if (process.env.THRONG_PAGES === "disk") await servePagesFromDisk(page);
  return page;
}

/** The server embeds the pages, so without this a change to one could be tested only after a Rust build. */
async function servePagesFromDisk(page: Page): Promise<void> {
  await page.route(/\/([\w-]+\.(js|css))?(\?.*)?$/, async (route) => {
    const url = new URL(route.request().url());
    // Chromium does not count a document from here as local, so it would ask before the page reaches its own server.
    await page.context().grantPermissions(["local-network-access"], { origin: url.origin });
    const isPlayerPort = (await fetch(new URL("world.json", url))).ok;
    const file = new URL(`../dist/${isPlayerPort ? "play" : "console"}/${url.pathname.split("/").at(-1) || "index.html"}`, import.meta.url);
    await route.fulfill({ response: await route.fetch(), status: 200, path: fileURLToPath(file) });
  });
}

export function button(within: Page | Locator, name: string): Locator {
  return within.getByRole("button", { name, exact: true });
}

export async function until(what: string, test: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await test())) {
    assert.ok(Date.now() < deadline, `gave up waiting for ${what}`);
    await sleep(30);
  }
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
