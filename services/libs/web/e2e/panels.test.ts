// The playable page's chat line, loot, party and ground, among bots. The tests share one page, and go on from one another.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import type { Locator } from "playwright-core";
import { Terrain } from "../play/terrain.js";
import type { World } from "../play/world.js";
import { Bots } from "./bots.js";
import { button, launchBrowser, until } from "./browser.js";
import { Cluster } from "./cluster.js";
import { command } from "./console-page.js";
import { GEAR, Player } from "./player.js";
import { gift, sendParcel } from "./shop.js";

const SCREENS = [
  { width: 1366, height: 650 },
  { width: 800, height: 600 },
  { width: 844, height: 390 },
  { width: 360, height: 640 },
];
const pearls = (count: number): string[] => Array<string>(count).fill("Pearl");

const cluster = await Cluster.create();
const browser = await launchBrowser();
after(() => Promise.all([cluster.stop(), browser.close()]));

/** The labels of those elements that a pointer cannot reach, even by scrolling a list that lets it. */
function unreachable(elements: Locator): Promise<string[]> {
  return elements.evaluateAll((all) =>
    all.flatMap((element) => {
      element.scrollIntoView({ block: "nearest" });
      const { x, y, width, height } = element.getBoundingClientRect();
      const isOnTop = element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
      return isOnTop ? [] : [element.ariaLabel ?? element.textContent];
    }),
  );
}

test("among bots", async (t) => {
  const dev = await cluster.start("dev", "--bots", "0");
  const ada = await (await Player.open(t, browser, dev.listen)).enter("Ada");
  const { page } = ada;
  const bots = await Bots.open(browser, dev);
  await bots.join(["Bo", "Cy"]);
  const smite = async (name: string, by = "Cy"): Promise<void> => bots.act(by, { case: "smite", value: { target: await bots.find(by, name) } });
  await command(dev, "teleport Cy 8 0 0");

  await t.test("a line that is too long or refused stays in its field, with the reason", async () => {
    for (const [line, reason] of [
      ["long ".repeat(52).trim(), "this is 3 over"],
      ["/p Anyone?", "NOT_IN_PARTY"],
      ["/tell Nobody Hello", "NO_SUCH_PLAYER"],
    ] as const) {
      await ada.say(line);
      await ada.shows("#log .bad", reason);
      assert.equal(await page.inputValue("#line"), line);
    }
    await page.press("#line", "ArrowUp");
    await page.press("#line", "ArrowUp");
    assert.match(await page.inputValue("#line"), /^long/);
    await page.press("#line", "Escape");
  });

  await t.test("only an invitation that has gone out is reported as sent", async () => {
    await ada.say("/invite Nobody");
    await page.locator("#log .bad", { hasText: "NO_SUCH_PLAYER" }).nth(1).waitFor();
    await ada.say("/invite Bo");
    await ada.shows("#log", "You invite Bo.");
    assert.doesNotMatch((await page.textContent("#log")) ?? "", /You invite Nobody/);
    await ada.shows("#members", /Ada.*Bo/);
  });

  await t.test("an offer to someone who is trading says that they are busy", async () => {
    await bots.act("Cy", { case: "offer", value: { partner: await bots.find("Cy", "Bo") } });
    await bots.act("Cy", { case: "say", value: { text: "Offered" } });
    await ada.shows("#log .local", "Offered");
    await ada.press("r");
    await ada.shows("#log .bad", "Bo is trading with someone else");
    assert.equal(await page.isVisible("#trade"), false);
  });

  await t.test("of two corpses the player's own is looted first, and of the other what fits or is chosen", async () => {
    await sendParcel(dev, "Ada", gift(pearls(9)));
    await ada.holds([...GEAR, ...pearls(9)], 100);
    await command(dev, "teleport Ada 3 0 0");
    await ada.place("#place", ([x]) => x === 3);
    await smite("Bo");
    await smite("Ada");
    // Which is where the other corpse lies.
    await page.click("#revive-entrance");
    await ada.place("#place", ([x]) => x === 0);
    await page.waitForSelector("#death", { state: "hidden" });
    await ada.press("e");
    await ada.holds([...GEAR, ...pearls(9)], 100);
    // The corpse is drawn empty a little after the bag has filled, and Loot is also hidden until the target's panel opens.
    await page.locator("#target-name:visible", { hasText: "Ada's corpse" }).waitFor();
    await page.waitForSelector("#target-loot", { state: "hidden" });

    await ada.press("e");
    await ada.holds([...GEAR, ...pearls(9), "Sword", "Shield", "Lantern"], 100);
    await ada.shows("#target-items", /^Rope$/);
    for (const left of [8, 7]) {
      await button(page.locator("#items"), "Pearl").first().click();
      await page.click("#drop");
      await ada.holds([...GEAR, ...pearls(left), "Sword", "Shield", "Lantern"], 100);
    }
    await button(page.locator("#target-items"), "Rope").click();
    await ada.holds([...GEAR, ...GEAR, ...pearls(7)], 100);
    await page.waitForSelector("#target-loot", { state: "hidden" });
    await until("the bundle to be looted", async () => {
      await ada.press("e");
      return (await button(page.locator("#items"), "Pearl").count()) === 8;
    });
    await ada.shows("#target-name", "Ada's bundle");
    await ada.holds([...GEAR, ...GEAR, ...pearls(8)], 100);
    await ada.press("Escape");
  });

  await t.test("someone who jumps uphill is not drawn under the ground", async () => {
    const { zones } = (await (await fetch(`${dev.listen}/world.json`)).json()) as World;
    const terrain = new Terrain(zones.find(({ start }) => start) ?? assert.fail());
    for (const name of ["Ada", "Cy"]) await command(dev, `teleport ${name} 380 ${terrain.height(380, 340) ?? NaN} 340`);
    await ada.place("#place", ([x]) => x === 380);
    await ada.target("Cy");
    await ada.place("#target-place", ([x]) => x === 380);
    await bots.jumpSouth("Cy", 380);
    // The jump is over after 2.1 m.
    const [x, y, z] = await ada.place("#target-place", ([, , z]) => z > 343);
    const over = y - (terrain.height(x, z) ?? NaN);
    assert.ok(Math.abs(over) < 0.1, `it is ${over} m over the ground`);
    await command(dev, "teleport Ada 0 0 0");
    await ada.place("#place", ([x]) => x === 0);
    await ada.press("Escape");
  });

  const members = Array.from({ length: 39 }, (_, index) => `Longest name of a bot ${index + 10}`);
  const [first = "", second = ""] = members;

  await t.test("all of a party of 40 can be reached on every screen, as can a target's buttons and a full trade", async () => {
    await ada.say("/leave");
    await page.waitForSelector("#party", { state: "hidden" });
    await bots.join(members);
    await bots.formParty([...members, "Ada"], () => page.click("#accept"));
    await until("the lead", async () => (await page.locator("#members button:visible").count()) === 78);
    await ada.press("t");
    await page.waitForSelector("#target");
    for (const screen of SCREENS) {
      await page.setViewportSize(screen);
      assert.deepEqual(await unreachable(page.locator("#hud :is(button, #members b, #line):visible")), [], `${screen.width} px wide`);
    }
    await bots.act(first, { case: "offer", value: { partner: await bots.find(first, "Ada") } });
    await ada.shows("#partner", first);
    for (const screen of SCREENS) {
      await page.setViewportSize(screen);
      assert.deepEqual(await unreachable(page.locator("#trade :is(button, input, b)")), [], `${screen.width} px wide`);
    }
    await ada.press("Escape");
  });

  await t.test("a party's button keeps its focus and its click while a member's health changes", async () => {
    const remove = button(page, `Remove ${second}`);
    await remove.hover();
    await page.mouse.down();
    await smite(second, first);
    await page.locator("#members li", { has: remove }).locator("i[style='width: 0%;']").waitFor({ state: "attached" });
    assert.ok(await remove.evaluate((element) => element === document.activeElement));
    await page.mouse.up();
    await remove.waitFor({ state: "detached" });
  });
});
