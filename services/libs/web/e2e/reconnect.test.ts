// The page and its client when the connection breaks. A relay between them and `throng dev` is cut.

import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, type Socket, connect, createServer } from "node:net";
import { test } from "node:test";
import { Player, until } from "./player.js";
import { launchBrowser, startDev } from "./support.js";

test("the page says that it is reconnecting, tries until it is back, and plays on", async (t) => {
  const dev = await startDev("--bots", "0");
  t.after(() => dev.stop());
  const sockets = new Set<Socket>();
  let [isCut, turnedAway] = [false, 0];
  const relay = createServer((near) => {
    if (isCut) {
      turnedAway += 1;
      near.destroy();
      return;
    }
    const far = connect(Number(new URL(dev.listen).port), "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from
        .setNoDelay()
        .on("error", () => to.destroy())
        .pipe(to);
    }
  });
  await once(relay.listen(0, "127.0.0.1").unref(), "listening");
  const browser = await launchBrowser();
  t.after(() => browser.close());

  await t.test("through the relay", async (t) => {
    const pia = await Player.open(t, browser, `http://127.0.0.1:${(relay.address() as AddressInfo).port}`);
    await pia.enter("Pia");
    isCut = true;
    for (const socket of sockets) socket.destroy();
    await pia.shows("#waiting", "Reconnecting");
    await until("several attempts", () => Promise.resolve(turnedAway >= 3));
    isCut = false;
    await pia.page.waitForSelector("#waiting", { state: "hidden" });

    await pia.say("Back again");
    await pia.shows("#log .local", "Pia Back again");
    assert.equal(await pia.page.locator("#log .bad").count(), 1, "one break is reported once");
    assert.equal(await pia.page.isVisible("#ending"), false);
    // Chromium logs each attempt that failed.
    pia.problems.splice(0, Infinity, ...pia.problems.filter((problem) => !problem.includes("WebSocket connection to")));
  });
});
