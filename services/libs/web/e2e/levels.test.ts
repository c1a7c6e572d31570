// The playable page among the crypt's walls and on its lift, and on the harbour's ferry, against `throng dev`.

import assert from "node:assert/strict";
import { type TestContext, after, before, test } from "node:test";
import { launchBrowser, until } from "./browser.js";
import { Cluster, type Service } from "./cluster.js";
import { type Place, Player } from "./player.js";
import { enterCrypt } from "./windows.js";

/** The keys that lead that way together. */
const [NORTH, EAST, WEST] = [["w", "d"], ["s", "d"], ["w", "a"]];
/** The ferry's rest and crossing. It only picks the shore to wait on, so a wrong figure costs only time. */
const FERRY_LEG_MS = 29_634;

const cluster = await Cluster.create({ kept: ["door", "lift", "ferry"] });
const browser = await launchBrowser();
let dev: Service;

before(async () => {
  dev = await cluster.start("dev", "--bots", "0", "--latency-ms", "20", "--jitter-ms", "10");
});
after(() => Promise.all([cluster.stop(), browser.close()]));

async function join(t: TestContext, name: string): Promise<Player> {
  return (await Player.open(t, browser, dev.listen)).enter(name, true);
}

async function teleport(player: Player, name: string, to: Place): Promise<void> {
  await player.say(`/teleport ${name} ${to.join(" ")}`);
  await player.place("#place", ([x, , z]) => x === to[0] && z === to[2]);
}

/** Holds keys until the player's place passes a test. */
async function walk({ page }: Player, keys: string[], arrives: () => Promise<Place>): Promise<Place> {
  await Promise.all(keys.map((key) => page.keyboard.down(key)));
  const place = await arrives();
  await Promise.all(keys.map((key) => page.keyboard.up(key)));
  return place;
}

/** A line of chat comes back only after the refusal of any move before it. */
async function assertNoCorrection(player: Player): Promise<void> {
  await player.say("Done");
  await player.shows("#log .local", "Done");
  assert.deepEqual(await player.page.locator("#log .bad", { hasText: /MOVE_|NO_SUCH_ENTITY/ }).allTextContents(), []);
}

test("a wall and a shut door stop the player, and the opened door lets it through", async (t) => {
  const ada = await join(t, "Ada");
  await enterCrypt(ada);
  // W leads north-west: into the wall at z = -14, and then west along it and past the door.
  await teleport(ada, "Ada", [6, 0, -12]);
  const [, , z] = await walk(ada, ["w"], () => ada.place("#place", ([x]) => x < -6));
  assert.ok(z > -14 && z < -13, `z is ${z}`);
  await ada.page.waitForSelector("#do-door", { state: "hidden" });

  await teleport(ada, "Ada", [0, 0, -12]);
  await ada.shows("#do-door:visible", "Open the door");
  await ada.press("q");
  await ada.shows("#do-door:visible", "Shut the door");
  await walk(ada, NORTH, () => ada.place("#place", ([, , z]) => z < -16));
  await assertNoCorrection(ada);
});

test("the lift takes the player to the gallery", async (t) => {
  const bo = await join(t, "Bo");
  await enterCrypt(bo);
  await teleport(bo, "Bo", [10, 0, -39]);
  // It walks until the gallery's face stops it, and so is on the lift or under it. One that comes down lifts it onto the deck.
  await walk(bo, NORTH, () => bo.place("#place", ([, y, z]) => y === 5 && z < -45));
  await assertNoCorrection(bo);
});

test("the ferry carries a player from the shore, and another sees it on the deck", async (t) => {
  const [cy, di] = [await join(t, "Cy"), await join(t, "Di")];
  // From the middle of its circle: -1 is towards the quay, and 1 towards the island.
  const side = Math.floor((Date.now() + FERRY_LEG_MS - 4000) / FERRY_LEG_MS) % 2 === 0 ? -1 : 1;
  await teleport(cy, "Cy", [775 + side * 57, 0, -200]);
  await teleport(di, "Di", [775 + side * 59, 0, -204]);
  await di.target("Cy");
  // The shore holds the player until the ferry lies there.
  await walk(cy, side < 0 ? EAST : WEST, () => cy.place("#place", ([x]) => Math.abs(x - 775) < 53));
  const isAtSea = ([x, y, z]: Place): boolean => Math.abs(z + 200) > 20 && y === 0 && Math.abs(Math.hypot(x - 775, z + 200) - 50) < 5;
  await until("both to show the rider at sea", async () => isAtSea(await cy.place("#place")) && isAtSea(await di.place("#target-place")));
  await assertNoCorrection(cy);
});
