// The page and its client when the connection breaks. A relay between them and `throng dev` is cut.

import assert from "node:assert/strict";
import { test } from "node:test";
import { launchBrowser, until } from "./browser.js";
import { Cluster } from "./cluster.js";
import { Player } from "./player.js";
import { Relay } from "./relay.js";

test("the page says that it is reconnecting, keeps what is typed meanwhile, and plays on, after a restart too", async (t) => {
  // Nothing here depends on where they are, so this is the test in which the page draws NPCs.
  const cluster = await Cluster.create({ npcs: true });
  t.after(() => cluster.stop());
  let dev = await cluster.start("dev", "--bots", "0");
  const relay = await Relay.open(dev.listen);
  const browser = await launchBrowser();
  t.after(() => browser.close());

  await t.test("through the relay", async (t) => {
    const pia = await Player.open(t, browser, relay.origin);
    await pia.enter("Pia");
    await pia.shows("#in-view", /^\d\d/);
    relay.cut();
    await pia.shows("#waiting", "Reconnecting");
    await pia.say("Back again");
    await pia.shows("#log .bad", "not connected");
    await until("several attempts", () => Promise.resolve(relay.turnedAway >= 3));
    relay.leadTo(dev.listen);
    await pia.page.waitForSelector("#waiting", { state: "hidden" });
    await pia.page.press("#line", "Enter");
    await pia.shows("#log .local", "Pia Back again");

    await dev.stop();
    await pia.shows("#waiting", "The server is restarting");
    dev = await cluster.start("dev", "--bots", "0");
    relay.leadTo(dev.listen);
    await pia.page.waitForSelector("#waiting", { state: "hidden" });
    await pia.say("And again");
    await pia.shows("#log .local", "Pia And again");
    assert.equal(await pia.page.locator("#log .note", { hasText: /broke|restarting/ }).count(), 2, "each break is reported once");
    assert.equal(await pia.page.locator("#log .bad").count(), 1, "only the line that was not sent is an error");
    assert.equal(await pia.page.isVisible("#ending"), false);
    // Chromium logs each attempt that failed.
    pia.problems.splice(0, Infinity, ...pia.problems.filter((problem) => !problem.includes("WebSocket connection to")));
  });
});
