// The playable page on a slow line, where messages cross. The tests share two pages, and go on from one another.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBrowser } from "./browser.js";
import { Cluster } from "./cluster.js";
import { GEAR, Player } from "./player.js";
import { pick } from "./windows.js";

const cluster = await Cluster.create();
const browser = await launchBrowser();
after(() => Promise.all([cluster.stop(), browser.close()]));

test("with 150 ms of latency and 50 ms of jitter", async (t) => {
  const dev = await cluster.start("dev", "--bots", "0", "--latency-ms", "150", "--jitter-ms", "50");
  const join = async (name: string): Promise<Player> => (await Player.open(t, browser, dev.listen)).enter(name);
  const [ada, bo] = await Promise.all([join("Ada"), join("Bo")]);
  const both = [ada, bo];
  const closed = (): Promise<unknown> => Promise.all(both.map(({ page }) => page.waitForSelector("#trade", { state: "hidden" })));
  const errors = (player: Player): Promise<string[]> => player.page.locator("#log .bad").allTextContents();
  let echoes = 0;
  /** Once the other has heard it, all that the speaker has sent before has had its effect. */
  const echo = async (speaker: Player): Promise<void> => {
    const line = `Echo ${++echoes}.`;
    await speaker.say(line);
    await Promise.all(both.map((player) => player.shows("#log .local", line)));
  };
  await Promise.all([ada.target("Bo"), bo.target("Ada")]);

  await t.test("a trade that is cancelled at once closes for both, and stays closed", async () => {
    await ada.press("r");
    await ada.page.waitForSelector("#trade");
    await ada.press("Escape");
    await bo.shows("#toasts", "called off");
    await echo(bo);
    await echo(ada);
    for (const player of both) assert.equal(await player.page.isVisible("#trade"), false);
  });

  await t.test("/help and refusals leave a trade open, typed coins are offered as shown, and Esc ends it", async () => {
    await bo.press("r");
    await ada.shows("#trade:visible", "Trade with Bo");
    await ada.say("/help");
    await ada.page.waitForSelector("#help");
    assert.deepEqual(await errors(ada), []);
    await ada.say("/dance");
    await ada.shows("#log .bad", "Players have no command /dance");
    await ada.page.locator("#my-coins").pressSequentially("2-50");
    assert.equal(await ada.page.inputValue("#my-coins"), "100");
    await bo.shows("#their-coins", /^100$/);
    await ada.press("Escape");
    await closed();
  });

  await t.test("a reload calls off a confirmed trade", async () => {
    await bo.press("r");
    await pick(bo.page.locator("#my-offer"), ["Sword"]);
    await bo.page.click("#confirm");
    await echo(bo);
    await bo.page.reload();
    await bo.submit("bo");
    await bo.choose("Bo");
    await bo.arrives();
    await closed();
    await bo.holds(GEAR, 100);
  });

  await t.test("the mount's button ends as the last press left it", async () => {
    for (const presses of [2, 3]) {
      for (let press = 0; press < presses; press++) await ada.press("m");
      await echo(ada);
      assert.equal(await ada.page.isVisible("#do-mount.on"), presses === 3);
    }
  });

  await t.test("someone who runs away is struck without errors", async () => {
    await ada.target("Bo");
    const before = await errors(ada);
    await bo.page.keyboard.down("a");
    await ada.place("#target-place", ([, , z]) => z > 2);
    await ada.press("f");
    await bo.shows("#own-health", /^[0-6]?\d \//);
    await ada.press("Escape");
    await bo.page.keyboard.up("a");
    await ada.say("Enough");
    await ada.shows("#log .local", "Enough");
    assert.deepEqual(await errors(ada), before);
  });

  await t.test("a page that takes over a mounted player shows the mount", async (t) => {
    const again = await Player.open(t, browser, dev.listen);
    await again.submit("Ada");
    await again.choose("Ada");
    await again.page.waitForSelector("#do-mount.on");
  });
});
