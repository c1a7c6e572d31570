// The page's ways into the world and out of it: the character screen, the queue and camping.

import assert from "node:assert/strict";
import { type TestContext, after, before, test } from "node:test";
import { Bots } from "./bots.js";
import { button, launchBrowser } from "./browser.js";
import { Cluster, type Service } from "./cluster.js";
import { command } from "./console-page.js";
import { GEAR, Player } from "./player.js";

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

async function create(player: Player, name: string): Promise<void> {
  await player.page.fill("#new-name", name);
  await player.page.click("#create");
}

test("characters are listed, made, entered and deleted on one connection", async (t) => {
  const ada = await Player.open(t, browser, dev.listen);
  let connections = 0;
  ada.page.on("websocket", () => (connections += 1));
  await ada.enter("Ada");
  await ada.say("Only Ada said this");
  await ada.shows("#log .local", "Only Ada said this");
  await ada.logOut();
  await ada.character("Ada").getByText("Harbour · 100 / 100 health · 100 coins · 4 items").waitFor();

  await create(ada, "ADA");
  await ada.shows("#character-problem", "NAME_TAKEN");
  await create(ada, "O’Neil");
  await ada.character("O’Neil").getByText("Has not entered yet").waitFor();
  // The new character has the focus.
  await ada.press("Enter");
  await ada.shows("#own-name", "O’Neil");
  await ada.arrives();
  await ada.holds(GEAR, 100);
  assert.equal(await ada.page.locator("#log .local").count(), 0);
  await ada.say("/camp");

  await button(ada.character("Ada"), "Delete").click();
  await button(ada.character("Ada"), "Keep").click();
  await button(ada.character("O’Neil"), "Delete").click();
  await button(ada.character("O’Neil"), "Yes, delete").click();
  await ada.character("O’Neil").waitFor({ state: "detached" });
  await ada.choose("Ada");
  await ada.arrives();
  assert.equal(connections, 1);
});

test("a name that comes again, in any case, gets its characters", async (t) => {
  const bo = await join(t, "Bo");
  await bo.logOut();
  await bo.page.click("#sign-out");
  await bo.submit("BO");
  await bo.choose("Bo");
  await bo.arrives();

  // The page of release 0.1 kept the case of a name in its account.
  const bots = await Bots.open(browser, dev);
  t.after(() => bots.close());
  await bots.join(["Old Tom"]);
  await bo.logOut();
  await bo.page.click("#sign-out");
  await bo.submit("old tom");
  await bo.character("Old Tom").waitFor();
});

test("a name that runs from right to left does not reorder the line that it is in", async (t) => {
  const name = "علی\u200cرضا";
  const ali = await join(t, name);
  await ali.say("12 ropes");
  await ali.shows("#log .local", "12 ropes");
  const line = ali.page.locator("#log .local");
  const speaker = await line.getByText(name).boundingBox();
  const words = await line.getByText("12 ropes").boundingBox();
  assert.ok(speaker && words && speaker.x + speaker.width <= words.x, "the name is left of all the words");
});

test("a logout after a fight is counted down, and the player's own attack interrupts it", async (t) => {
  const [cy] = [await join(t, "Cy"), await join(t, "Di")];
  await command(dev, "teleport Cy 300 0 0");
  await command(dev, "teleport Di 302 0 0");
  await cy.place("#place", ([x]) => x === 300);
  await cy.target("Di");
  await cy.place("#target-place", ([x]) => x === 302);
  await cy.press("f");
  await cy.shows("#target-health", /^\d\d \/ 100/);
  await cy.say("/camp");
  await cy.shows("#camping", /You leave in \d+ s/);

  await command(dev, "heal Di");
  await cy.press("f");
  await cy.shows("#log .bad", /You stop camping.*LOGOUT_INTERRUPTED/);
  assert.equal(await cy.page.isVisible("#camping"), false);

  const askedMs = performance.now();
  await cy.say("/camp");
  await cy.shows("#camping", /You leave in [1-5] s/);
  await cy.character("Cy").waitFor();
  assert.ok(performance.now() - askedMs > 9000);
});

test("logins to a full zone are told their places, may give up, and enter in order", async (t) => {
  const small = await Cluster.create({ maxPlayers: 1 });
  t.after(() => small.stop());
  const { listen } = await small.start("dev", "--bots", "0");

  // Its pages close before the server does.
  await t.test("with room for one", async (t) => {
    const waitInLine = async (name: string, place: string): Promise<Player> => {
      const player = await Player.open(t, browser, listen);
      await player.submit(name);
      await player.shows("#queue-place", place);
      return player;
    };
    const ed = await (await Player.open(t, browser, listen)).enter("Ed");
    const flo = await waitInLine("Flo", "1 of 1");
    const gus = await waitInLine("Gus", "2 of 2");

    await flo.page.click("#leave-queue");
    await gus.shows("#queue-place", "1 of 1");
    await flo.choose("Flo");
    await flo.shows("#queue-place", "2 of 2");

    await ed.logOut();
    await gus.arrives();
    assert.equal(await gus.page.isVisible("#queue"), false);
    await flo.shows("#queue-place", "1 of 1");
    await gus.logOut();
    await flo.arrives();
  });
});
