// Other players for a test, all in one page. They cost far less than a playable page each.

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import type { Browser, JSHandle, Page } from "playwright-core";
import type { Member } from "../client/index.js";
import type { Action } from "../play/requests.js";
import type { Bot } from "./bots-page.js";
import { newPage, until } from "./browser.js";
import type { Service } from "./cluster.js";

declare const bots: { Bot: typeof Bot };

/** With a promotion, this is within a player's burst of party requests. */
const INVITATIONS_EACH = 8;

export class Bots {
  readonly #bots = new Map<string, JSHandle<Bot>>();

  private constructor(private readonly page: Page) {}

  static async open(browser: Browser, dev: Service): Promise<Bots> {
    const entryPoints = [fileURLToPath(new URL("bots-page.ts", import.meta.url))];
    const { outputFiles } = await build({ entryPoints, bundle: true, write: false, globalName: "bots" });
    const page = await newPage(browser);
    await page.goto(`${dev.listen}/world.json`);
    await page.evaluate(`${outputFiles[0]?.text ?? ""}; globalThis.bots = bots; 0`);
    return new Bots(page);
  }

  /** Returns once all are in the world. */
  async join(names: string[]): Promise<void> {
    // In turn, since a browser opens one WebSocket to a host at a time, and the last of many would miss its deadline.
    for (const name of names) this.#bots.set(name, await this.page.evaluateHandle((name) => bots.Bot.join(name), name));
    for (const name of names) await this.page.waitForFunction((bot) => bot.requests.isOnline, this.#bot(name), { polling: 50 });
  }

  async act(name: string, action: Action): Promise<void> {
    await this.#bot(name).evaluate((bot, action) => bot.requests.act(action), action);
  }

  /** Once the bot has been put at this x. */
  async jumpSouth(name: string, x: number): Promise<void> {
    await until(`${name} to be placed`, () => this.#bot(name).evaluate(({ placedAt }, x) => placedAt?.x === x, x));
    await this.#bot(name).evaluate((bot) => bot.jumpSouth());
  }

  /** Waits until a bot sees a player, and returns that one's id. */
  async find(name: string, other: string): Promise<number> {
    let id: number | undefined;
    await until(`${name} to see ${other}`, async () => (id = await this.#bot(name).evaluate((bot, other) => bot.find(other), other)) !== undefined);
    return id ?? assert.fail();
  }

  /** The lead passes from bot to bot, since each may invite only a few at once. The last, who is no bot, ends up with it. */
  async formParty(names: string[], acceptAsLast: () => Promise<void>): Promise<void> {
    for (let size = 1; size < names.length; size += INVITATIONS_EACH) {
      const leader = names[size - 1] ?? assert.fail();
      const guests = names.slice(size, size + INVITATIONS_EACH);
      const sizeAfter = size + guests.length;
      const bot = this.#bot(leader);
      if (size > 1) await until(`${leader} to lead`, () => bot.evaluate(({ party, client }) => party?.leader === client.character));
      for (const guest of guests) await this.act(leader, { case: "party", value: { kind: { case: "invite", value: guest } } });
      if (sizeAfter === names.length) await acceptAsLast();
      const members = (): Promise<Member[]> => bot.evaluate(({ party }) => party?.members ?? []);
      await until(`${leader}'s guests to join`, async () => (await members()).length === sizeAfter);
      const next = (await members()).find(({ name }) => name === guests.at(-1)) ?? assert.fail();
      await this.act(leader, { case: "party", value: { kind: { case: "promote", value: next.character } } });
    }
  }

  close(): Promise<void> {
    return this.page.close();
  }

  #bot(name: string): JSHandle<Bot> {
    return this.#bots.get(name) ?? assert.fail(`there is no bot ${name}`);
  }
}
