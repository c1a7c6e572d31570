// The playable page on a slow line, where messages cross. The tests share two pages, and go on from one another.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Terrain } from "../play/terrain.js";
import type { World } from "../play/world.js";
import { launchBrowser, until } from "./browser.js";
import { Cluster } from "./cluster.js";
import { command } from "./console-page.js";
import { GEAR, Player } from "./player.js";
import { pick } from "./windows.js";

const SOUTH = ["s", "a"];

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

  const { zones } = (await (await fetch(`${dev.listen}/world.json`)).json()) as World;
  const terrain = new Terrain(zones.find(({ start }) => start) ?? assert.fail());
  /** Puts both on the north side of a hill, and has Bo run up it until `watch` is over. */
  const runUphill = async (x: number, watch: () => Promise<void>): Promise<void> => {
    for (const name of ["Ada", "Bo"]) await command(dev, `teleport ${name} ${x} ${terrain.height(x, 320) ?? NaN} 320`);
    for (const player of both) await player.place("#place", ([at]) => at === x);
    await ada.target("Bo");
    await ada.place("#target-place", ([at]) => at === x);
    await Promise.all(SOUTH.map((key) => bo.page.keyboard.down(key)));
    await ada.place("#target-place", ([, , z]) => z > 322);
    await watch();
    await Promise.all(SOUTH.map((key) => bo.page.keyboard.up(key)));
  };

  await t.test("someone who jumps uphill is never drawn under the ground", () =>
    runUphill(380, async () => {
      const seen = await ada.page.locator("#target-place").evaluateHandle((element) => {
        const places: string[] = [];
        new MutationObserver(() => places.push(element.textContent)).observe(element, { childList: true });
        return places;
      });
      let heights: number[] = [];
      await until("five jumps", async () => {
        await bo.press("Space");
        heights = (await seen.jsonValue()).map((place) => {
          const [x = NaN, y = NaN, z = NaN] = place.split(",").map(Number);
          return y - (terrain.height(x, z) ?? NaN);
        });
        return heights.filter((height, index) => height < 0.8 && (heights[index - 1] ?? 0) >= 0.8).length > 4;
      });
      // The page rounds to 10 cm.
      assert.ok(Math.min(...heights) > -0.065, `the heights over the ground: ${heights.join()}`);
    }),
  );

  await t.test("someone who runs away is struck without errors", () =>
    runUphill(400, async () => {
      const before = await errors(ada);
      await ada.press("f");
      await bo.shows("#own-health", /^[0-6]?\d \//);
      await ada.press("Escape");
      await echo(ada);
      assert.deepEqual(await errors(ada), before);
    }),
  );

  await t.test("a page that takes over a mounted player shows the mount", async (t) => {
    const again = await Player.open(t, browser, dev.listen);
    await again.submit("Ada");
    await again.choose("Ada");
    await again.page.waitForSelector("#do-mount.on");
  });
});
