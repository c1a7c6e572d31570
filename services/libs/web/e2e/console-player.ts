// A player for the console to act on: the client library, in a page of its own.

import { build } from "esbuild";
import { fileURLToPath } from "node:url";
import type { Browser } from "playwright-core";
import type { Lobby } from "../client/index.js";
import { newPage } from "./browser.js";
import type { Service } from "./cluster.js";

declare const throng: { Lobby: typeof Lobby };

export interface Player {
  /** Waits for a line such as `placed 1 0 2`, `announcement TEXT` or `disconnected NAME DETAIL` with these words. */
  hears(words: string): Promise<string>;
  close(): Promise<void>;
}

/** Returns once the player is in a zone. */
export async function join(browser: Browser, { listen, admin }: Service, token: string, name: string): Promise<Player> {
  const entryPoints = [fileURLToPath(new URL("../client/index.ts", import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, write: false, globalName: "throng" });
  const page = await newPage(browser);
  // Any document on loopback will do, as long as it does not play by itself.
  await page.goto(`${admin}/livez`);
  await page.evaluate(`${outputFiles[0]?.text ?? ""}; globalThis.throng = throng; 0`);
  const login = { url: `${listen.replace("http", "ws")}/play`, token };
  await page.evaluate(
    async ([login, name]) => {
      const lobby = await throng.Lobby.connect(login);
      const client = lobby.enter((await lobby.create({ name })).id);
      setInterval(() => {
        for (const event of client.poll()) {
          let words: (string | number)[];
          if (event.type === "placed") words = [event.motion.position.x, event.motion.position.y, event.motion.position.z];
          else if (event.type === "announcement") words = [event.text];
          else if (event.type === "disconnected") words = [event.error.name, event.error.detail];
          else continue;
          document.body.appendChild(document.createElement("li")).textContent = [event.type, ...words].join(" ");
        }
      }, 50);
    },
    [login, name] as const,
  );
  const hears = async (words: string): Promise<string> => (await page.locator("li", { hasText: words }).first().textContent()) ?? "";
  await hears("placed");
  return { hears, close: () => page.close() };
}
