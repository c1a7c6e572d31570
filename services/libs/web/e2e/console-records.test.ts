// The console's views of instances, keyed records and parcels, on `throng dev`.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { type TestContext, after, before, test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { button, launchBrowser, until } from "./browser.js";
import { Cluster, type Service } from "./cluster.js";
import { command, confirm, openConsole } from "./console-page.js";
import { GEAR, Player } from "./player.js";
import { gift, sendParcel } from "./shop.js";
import { bank, enterCrypt, openWindow } from "./windows.js";

/** No message of the sample game's begins like this. */
const UNREADABLE = Uint8Array.of(0xff, 0xff, 0xff);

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

/** The lists do not refresh by themselves. */
async function listUntil(page: Page, wanted: Locator): Promise<void> {
  await until("a row to be listed", async () => {
    await Promise.all([page.waitForResponse("**/api/command"), button(page, "List").click()]);
    return wanted.isVisible();
  });
}

test("copies are listed with their keys, share a row of the cluster, and open on the map", async (t) => {
  for (const name of ["Ada", "Bo"]) await enterCrypt(await join(t, name));
  const { players } = (await command(dev, "who")) as { players: { name: string; zone: string }[] };
  const [ada = "", bo = ""] = ["Ada", "Bo"].map((name) => players.find((player) => player.name === name)?.zone);
  const page = await openConsole(t, browser, dev, "cluster");
  await page.locator("#link.good", { hasText: "3 replicas, 4 zones, 2 copies" }).waitFor();
  await page.locator("#zones tr", { hasText: "crypt" }).locator("td:nth-child(4)", { hasText: /^2$/ }).waitFor();
  await button(page, "crypt (2 copies)").click();
  assert.deepEqual(await page.locator("#copies td:first-child").allTextContents(), [ada, bo].sort());
  assert.equal(await page.locator("#zones tbody tr").count(), 5);

  await page.getByRole("link", { name: "Instances" }).click();
  await page.locator("#instance-count", { hasText: /^2$/ }).waitFor();
  await page.getByLabel("Search instances").fill(ada);
  const [name, template, key = "", count] = await page.locator("#instance-list td").allTextContents();
  assert.deepEqual([name, template, count], [ada, "crypt", "1"]);
  assert.match(key, /^character:\d+$/);
  await button(page, ada).click();
  await page.locator("#map-summary", { hasText: "1 entity" }).waitFor();
  assert.equal(await page.getByLabel("Zone on the map").inputValue(), ada);
  assert.deepEqual(await page.locator("#map-zone option").allTextContents(), [ada, "harbour", "lair", "marsh", "proving-ground"]);
});

test("keyed records are listed by their prefix, a page at a time", async (t) => {
  const keys = Array.from({ length: 201 }, (_, index) => `bank:<b>"${1000 + index}"`);
  for (const key of keys) await sendParcel(dev, `key:${key}`, gift([], 1));
  await until("the banks to be made", async () => {
    const { new: unoffered } = await command(dev, "parcels");
    return unoffered === 0;
  });
  const page = await openConsole(t, browser, dev, "records");
  const listed = page.locator("#key-list td:first-child");
  await page.getByLabel("Start of the key").fill('bank:<b>"1');
  await listUntil(page, listed.nth(199));
  assert.deepEqual(await listed.allTextContents(), keys.slice(0, 200));
  await button(page, "Next").click();
  await page.getByText("Page 2").waitFor();
  assert.deepEqual(await listed.allTextContents(), keys.slice(200));
  assert.ok(await button(page, "Next").isDisabled());
  await button(page, "Previous").click();
  await listed.nth(199).waitFor();
  await page.getByLabel("Start of the key").fill("nothing:");
  await listUntil(page, page.getByText("No key begins with that."));
});

test("a keyed record opens in the Support view, where it is exported, restored and imported", async (t) => {
  const cy = await join(t, "Cy Young");
  await bank(cy, "Deposit", ["Sword"], 10);
  await cy.shows("#bank-coins", /^10$/);
  const page = await openConsole(t, browser, dev, "records");
  const dialog = page.getByRole("dialog");
  await page.getByLabel("Start of the key").fill("bank:guest:");
  await listUntil(page, button(page, "bank:guest:cy young"));
  await button(page, "bank:guest:cy young").click();
  await page.locator("#character-name", { hasText: "key:bank:guest:cy young" }).waitFor();
  assert.deepEqual(await page.locator("#character-found > .bar button:visible").allTextContents(), ["Export", "Import"]);

  await bank(cy, "Deposit", [], 20);
  await cy.shows("#bank-coins", /^30$/);
  await until("the second deposit to be saved", async () => {
    const { parcels } = await command(dev, 'parcels "key:bank:guest:cy young"');
    return Array.isArray(parcels) && parcels.length === 0;
  });
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#export")]);
  const buffer = await readFile(await download.path());
  await button(page.locator("#points"), "Review").last().click();
  await page.getByRole("region", { name: "Dealings" }).locator("tr", { hasText: /took parcel.*Cy Young/ }).waitFor();
  await button(page.locator("#review"), "Restore").click();
  await confirm(dialog, "Restore");
  await (await openWindow(cy, "bank")).locator("#bank-coins", { hasText: /^10$/ }).waitFor();

  await page.click("#import-over");
  await dialog.getByLabel("File").setInputFiles({ name: "export.json", mimeType: "application/json", buffer });
  await dialog.getByText("It holds key:bank:guest:cy young.").waitFor();
  await confirm(dialog, "Overwrite");
  await cy.shows("#bank-coins", /^30$/);
});

test("parcels are listed by state and receiver, and those set aside are retried or discarded", async (t) => {
  const [di, ed] = [await join(t, "Di"), await join(t, "Ed Lee")];
  await ed.logOut();
  const unoffered = await sendParcel(dev, "Ed Lee", gift([], 5));
  const tooLarge = await sendParcel(dev, "Di", gift(Array<string>(13).fill("Pearl")));
  const broken = await sendParcel(dev, "Di", UNREADABLE);
  const page = await openConsole(t, browser, dev, "parcels");
  const [dialog, detail] = [page.getByRole("dialog"), page.getByRole("region", { name: "Chosen parcel" })];
  const row = (id: string, cells: string): Locator => page.locator("#parcel-list tr", { hasText: `${id}${cells}` });
  await listUntil(page, row(tooLarge, "waitingthe worldDi"));
  await listUntil(page, row(broken, "set asidethe worldDi"));
  await row(unoffered, "newthe worldEd Lee").waitFor();
  assert.deepEqual(await page.locator("#parcel-counts dt + dd").allTextContents(), ["1", "1", "1"]);
  await button(page, tooLarge).click();
  await detail.getByText("waiting", { exact: true }).waitFor();
  assert.equal(await detail.getByRole("button").count(), 0);

  await button(page, broken).click();
  await detail.getByText("////").waitFor();
  await button(detail, "Retry").click();
  await dialog.getByLabel("Another receiver").fill("Nobody");
  await button(dialog, "Retry").click();
  await dialog.getByText("NO_SUCH_CHARACTER").waitFor();
  await dialog.getByLabel("Another receiver").fill("Ed Lee");
  await confirm(dialog, "Retry");
  await row(broken, "newthe worldEd Lee").waitFor();
  await ed.choose("Ed Lee");
  await ed.holds(GEAR, 105);

  await page.getByLabel("Receiver", { exact: true }).fill("Ed Lee");
  await listUntil(page, row(broken, "set asidethe worldEd Lee"));
  await row(tooLarge, "").waitFor({ state: "detached" });
  await button(page, broken).click();
  await button(detail, "Discard").click();
  assert.equal((await command(dev, "parcels")).set_aside, 1);
  await confirm(dialog, "Discard");
  await page.getByText("No parcel is waiting.").waitFor();
  assert.equal((await command(dev, "parcels")).set_aside, 0);
  await di.holds(GEAR, 100);
});
