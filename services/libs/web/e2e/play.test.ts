// The playable page in Chromium, against `throng dev`.

import assert from "node:assert/strict";
import { type TestContext, after, before, test } from "node:test";
import type { Area } from "../play/mesh.js";
import { Terrain } from "../play/terrain.js";
import { Camera } from "../play/view/camera.js";
import { INLET, TOWN } from "../play/view/scenery.js";
import type { World } from "../play/world.js";
import { launchBrowser, until } from "./browser.js";
import { Cluster, type Service } from "./cluster.js";
import { GEAR, type Place, Player, SCREEN } from "./player.js";

const MARKUP = `<img src=x onerror="document.title='run'"><script>document.title='run'</script>&amp;`;

const cluster = await Cluster.create();
const browser = await launchBrowser();
let dev: Service;

before(async () => {
  dev = await cluster.start("dev", "--bots", "0", "--latency-ms", "20", "--jitter-ms", "10");
});
after(() => Promise.all([cluster.stop(), browser.close()]));

async function readWorld(): Promise<World> {
  return (await (await fetch(`${dev.listen}/world.json`)).json()) as World;
}

async function join(t: TestContext, name: string, gameMaster = false): Promise<Player> {
  return (await Player.open(t, browser, dev.listen)).enter(name, gameMaster);
}

/** A game master and another player, 3 m apart and away from the bodies that other tests leave. */
async function pair(t: TestContext, first: string, second: string, x: number): Promise<[Player, Player]> {
  const [a, b] = [await join(t, first, true), await join(t, second)];
  await a.say(`/teleport ${first} ${x} 0 0`);
  await a.say(`/teleport ${second} ${x + 3} 0 0`);
  await a.place("#place", ([at]) => at === x);
  await b.place("#place", ([at]) => at === x + 3);
  await a.target(second);
  await b.target(first);
  await a.place("#target-place", ([at]) => at === x + 3);
  await b.place("#target-place", ([at]) => at === x);
  return [a, b];
}

/** Clicks where a place is drawn, for a player who stands at `from`. */
async function clickOn(player: Player, [x, y, z]: Place, from: Place): Promise<void> {
  const camera = Object.assign(new Camera(), SCREEN);
  camera.lookAt({ x: from[0], y: from[1], z: from[2] });
  const at = camera.pixel(x, y, z);
  await player.page.mouse.click(at.x, at.y);
}

const near = (a: Place, b: Place, metres: number): boolean =>
  Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) <= metres;

test("two pages see each other walk and jump", async (t) => {
  const [ada, bo] = await pair(t, "Ada", "Bo", 100);
  await ada.press("Escape");
  await ada.page.waitForSelector("#target", { state: "hidden" });
  await clickOn(ada, [103, 1.2, 0], [100, 0, 0]);
  await ada.shows("#target", "Bo");

  for (const [mover, watcher] of [
    [ada, bo],
    [bo, ada],
  ] as const) {
    const [, , fromZ] = await mover.place("#place");
    await mover.page.keyboard.down("s");
    await watcher.place("#target-place", ([, , z]) => z > fromZ + 2);
    await mover.page.keyboard.up("s");
    // Each page rounds to 10 cm, so they can differ by that on both axes.
    await until("both to agree where the walk ended", async () =>
      near(await mover.place("#place"), await watcher.place("#target-place"), 0.2),
    );

    await until("a jump to be seen", async () => {
      await mover.press("Space");
      return (await watcher.place("#target-place"))[1] > 0.8;
    });
    await watcher.place("#target-place", ([, y]) => y === 0);
  }
  for (const [meter, figure] of [
    ["in-view", /^[1-9]/],
    ["updates", /^[1-9]\d* \/s/],
    ["delay", /^[1-9]\d* ms/],
    ["down", /[1-9].* kB\/s/],
    ["fps", /^[1-9]/],
  ] as const) {
    await ada.shows(`#${meter}`, figure);
  }
});

test("a click walks there, and the town wall stops the player", async (t) => {
  const cy = await join(t, "Cy", true);
  await cy.say("/teleport Cy 200 0 -60");
  await cy.place("#place", ([x]) => x === 200);
  await clickOn(cy, [204, 0, -64], [200, 0, -60]);
  await cy.place("#place", (place) => near(place, [204, 0, -64], 0.7));
  // W leads north-west: into the wall at z = -70, and then west along it.
  await cy.page.keyboard.down("w");
  const [, , z] = await cy.place("#place", ([x]) => x < 190);
  assert.ok(z >= -70 && z < -69, `z is ${z}`);
});

test("the town and the inlet are painted where the navmesh has them", async () => {
  const harbour = (await readWorld()).zones.find(({ name }) => name === "harbour");
  assert.ok(harbour);
  const terrain = new Terrain(harbour);
  const isEdge = (area: Area, side: keyof Area, along: number): boolean => {
    const outwards = side === "west" || side === "north" ? -1 : 1;
    const hasGround = (across: number): boolean =>
      (side === "west" || side === "east" ? terrain.height(across, along) : terrain.height(along, across)) !== undefined;
    return hasGround(area[side] + outwards) !== hasGround(area[side] - outwards);
  };
  for (const [name, area] of Object.entries({ TOWN, INLET })) {
    // The inlet's east side is open sea.
    for (const side of ["west", "north", "south", ...(area === TOWN ? (["east"] as const) : [])] as const) {
      const along = side === "west" || side === "east" ? area.south - 15 : 105;
      assert.ok(isEdge(area, side, along), `the ${side} side of ${name}`);
    }
  }
});

test("chat reaches its channel, and a party forms and ends", async (t) => {
  const [di, ed] = await pair(t, "Di", "Ed", -100);
  await di.say("Good morning");
  await ed.shows("#log .local", "Di Good morning");
  await ed.say("/z For sale: rope");
  await di.shows("#log .zone", "Ed For sale: rope");
  await ed.say("/p Anyone?");
  await ed.shows("#log .bad", "NOT_IN_PARTY");

  await di.page.click("#target-invite");
  await ed.shows("#invitation", "Di invites you");
  await ed.page.click("#accept");
  for (const player of [di, ed]) await player.shows("#members", /Di.*Ed/);
  await ed.page.selectOption("#channel", "party");
  await ed.page.fill("#line", "Just us");
  await ed.page.press("#line", "Enter");
  await di.shows("#log .party", "Ed Just us");

  await ed.press("p");
  await ed.page.click("#zones >> text=Marsh");
  await ed.shows("#zone", "Marsh");
  await di.shows("#members li", /Ed\s*Marsh/);
  await di.page.waitForSelector("#target", { state: "hidden" });
  await ed.say("/leave");
  for (const player of [di, ed]) await player.page.waitForSelector("#party", { state: "hidden" });
});

test("a trade changes both bags", async (t) => {
  const [flo, gus] = await pair(t, "Flo", "Gus", 400);
  await flo.holds(GEAR, 100);
  await flo.press("r");
  await gus.shows("#trade", "Trade with Flo");
  await flo.page.click("#my-offer >> text=Sword");
  await gus.shows("#their-offer", "Sword");
  await gus.page.fill("#my-coins", "30");
  await flo.shows("#their-coins", "30");
  // The refusal of something else leaves the trade open.
  await flo.say("/p Is this fair?");
  await flo.shows("#log .bad", "NOT_IN_PARTY");
  await flo.page.click("#confirm");
  await gus.page.click("#confirm");
  await flo.holds(["Shield", "Lantern", "Rope"], 130);
  await gus.holds([...GEAR, "Sword"], 70);
  for (const player of [flo, gus]) await player.page.waitForSelector("#trade", { state: "hidden" });
});

test("a player is killed, looted and revived", async (t) => {
  const [hal, ivy] = await pair(t, "Hal", "Ivy", -300);
  await hal.press("f");
  await ivy.shows("#death", "You have fallen");
  await hal.shows("#target-health", /^0 \/ 100/);
  await ivy.holds([], 100);
  await until("the corpse to be looted", async () => {
    await hal.press("e");
    await hal.page.waitForTimeout(1000);
    return hal.page.isVisible("#bag");
  });
  await hal.holds([...GEAR, ...GEAR], 100);
  await ivy.page.click("#revive-entrance");
  await ivy.shows("#own-health", "100 / 100");
  await ivy.place("#place", (place) => near(place, [0, 0, 0], 0));
});

test("markup in a name, a chat line, an announcement or a reason stays text", async (t) => {
  const jo = await Player.open(t, browser, dev.listen);
  await jo.submit(MARKUP);
  await jo.shows("#login-problem", "BAD_NAME");
  await jo.shows("#login-problem", MARKUP);
  assert.equal(await jo.page.locator("body img, body script").count(), 0);

  await jo.enter("Jo");
  const kit = await join(t, "Kit", true);
  await kit.say(MARKUP);
  await jo.shows("#log .local", MARKUP);
  await kit.say(`/announce ${MARKUP.replaceAll('"', "")}`);
  await jo.shows("#log .loud", MARKUP.replaceAll('"', ""));
  await kit.say("/kick Jo <img src=x>");
  await jo.shows("#ending", /removed from the game.*<img src=x>.*KICKED/s);
  for (const { page } of [jo, kit]) {
    assert.equal(await page.locator("body img, body script").count(), 0);
    assert.equal(await page.title(), "Throng");
  }
});

test("only a game master's command is answered", async (t) => {
  const [lu, max] = [await join(t, "Lu"), await join(t, "Max", true)];
  await lu.say("/profile db start");
  await lu.shows("#log .bad", "Players have no command /profile. /help lists yours (NOT_ALLOWED)");
  assert.equal(await lu.page.locator(".reply").count(), 0);
  await max.say("/profile db start");
  await max.shows("#log .reply", /running\W+true/);
  assert.match(await max.page.locator(".reply").evaluate((reply) => getComputedStyle(reply).fontFamily), /monospace/);
  await max.say("/help");
  await max.shows("#log .reply", "teleport");
});

test("a second login ends the first page with its reason", async (t) => {
  const [first, second] = [await join(t, "Ned"), await Player.open(t, browser, dev.listen)];
  await second.submit("Ned");
  await second.choose("Ned");
  await second.arrives();
  await first.shows("#ending", /another window.*LOGGED_IN_ELSEWHERE/s);
});

test("a tab that gets no animation frames, like a hidden one, plays on", async (t) => {
  const hide = "window.requestAnimationFrame = () => 0";
  const quin = await Player.open(t, browser, dev.listen, (page) => page.addInitScript(hide));
  await quin.enter("Quin");
  await quin.say("Still here");
  await quin.shows("#log .local", "Quin Still here");
});

test("another game gets only walking, jumping and commands", async (t) => {
  const world = await readWorld();
  const ola = await Player.open(t, browser, dev.listen, (page) =>
    page.route("**/world.json", (route) => route.fulfill({ json: { ...world, sample: false } })),
  );
  await ola.enter("Ola", true);
  assert.deepEqual(await ola.page.locator("#actions button:visible").evaluateAll((all) => all.map(({ id }) => id)), [
    "do-jump",
    "do-help",
  ]);
  await ola.page.keyboard.down("d");
  await ola.place("#place", ([x]) => x > 2);
  await ola.page.keyboard.up("d");
  await ola.say("who");
  await ola.shows("#log .reply", "Ola");
});
