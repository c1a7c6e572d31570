// Bans, the Support view and the game's own commands, as the console and a player's page show them.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { type TestContext, after, before, test } from "node:test";
import type { Page } from "playwright-core";
import { button, launchBrowser } from "./browser.js";
import { Cluster, type Service } from "./cluster.js";
import { command, confirm, inspect, openConsole } from "./console-page.js";
import { GEAR, Player } from "./player.js";

const REASON = `<b>"gold"</b> sold --for cash`;

const cluster = await Cluster.create();
const browser = await launchBrowser();
let dev: Service;

before(async () => {
  dev = await cluster.start("dev", "--bots", "0");
});
after(() => Promise.all([cluster.stop(), browser.close()]));

async function join(t: TestContext, name: string): Promise<Player> {
  return (await Player.open(t, browser, dev.listen)).enter(name);
}

async function lookUp(page: Page, name: string): Promise<void> {
  await page.locator("#character-form input").fill(name);
  await page.locator("#character-form input").press("Enter");
  await showsCharacter(page, name);
}

function showsCharacter(page: Page, name: string): Promise<void> {
  return page.locator("#character-name").getByText(name, { exact: true }).waitFor();
}

/** The page's own list is from before support's changes. */
async function signInAgain(player: Player, name: string): Promise<void> {
  await player.page.reload();
  await player.submit(name);
}

test("a ban ends the connection, is listed, and keeps the account out until it is lifted", async (t) => {
  const ada = await join(t, "Ada");
  const page = await openConsole(t, browser, dev, "live");
  const dialog = page.getByRole("dialog");
  await inspect(page, "Ada");
  await page.click("#ban-player");
  await dialog.getByLabel("Length").fill("a while");
  await button(dialog, "Ban").click();
  await dialog.locator(".error", { hasText: "BAD_COMMAND" }).waitFor();
  await dialog.getByLabel("Length").fill("7d");
  await dialog.getByLabel("Reason").fill(REASON);
  await confirm(dialog, "Ban");
  await ada.shows("#ending", /This account is banned.*BANNED/s);
  await ada.shows("#ending", REASON);
  await signInAgain(ada, "Ada");
  await ada.shows("#login-problem", "BANNED");

  await page.getByRole("link", { name: "Support" }).click();
  const row = page.locator("#bans tr", { hasText: "guest:ada" });
  await row.waitFor();
  const [, since = "", until = "", reason] = await row.locator("td").allTextContents();
  assert.equal(Date.parse(until) - Date.parse(since), 7 * 24 * 3_600_000);
  assert.equal(reason, REASON);
  await button(row, "Unban").click();
  await confirm(dialog, "Unban");
  await page.getByText("Nobody is banned.").waitFor();
  await ada.submit("Ada");
  await ada.choose("Ada");
  await ada.arrives();
});

test("an account that has never logged in can be banned for good", async (t) => {
  const page = await openConsole(t, browser, dev, "support");
  const dialog = page.getByRole("dialog");
  await button(page, "New ban").click();
  await dialog.getByLabel("Whom").fill("guest:bo peep");
  await confirm(dialog, "Ban");
  await page.locator("#bans tr", { hasText: "guest:bo peep" }).getByText("never").waitFor();
  const bo = await Player.open(t, browser, dev.listen);
  await bo.submit("Bo Peep");
  await bo.shows("#login-problem", "BANNED");
});

test("a character is renamed and moved once it is out of the world, and undeleted", async (t) => {
  const cy = await join(t, "Cy");
  const page = await openConsole(t, browser, dev, "support");
  const dialog = page.getByRole("dialog");
  await lookUp(page, "Cy");
  await page.click("#rename");
  await dialog.getByLabel("New name").fill("Cy Young");
  await button(dialog, "Rename").click();
  await dialog.getByText("CHARACTER_IN_PLAY").waitFor();
  await cy.logOut();
  await confirm(dialog, "Rename");
  await showsCharacter(page, "Cy Young");
  await page.click("#move-character");
  await dialog.getByLabel("Zone").selectOption("marsh");
  await confirm(dialog, "Move");

  await signInAgain(cy, "Cy");
  await button(cy.character("Cy Young"), "Delete").click();
  await button(cy.character("Cy Young"), "Yes, delete").click();
  await cy.page.waitForSelector("#no-characters");
  await page.locator("#character-form input").fill("Cy Young");
  await button(page.locator("#character-form"), "Look up").click();
  await page.locator("#character-error", { hasText: "NO_SUCH_CHARACTER" }).waitFor();
  await page.click("#undelete");
  await confirm(dialog, "Undelete");
  await showsCharacter(page, "Cy Young");

  await signInAgain(cy, "Cy");
  await cy.choose("Cy Young");
  await cy.arrives("Marsh");
  await cy.holds(GEAR, 100);
});

test("an export is imported as a new character, and over one", async (t) => {
  const di = await join(t, "Di");
  await di.logOut();
  const page = await openConsole(t, browser, dev, "support");
  const dialog = page.getByRole("dialog");
  const pick = (buffer: Buffer): Promise<void> =>
    dialog.getByLabel("File").setInputFiles({ name: "export.json", mimeType: "application/json", buffer });
  await lookUp(page, "Di");
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#export")]);
  const file = await readFile(await download.path());

  await page.click("#import-new");
  await pick(Buffer.from("not an export"));
  await dialog.getByText("This is not a character's export").waitFor();
  await pick(file);
  await dialog.getByText("It holds Di of the account guest:di.").waitFor();
  await dialog.getByLabel("Name").fill("Twin");
  await confirm(dialog, "Import");
  await showsCharacter(page, "Twin");

  await command(dev, "character move Twin marsh");
  await signInAgain(di, "Di");
  await di.character("Twin").getByText(/^Marsh.*4 items/).waitFor();
  await page.click("#import-over");
  await pick(file);
  await confirm(dialog, "Overwrite");
  await di.choose("Twin");
  await di.arrives("Harbour");

  await page.getByRole("link", { name: "Commands" }).click();
  await page.getByLabel("Command", { exact: true }).fill("character export Di");
  await page.keyboard.press("Enter");
  await page.locator("#transcript dd", { hasText: '"Sword"' }).waitFor();
});

test("a restore lists the trades that it undoes, and is refused if there has been another", async (t) => {
  const [ed, flo] = [await join(t, "Ed"), await join(t, "Flo")];
  await command(dev, "teleport Ed 300 0 0");
  await command(dev, "teleport Flo 302 0 0");
  await ed.place("#place", ([x]) => x === 300);
  // Ed's first restore point is made by now.
  await ed.logOut();
  const giveAway = async (item: string, kept: string[]): Promise<void> => {
    await ed.choose("Ed");
    await ed.arrives();
    await ed.target("Flo");
    await ed.press("r");
    await ed.shows("#trade-state", "A change voids both confirmations");
    await ed.page.click(`#my-offer >> text=${item}`);
    await flo.shows("#their-offer", item);
    await ed.page.click("#confirm");
    await flo.page.click("#confirm");
    await ed.holds(kept, 100);
    await ed.shows("#toasts", "done and saved");
    await ed.logOut();
  };
  await giveAway("Sword", ["Shield", "Lantern", "Rope"]);

  const page = await openConsole(t, browser, dev, "support");
  const dialog = page.getByRole("dialog");
  const oldestPoint = button(page.locator("#points"), "Review").last();
  const transfers = page.getByRole("region", { name: "Dealings" }).locator("tr", { hasText: /transfer.*Flo/ });
  await lookUp(page, "Ed");
  await oldestPoint.click();
  await transfers.waitFor();
  assert.match((await page.getByRole("region", { name: "Then" }).textContent()) ?? "", /Sword/);
  assert.doesNotMatch((await page.getByRole("region", { name: "Now" }).textContent()) ?? "", /Sword/);

  await giveAway("Rope", ["Shield", "Lantern"]);
  await button(page.locator("#review"), "Restore").click();
  await button(dialog, "Restore").click();
  await dialog.getByText("nothing was restored").waitFor();
  await button(dialog, "Cancel").click();
  await oldestPoint.click();
  await transfers.nth(1).waitFor();
  await button(page.locator("#review"), "Restore").click();
  await confirm(dialog, "Restore");
  await ed.choose("Ed");
  await ed.holds(GEAR, 100);
});

test("the game's own commands are listed and run, and its labels name its entities", async (t) => {
  const populated = await Cluster.create({ npcs: true });
  t.after(() => populated.stop());
  const dev = await populated.start("dev", "--bots", "0");

  // Its pages close before the server does.
  await t.test("with the sample's NPCs", async (t) => {
    const gus = await (await Player.open(t, browser, dev.listen)).enter("Gus");
    const page = await openConsole(t, browser, dev, "commands");
    const run = async (line: string, answer: string | RegExp): Promise<void> => {
      await page.getByLabel("Command", { exact: true }).fill(line);
      await page.keyboard.press("Enter");
      await page.locator("#transcript article", { hasText: line }).last().locator(".result", { hasText: answer }).waitFor();
    };
    await run("help", /heal NAME/);
    await run("heal Gus", /\S/);
    await run("gate harbour shut", /\S/);

    await command(dev, "teleport Gus --zone lair");
    await gus.arrives("Lair");
    await page.getByRole("link", { name: "Live" }).click();
    await inspect(page, "Gus");
    await page.locator("#inspector tr", { hasText: "Cinder" }).waitFor();
  });
});
