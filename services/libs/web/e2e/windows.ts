// A player's errands in the bank, mail, market and guild windows, and at the dungeon.

import type { Locator } from "playwright-core";
import { button, until } from "./browser.js";
import type { Player } from "./player.js";

const KEYS = { bank: "k", mail: "l", market: "n", guild: "g" };

/** Leaves it open if it is. */
export async function openWindow(player: Player, name: keyof typeof KEYS): Promise<Locator> {
  const window = player.page.locator(`#${name}`);
  if (await window.isHidden()) await player.press(KEYS[name]);
  await window.waitFor();
  return window;
}

export async function pick(slots: Locator, items: string[]): Promise<void> {
  for (const name of items) await slots.getByRole("button", { name, pressed: false }).first().click();
}

export async function bank(player: Player, verb: "Deposit" | "Withdraw", items: string[], coins = 0): Promise<void> {
  const form = (await openWindow(player, "bank")).locator(verb === "Deposit" ? "#deposit-form" : "#withdrawal-form");
  await pick(form, items);
  await form.getByLabel("Coins").fill(String(coins));
  await button(form, verb).click();
}

export async function post(player: Player, to: string, text: string, items: string[] = [], coins = 0): Promise<void> {
  const form = (await openWindow(player, "mail")).locator("#post-form");
  await form.getByLabel("To", { exact: true }).fill(to);
  await form.getByLabel("Text").fill(text);
  await pick(form, items);
  await form.getByLabel("Coins").fill(String(coins));
  await button(form, "Send").click();
}

export async function sell(player: Player, item: string, price: number, leastBid: number, seconds = 3600): Promise<void> {
  const form = (await openWindow(player, "market")).locator("#sale-form");
  await pick(form, [item]);
  await form.getByLabel("Price").fill(String(price));
  await form.getByLabel("Least bid").fill(String(leastBid));
  await form.getByLabel("Unit of time").selectOption("s");
  await form.getByLabel("For how long").fill(String(seconds));
  await button(form, "Sell").click();
}

export async function joinGuild(player: Player, name: string): Promise<void> {
  const window = await openWindow(player, "guild");
  await window.getByLabel("A guild's name").fill(name);
  await button(window, "Join").click();
  await player.shows("#log", `You have joined the guild ${name}`);
}

/** Gives a dungeon order until `outcome` shows. For a moment after an arrival, the zone refuses it with NOT_READY. */
export async function orderDungeon(player: Player, verb: "Enter" | "Finish", outcome: Locator): Promise<void> {
  const tooEarly = player.page.locator("#log .bad", { hasText: "NOT_READY" });
  let refusals = -1;
  await until(`the order "${verb}" to be answered`, async () => {
    const count = await tooEarly.count();
    if (count > refusals) await player.travel(`${verb} the crypt`);
    refusals = count;
    return outcome.isVisible();
  });
}

export async function enterCrypt(player: Player): Promise<void> {
  await orderDungeon(player, "Enter", player.page.locator("#zone", { hasText: "Crypt" }));
  await player.arrives("Crypt");
}
