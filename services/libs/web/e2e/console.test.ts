// The console on `throng dev`, in Chromium.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type TestContext, after, before, test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { button, launchBrowser, newPage, until } from "./browser.js";
import { Cluster, type Service } from "./cluster.js";
import { command, confirm, inspect, openConsole } from "./console-page.js";
import { type Player, join } from "./console-player.js";

const MARKUP = `<img src=x onerror=alert(1)><b>"bold" & 'so'</b>`;

const cluster = await Cluster.create();
const browser = await launchBrowser();
let dev: Service;

before(async () => {
  // A dropped player stays listed, however slow the machine is.
  dev = await cluster.start("dev", "--bots", "3", "--grace-ms", "600000");
});
after(() => Promise.all([cluster.stop(), browser.close()]));

const open = (t: TestContext, view: string): Promise<Page> => openConsole(t, browser, dev, view);

async function player(t: TestContext, name: string): Promise<Player> {
  const joined = await join(browser, dev, `guest:${name.replace(/\W/g, "")}`, name);
  t.after(() => joined.close());
  return joined;
}

function setHidden(page: Page, hidden: boolean): Promise<boolean> {
  return page.evaluate((value) => Object.defineProperty(document, "hidden", { value, configurable: true }).dispatchEvent(new Event("visibilitychange")), hidden);
}

test("it starts a profiler, refreshes and sorts its report, stops it and downloads it", async (t) => {
  const page = await open(t, "profilers");
  await page.getByText("Not started").waitFor();
  await button(page, "Start").click();
  await page.getByText(/^Running for [1-9]/).waitFor();
  assert.equal(await page.locator("#profiler-report h3").first().textContent(), "Saves by cause");
  const statements = page.getByRole("region", { name: "Statements" });
  await statements.locator("tbody tr").nth(1).waitFor();
  assert.equal((await command(dev, "profile db report")).running, true);

  await button(page, "Stop").click();
  await page.getByText("Stopped after").waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download JSON").click()]);
  const report = JSON.parse(await readFile(await download.path(), "utf8")) as { running: boolean; statements: { name: string }[] };
  assert.deepEqual(report, await command(dev, "profile db report"));
  assert.equal(report.running, false);

  const names = report.statements.map(({ name }) => name).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  for (const expected of [names, names.toReversed()]) {
    await statements.getByRole("button", { name: "Name" }).click();
    assert.deepEqual(await statements.locator("td:first-child").allTextContents(), expected);
  }
});

test("a profiler that another game master started is shown as running, and Start does not discard its run", async (t) => {
  const page = await open(t, "profilers");
  const [network, state] = [page.getByRole("button", { name: /^Network/ }), page.locator("#profiler-state")];
  await command(dev, "profile net start");
  await network.getByText("running").waitFor();
  await network.click();
  await state.getByText(/^Running for/).waitFor();
  await command(dev, "profile net stop");
  await state.getByText(/^Stopped after/).waitFor();

  // The other game master is quicker than the page's next status.
  const status = await (await fetch(`${dev.admin}/api/status`)).text();
  await page.route("**/api/status", (route) => route.fulfill({ contentType: "application/json", body: status }));
  const sent: string[] = [];
  page.on("request", (request) => sent.push(request.postData() ?? ""));
  await command(dev, "profile net start --seconds 3000");
  await page.locator("#profiler-controls").evaluate((form: HTMLFormElement) => form.requestSubmit());
  await until("a second report", () => Promise.resolve(sent.filter((body) => body.includes("profile")).length > 1));
  assert.deepEqual(sent.filter((body) => body.includes("start")), []);
  assert.ok(Number((await command(dev, "profile net report")).stops_in_seconds) > 300);
  await command(dev, "profile net stop");
});

test("the map shows a teleported player, and who is in its sphere of influence and why", async (t) => {
  const [ada, bob] = [await player(t, "Ada O'Neil"), await player(t, "Bob")];
  const page = await open(t, "live");
  await inspect(page, "Ada O'Neil");
  assert.deepEqual(await page.locator("#players td:first-child").allTextContents(), ["Ada O'Neil"]);
  const seesBob = page.locator("#inspector tr", { hasText: "Bob" });
  await seesBob.filter({ hasText: "shared" }).filter({ hasText: "near" }).waitFor();

  await button(page, "Teleport").click();
  const dialog = page.getByRole("dialog");
  for (const [axis, metres] of Object.entries({ X: "-400", Y: "0", Z: "300.5" })) await dialog.getByLabel(axis, { exact: true }).fill(metres);
  await confirm(dialog, "Teleport");
  await ada.hears("placed -400 0 300.5");
  await page.locator("#inspected-place", { hasText: "at -400.00, 0.00, 300.50" }).waitFor();
  await seesBob.waitFor({ state: "detached" });

  // The map keeps the chosen player in its middle.
  const canvas = page.locator("#map-canvas");
  const box = await canvas.boundingBox();
  assert.ok(box);
  const position = { x: box.width / 2, y: box.height / 2 };
  await canvas.hover({ position });
  await page.locator("#map-hover", { hasText: /Cell -13, 9: 1 player.*Ada O'Neil: seen \(self\)/s }).waitFor();
  const pixel = await canvas.evaluate((map: HTMLCanvasElement, { x, y }) => [...(map.getContext("2d")?.getImageData(x, y, 1, 1).data ?? [])], position);
  assert.deepEqual(pixel, [0xff, 0xd1, 0x66, 0xff]);

  // A drag ends that. After a zoom at the pointer too, a click there still finds the player.
  await page.locator("#follow[aria-pressed=true]").waitFor();
  await page.mouse.down();
  await page.mouse.move(box.x + 150, box.y + 120);
  await page.mouse.up();
  await page.locator("#follow[aria-pressed=false]").waitFor();
  await page.mouse.wheel(0, -400);
  await button(page, "Stop inspecting").click();
  assert.equal(await page.locator("#inspector").isVisible(), false);
  await page.mouse.click(box.x + 150, box.y + 120);
  await page.locator("#inspected", { hasText: "Ada O'Neil" }).waitFor();

  await inspect(page, "Bob");
  await button(page, "Teleport").click();
  await dialog.getByLabel("Or to another player").fill(" Ada O'Neil ");
  await confirm(dialog, "Teleport");
  await bob.hears("placed -400 0 300.5");

  // The map follows a player into another zone.
  await button(page, "Teleport").click();
  await dialog.getByLabel("Zone").selectOption("marsh");
  await confirm(dialog, "Teleport");
  await page.getByText("In marsh at").waitFor();
  assert.equal(await page.getByLabel("Zone on the map").inputValue(), "marsh");

  // The page sees only the outcome of a swap, which changes no zone's head count.
  await setHidden(page, true);
  await command(dev, "teleport Bob 1 0 -234.56 --zone harbour");
  await command(dev, `teleport "Ada O'Neil" --zone marsh`);
  await until("the swap", async () => JSON.stringify(await command(dev, "who marsh")).includes("Ada"));
  await bob.hears("placed 1 0 -234.5");
  await page.getByLabel("Search players").fill("");
  const row = (text: string): Locator => page.locator("#players tr", { hasText: new RegExp(text) });
  await setHidden(page, false);
  await row("Ada O'Neilmarsh").waitFor();
  await row("Bobharbour").waitFor();
  await page.getByText("In harbour at 1.00, 0.00, -234.56").waitFor();
  await canvas.hover({ position });
  await page.locator("#map-hover", { hasText: "Bob: seen (self)" }).waitFor();

  await bob.close();
  await row("Bob.*dropped").waitFor();
  await page.getByText("Its connection has dropped.").waitFor();
  await until("no mark", async () => (await page.locator(".stale-note:visible").count()) === 0);

  await page.getByRole("link", { name: "Commands" }).click();
  await page.getByLabel("Command", { exact: true }).fill(" who Harbour ");
  await page.keyboard.press("Enter");
  await page.locator("#transcript tr", { hasText: "Bob" }).getByText("-234.56", { exact: true }).waitFor();
});

test("an announcement and a kick reach the player as they were typed", async (t) => {
  const cleo = await player(t, "Cleo");
  const page = await open(t, "live");
  const dialog = page.getByRole("dialog");
  await button(page, "Announce").click();
  await dialog.getByLabel("Text").fill(`--soon ${MARKUP}`);
  await confirm(dialog, "Announce");
  assert.equal(await cleo.hears("announcement"), `announcement --soon ${MARKUP}`);

  await inspect(page, "Cleo");
  await button(page, "Kick").click();
  await dialog.getByLabel("Reason").fill(MARKUP);
  await confirm(dialog, "Kick");
  const goodbye = await cleo.hears("disconnected");
  assert.ok(goodbye.startsWith("disconnected KICKED") && goodbye.endsWith(MARKUP), goodbye);
  await page.getByText("This player has left the zone.").waitFor();
  await page.getByText("No player matches.").waitFor();
});

test("markup in a command, and in the server's error about it, stays text", async (t) => {
  const page = await open(t, "commands");
  const markup = "<b><img/src=x/onerror=alert(1)></b>";
  // An answer moves the button, so each is awaited before the next click.
  for (const [line, answer] of [
    [`kick ${markup} ${MARKUP}`, page.locator("#transcript .error", { hasText: markup })],
    ["help", page.locator("#transcript td", { hasText: "inspect <NAME>" })],
  ] as const) {
    await page.getByLabel("Command", { exact: true }).fill(line);
    await button(page, "Run").click();
    await answer.waitFor();
  }
  assert.equal(await page.locator("#transcript code").first().textContent(), `kick ${markup} ${MARKUP}`);
  for (const [code, answer] of [["00020003", "NOT_ALLOWED"], [markup, markup]] as const) {
    await page.getByLabel("Error code or name").fill(code);
    await button(page, "Look up").click();
    await page.locator("#code-answer", { hasText: answer }).waitFor();
  }
  assert.equal(await page.locator("main :is(b, img, name)").count(), 0);
});

test("it asks nothing while hidden, and nothing more while an answer is due", async (t) => {
  const page = await open(t, "cluster");
  await page.clock.install();
  await page.reload();
  await page.locator("#replicas td", { hasText: "gateway" }).waitFor();
  await page.locator("#link.good", { hasText: "3 replicas, 4 zones" }).waitFor();
  const requests = (): Promise<number> => page.evaluate("requests");

  await setHidden(page, true);
  await page.evaluate("var requests = 0; fetch = () => new Promise(() => requests++); 0");
  await page.clock.runFor(30_000);
  assert.equal(await requests(), 0);
  await setHidden(page, false);
  await page.waitForFunction("requests > 0");
  await page.clock.runFor(30_000);
  await setHidden(page, false);
  assert.equal(await requests(), 1);
  await page.locator("#trouble", { hasText: "Out of date: the server is slow to answer" }).waitFor();
});

test("every view fits a phone, and no control is cut off", async (t) => {
  const page = await open(t, "live");
  await page.setViewportSize({ width: 320, height: 640 });
  const fits = async (view: string): Promise<void> => {
    const cutOff = await page.evaluate(() =>
      [...document.querySelectorAll("main, .card, a, button, input, select")]
        .filter((element) => !element.closest(".table") && element.checkVisibility())
        .filter((element) => element.getBoundingClientRect().right > innerWidth || (element.matches("main, .card") && element.scrollWidth > element.clientWidth + 1))
        .map((element) => `${element.tagName} ${element.id} ${element.textContent.slice(0, 40)}`),
    );
    assert.deepEqual(cutOff, [], view);
  };
  const visit = async (view: string, ready: string): Promise<void> => {
    await page.getByRole("link", { name: view }).click();
    await page.locator(ready).first().waitFor();
    await fits(view);
  };
  await page.locator("#players td button", { hasText: /^Bot/ }).first().click();
  await visit("Live", "#inspector td");
  await visit("Cluster", "#replicas td");
  await visit("Instances", "#instance-count:not(:empty)");
  await visit("Records", "#keys-page:not(:empty)");
  await visit("Parcels", "#parcel-list .empty");
  await visit("Support", "#ban-count:not(:empty)");
  await command(dev, "profile db start");
  await visit("Profilers", "#profiler-report .wide td");
  await command(dev, "profile db stop");
  await visit("Commands", "#command-form");
  await page.getByLabel("Command", { exact: true }).fill("replicas");
  await page.keyboard.press("Enter");
  await visit("Commands", "#transcript td");
});

test("a page from another origin cannot drive the admin port", async (t) => {
  const target = `${dev.admin}/api/command`;
  // As text/plain, this form's one field makes a JSON body.
  const field = `<input name='{"command":"profile tick start","pad":"' value='"}'>`;
  const form = `<form method="post" enctype="text/plain" action="${target}">${field}<button>Send</button></form>`;
  const server = createServer((_, response) => response.setHeader("content-type", "text/html").end(form));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const page = await newPage(browser);
  t.after(async () => {
    await page.close();
    server.close();
  });
  const send = (mode: RequestMode): Promise<string> =>
    page.evaluate(
      ([url, mode]) => {
        const request = { method: "POST", mode, headers: { "content-type": "application/json" }, body: '{"command":"profile tick start"}' };
        return fetch(url, request).then((response) => response.type, () => "blocked");
      },
      [target, mode] as const,
    );

  await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  assert.equal(await send("cors"), "blocked");
  const [unread] = await Promise.all([page.waitForResponse(target), send("no-cors")]);
  assert.equal(unread.status(), 403);
  const [posted] = await Promise.all([page.waitForResponse(target), button(page, "Send").click()]);
  assert.equal(posted.status(), 403);
  // Or the form's navigation could interrupt the next one.
  await page.waitForURL(target);
  const { running, replicas } = await command(dev, "profile tick report");
  assert.deepEqual({ running, replicas }, { running: false, replicas: 0 });

  // The same request works from the console's own origin.
  await page.goto(dev.admin);
  assert.equal(await send("cors"), "basic");
  assert.equal((await command(dev, "profile tick stop")).replicas, 1);
});
