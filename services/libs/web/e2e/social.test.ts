// The playable page's guilds, world chat, tells and dungeon, against `throng dev`.

import assert from "node:assert/strict";
import { type TestContext, after, before, test } from "node:test";
import { button, launchBrowser } from "./browser.js";
import { Cluster, type Service } from "./cluster.js";
import { command } from "./console-page.js";
import { Player } from "./player.js";
import { enterCrypt, joinGuild, openWindow, orderDungeon } from "./windows.js";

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

async function zoneOf(name: string): Promise<string | undefined> {
  const { players } = (await command(dev, "who")) as { players: { name: string; zone: string }[] };
  return players.find((player) => player.name === name)?.zone;
}

test("a guild's members see each other and chat across zones, until they leave it", async (t) => {
  const [ada, bo] = [await join(t, "Ada"), await join(t, "Bo")];
  await bo.travel("Marsh");
  await bo.arrives("Marsh");
  await joinGuild(ada, "Harbour Rats");
  await joinGuild(bo, "harbour rats");
  await ada.shows("#guild-name", /^harbour rats$/);
  await ada.shows("#guild-members", /^AdaHarbourBoMarsh$/);
  await ada.say(`/g ${MARKUP}`);
  for (const player of [ada, bo]) await player.shows("#log .guild", `Ada ${MARKUP}`);
  assert.equal(await bo.page.locator("body img").count(), 0);

  await button(await openWindow(bo, "guild"), "Leave").click();
  await bo.shows("#log", "You have left the guild harbour rats");
  await bo.page.waitForSelector("#join-form");
  await ada.shows("#guild-members", /^AdaHarbour$/);
  await ada.say("/g Members only");
  await ada.shows("#log .guild", "Members only");
  await ada.page.selectOption("#channel", "world");
  await ada.page.fill("#line", "Hello, world");
  await ada.page.press("#line", "Enter");
  for (const player of [ada, bo]) await player.shows("#log .world", "Ada Hello, world");
  assert.equal(await bo.page.locator("#log .guild").count(), 1);
});

test("a tell reaches a name with a space in another zone, and is answered, ignored or refused", async (t) => {
  const [cy, di] = [await join(t, "Cy"), await join(t, "Di Vine")];
  await di.travel("Marsh");
  await di.arrives("Marsh");
  await cy.say(`/tell "di vine" ${MARKUP}`);
  await di.shows("#log .tell", `from Cy ${MARKUP}`);
  await cy.shows("#log .tell", `to Di Vine ${MARKUP}`);
  await di.say("/r Who is this?");
  await cy.shows("#log .tell", "from Di Vine Who is this?");
  await cy.say("/tell Nobody Hello");
  await cy.shows("#log .bad", "NO_SUCH_PLAYER");

  await cy.say("/ignore Di Vine");
  await cy.shows("#log", "You ignore Di Vine.");
  await di.say("/r Unheard");
  await di.say("/world Unheard too");
  await di.shows("#log .tell", "to Cy Unheard");
  await di.shows("#log .world", "Unheard too");
  await cy.say("/unignore Di Vine");
  await cy.shows("#log", "You no longer ignore Di Vine.");
  await di.say("/t Cy Heard again");
  await cy.shows("#log .tell", "Heard again");
  assert.doesNotMatch((await cy.page.textContent("#log")) ?? "", /Unheard/);
});

test("a party shares a copy of the crypt, which only its leader finishes", async (t) => {
  const [ed, flo] = [await join(t, "Ed"), await join(t, "Flo")];
  assert.deepEqual(await ed.page.locator("#zones button").allTextContents(), ["Harbour", "Marsh", "Lair", "Proving ground"]);
  await ed.say("/invite Flo");
  await flo.page.click("#accept");
  for (const player of [ed, flo]) {
    await player.shows("#members", /Ed.*Flo/);
    await enterCrypt(player);
  }
  assert.equal(await ed.page.textContent("#zone"), "Crypt");
  await ed.shows("#members li", /^FloCrypt★/);
  await ed.target("Flo");
  const first = await zoneOf("Ed");
  assert.match(first ?? "", /^crypt#/);

  await orderDungeon(flo, "Finish", flo.page.locator("#log .bad", { hasText: "NOT_LEADER" }));
  await orderDungeon(ed, "Finish", ed.page.locator("#zone", { hasText: "Marsh" }));
  for (const player of [ed, flo]) await player.arrives("Marsh");
  await enterCrypt(ed);
  assert.notEqual(await zoneOf("Ed"), first);

  await ed.logOut();
  await ed.character("Ed").getByText(/^Crypt ·/).waitFor();
});
