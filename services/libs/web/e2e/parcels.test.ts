// The playable page's bank, mail and market, against `throng dev`.

import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import assert from "node:assert/strict";
import { type TestContext, after, before, test } from "node:test";
import type { Locator, WebSocketRoute } from "playwright-core";
import { FrameSchema, RefusalSchema } from "../client/generated/client_pb.js";
import { NoticeSchema } from "../play/generated/sample_pb.js";
import { button, launchBrowser, until } from "./browser.js";
import { Cluster, type Service } from "./cluster.js";
import { command } from "./console-page.js";
import { GEAR, Player } from "./player.js";
import { gift, sendParcel } from "./shop.js";
import { bank, openWindow, pick, post, sell } from "./windows.js";

const MARKUP = `<img src=x onerror="document.title='run'">&amp;`;

const cluster = await Cluster.create();
const browser = await launchBrowser();
let dev: Service;

before(async () => {
  dev = await cluster.start("dev", "--bots", "0", "--latency-ms", "20");
});
after(() => Promise.all([cluster.stop(), browser.close()]));

async function join(t: TestContext, name: string): Promise<Player> {
  return (await Player.open(t, browser, dev.listen)).enter(name);
}

const without = (...gone: string[]): string[] => GEAR.filter((item) => !gone.includes(item));

async function chooseListing(player: Player, item: string, price: number): Promise<Locator> {
  const window = await openWindow(player, "market");
  await window.getByLabel("Item").selectOption(item);
  await window.locator("#listings button", { has: player.page.locator(`span:first-child:text-is("${price}")`) }).click();
  return window;
}

async function bid(player: Player, item: string, price: number, coins: number): Promise<void> {
  const window = await chooseListing(player, item, price);
  await window.getByLabel("Your bid").fill(String(coins));
  await button(window, "Bid").click();
}

test("what one character deposits, another of the account withdraws", async (t) => {
  const ada = await join(t, "Ada");
  await bank(ada, "Deposit", ["Sword", "Rope"], 40);
  await ada.holds(without("Sword", "Rope"), 60);
  await ada.shows("#bank-count", /^2 of 100/);
  await ada.shows("#bank-coins", /^40$/);

  await ada.logOut();
  await ada.page.fill("#new-name", "Adele");
  await ada.page.click("#create");
  await ada.choose("Adele");
  await ada.arrives();
  await bank(ada, "Withdraw", ["Sword"], 15);
  await ada.shows("#log", "From the bank: Sword, 15 coins");
  await ada.holds([...GEAR, "Sword"], 115);
  await ada.shows("#bank-coins", /^25$/);
  assert.deepEqual(await ada.page.locator("#bank-items button").allTextContents(), ["Rope"]);
});

test("a letter is announced, stays text, and gives its goods when it is collected", async (t) => {
  const [bo, cy] = [await join(t, "Bo"), await join(t, "Cy Young")];
  const [from, to] = [await openWindow(bo, "mail"), cy.page.locator("#mail")];
  await post(bo, "Nobody", "é".repeat(251), ["Lantern"], 25);
  assert.match(await from.getByLabel("Text").evaluate((text: HTMLTextAreaElement) => text.validationMessage), /500 bytes, and this is 2 over/);
  // Its letters are the game's keys for walking and for windows.
  await from.getByLabel("Text").clear();
  await from.getByLabel("Text").pressSequentially("walking ");
  await bo.page.keyboard.insertText(MARKUP);
  await button(from, "Send").click();
  await bo.shows("#log .bad", "NO_SUCH_PLAYER");
  await bo.holds(GEAR, 100);

  await from.getByLabel("To", { exact: true }).fill("cy young");
  await button(from, "Send").dblclick();
  await bo.holds(without("Lantern"), 75);
  await cy.shows("#log", "A letter has come from Bo");
  await cy.page.click("#do-mail.on");
  await cy.shows("#letters li", /^Bo30 d left.*Lantern, 25 coins$/);
  assert.deepEqual(await to.locator(".text").allTextContents(), [`walking ${MARKUP}`]);
  assert.equal(await from.getByLabel("Text").inputValue(), "");
  await button(to, "Collect").click();
  await cy.holds([...GEAR, "Lantern"], 125);
  await to.getByText("You have none.").waitFor();
  assert.equal(await cy.page.locator("body img").count(), 0);
});

test("a letter to a full mailbox comes back with its goods", async (t) => {
  const di = await join(t, "Di");
  // Or twenty would take minutes on a small machine.
  await di.page.setViewportSize({ width: 640, height: 520 });
  for (let letters = 1; letters <= 20; letters++) {
    await post(di, "Di", `Number ${letters}`);
    await di.shows("#letter-count", new RegExp(`^${letters} of 20`));
  }
  await post(di, "Di", "One too many", ["Shield"], 5);
  await di.shows("#log .bad", "Their mailbox is full. You get back: Shield, 5 coins");
  await di.holds(GEAR, 100);
});

test("a beaten bid comes back, and the price buys at once", async (t) => {
  const [ed, flo] = [await join(t, "Ed"), await join(t, "Flo")];
  await sell(ed, "Shield", 50, 10);
  await ed.holds(without("Shield"), 100);
  await ed.shows("#listings button", /^5010–/);
  await bid(flo, "Shield", 50, 12);
  await flo.holds(GEAR, 88);
  await ed.shows("#listings button", /^501012/);
  await ed.page.close();

  const gus = await join(t, "Gus");
  const window = await chooseListing(gus, "Shield", 50);
  assert.equal(await window.getByLabel("Your bid").inputValue(), "13");
  await button(window, "Buy for 50").click();
  await gus.shows("#log", "Bought: Shield");
  await gus.holds([...GEAR, "Shield"], 50);
  await flo.shows("#log", "Your bid is beaten: 12 coins");
  await flo.holds(GEAR, 100);
  await window.getByText("None is for sale.").waitFor();

  const again = await Player.open(t, browser, dev.listen);
  await again.submit("Ed");
  await again.choose("Ed");
  await again.holds(without("Shield"), 150);
});

test("an item that nobody bids for comes back", async (t) => {
  const hal = await join(t, "Hal");
  await sell(hal, "Rope", 30, 5, 1);
  await hal.shows("#log", "Nobody has bought your item: Rope");
  await hal.holds(GEAR, 100);
});

test("gifts wait for room in the bag, and their market is browsed in pages", async (t) => {
  const lu = await join(t, "Lu");
  await lu.page.setViewportSize({ width: 640, height: 520 });
  for (let gifts = 0; gifts < 17; gifts++) await sendParcel(dev, "Lu", gift(["Pearl", "Pearl", "Pearl"]));
  await lu.shows("#log", "A gift has come: Pearl × 3");
  await lu.holds([...GEAR, ...Array<string>(12).fill("Pearl")], 100);
  await sell(lu, "Pearl", 51, 1);
  const window = lu.page.locator("#market");
  const prices = window.locator("#listings span:first-child");
  const pearls = window.locator("#sale-items button", { hasText: "Pearl" });
  for (let price = 50; price > 0; price--) {
    await prices.getByText(String(price + 1), { exact: true }).waitFor();
    await pearls.first().click();
    await window.getByLabel("Price").fill(String(price));
    await window.getByLabel("Price").press("Enter");
  }
  await lu.shows("#market-pages", /^2$/);
  assert.deepEqual((await prices.allTextContents()).map(Number), Array.from({ length: 50 }, (_, index) => index + 1));
  await button(window, "Next page").click();
  await prices.getByText("51").click();
  assert.equal(await prices.count(), 1);

  // The last page goes with its only listing.
  await button(window, "Buy for 51").click();
  await lu.holds([...GEAR, "Pearl"], 100);
  await prices.nth(49).waitFor();
  assert.equal(await window.getByLabel("Page", { exact: true }).inputValue(), "1");
});

test("parcels and their refusals leave a trade open, and take what is sent out of its offer", async (t) => {
  const [ivy, jo] = [await join(t, "Ivy"), await join(t, "Jo")];
  await ivy.page.setViewportSize({ width: 1700, height: 650 });
  await command(dev, "teleport Ivy 400 0 0");
  await command(dev, "teleport Jo 403 0 0");
  for (const player of [ivy, jo]) await player.place("#place", ([x]) => x >= 400);
  await ivy.target("Jo");
  await jo.target("Ivy");
  await ivy.press("r");
  await ivy.shows("#trade-state", "A change voids both confirmations");
  await pick(ivy.page.locator("#my-offer"), ["Sword", "Rope"]);
  await jo.shows("#their-offer", "SwordRope");

  await ivy.say("/tell Nobody Hello");
  await ivy.shows("#log .bad", "NO_SUCH_PLAYER");
  await bank(ivy, "Deposit", ["Rope"], 10);
  await jo.shows("#their-offer", /^Sword$/);
  await bank(ivy, "Withdraw", ["Rope"]);
  await ivy.shows("#log", "From the bank: Rope");
  assert.doesNotMatch((await ivy.page.textContent("#toasts")) ?? "", /trade|looting/);
  await ivy.page.click("#confirm");
  await jo.page.click("#confirm");
  await ivy.holds(without("Sword"), 90);
  await jo.holds([...GEAR, "Sword"], 100);
});

test("a look that fails is told in its window alone, and tried again", async (t) => {
  let isFailing = true;
  const failLooks = (socket: WebSocketRoute): void =>
    socket.connectToServer().onMessage((message) => {
      const frame = fromBinary(FrameSchema, Buffer.from(message));
      for (const item of frame.items) {
        if (!isFailing || item.kind.case !== "message" || fromBinary(NoticeSchema, item.kind.value).kind.case !== "bank") continue;
        item.kind = { case: "refusal", value: create(RefusalSchema, { name: "UNAVAILABLE", detail: "there was no answer" }) };
      }
      socket.send(Buffer.from(toBinary(FrameSchema, frame)));
    });
  const max = await Player.open(t, browser, dev.listen, (page) => page.routeWebSocket("**/play", failLooks));
  await openWindow(await max.enter("Max"), "bank");
  await max.shows("#bank-problem", "There was no answer (UNAVAILABLE)");
  isFailing = false;
  await max.shows("#bank-count", "0 of 100");
  assert.equal(await max.page.locator("#log .bad, .toast, #bank-problem:visible").count(), 0);
});

test("each window fits a small screen, keeps its buttons while it refreshes, and closes with Esc", async (t) => {
  const kit = await join(t, "Kit");
  await bank(kit, "Deposit", ["Sword"]);
  await post(kit, "Kit", "A note");
  await sell(kit, "Lantern", 9, 9);
  const rows = { bank: "#bank-items button", mail: "#letters button", market: "#listings button", guild: "#join-form button" };
  for (const name of ["bank", "mail", "market", "guild"] as const) {
    const window = await openWindow(kit, name);
    const kept = await kit.page.waitForSelector(rows[name]);
    const readyMs = Date.now();
    for (const size of [{ width: 1366, height: 650 }, { width: 800, height: 600 }]) {
      await kit.page.setViewportSize(size);
      const box = await window.boundingBox();
      assert.ok(box && box.x >= 0 && box.y >= 0 && box.x + box.width <= size.width && box.y + box.height <= size.height, name);
      assert.ok(await window.evaluate((it) => it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight), name);
    }
    await until("a refresh to be over", () => Promise.resolve(Date.now() - readyMs > 2500));
    assert.ok(await kept.evaluate((row) => row.isConnected), name);
    await window.locator("input").first().press("Escape");
    await window.waitFor({ state: "hidden" });
  }
});
