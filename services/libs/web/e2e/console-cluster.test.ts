// The console on a cluster of separate services, where it needs a game master's token.

import assert from "node:assert/strict";
import { type TestContext, after, before, test } from "node:test";
import type { Page } from "playwright-core";
import { launchBrowser, newPage, until } from "./browser.js";
import { Cluster, type Service } from "./cluster.js";
import { Relay } from "./relay.js";

const cluster = await Cluster.create();
const browser = await launchBrowser();
let gateway: Service;

before(async () => {
  await cluster.start("persistence");
  await cluster.start("zone");
  gateway = await cluster.start("gateway");
});
after(() => Promise.all([cluster.stop(), browser.close()]));

async function open(t: TestContext, origin: string): Promise<Page> {
  const page = await newPage(browser);
  t.after(() => page.close());
  await page.goto(`${origin}/#cluster`);
  return page;
}

async function signIn(page: Page, token: string): Promise<void> {
  await page.getByLabel("Token").fill(token);
  await page.getByRole("button", { name: "Sign in" }).click();
}

test("no token, a forged one and a player's are refused, and a game master's lasts until sign-out", async (t) => {
  const [playerToken, gmToken] = [await cluster.token("ada"), await cluster.token("root", "--gm")];
  const page = await open(t, gateway.admin);
  const replicas = page.locator("#replicas tbody tr");
  const statuses = (token: string): Promise<number[]> =>
    page.evaluate(async (token) => {
      const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
      const start = { method: "POST", headers, body: '{"command":"profile db start"}' };
      const all = [fetch("api/status", { headers }), fetch("api/map?zone=harbour", { headers }), fetch("api/command", start)];
      return (await Promise.all(all)).map((response) => response.status);
    }, token);
  assert.deepEqual(await statuses(""), [401, 401, 401]);
  assert.deepEqual(await statuses(playerToken), [403, 403, 403]);

  for (const [token, why] of [["gm:root", "BAD_TOKEN"], ["“quoted” token", "not a token"], [playerToken, "NOT_ALLOWED"]] as const) {
    await signIn(page, token);
    await page.locator("#sign-in .error", { hasText: why }).waitFor();
    assert.equal(await replicas.count(), 0);
    assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  }

  await signIn(page, ` ${gmToken} `);
  await replicas.nth(2).waitFor();
  await page.reload();
  // One that answers late is missing from that refresh.
  const services = replicas.locator("td:first-child");
  await until("each service once", async () => (await services.allTextContents()).join() === "gateway,zone,persistence");
  await page.getByRole("link", { name: "Profilers" }).click();
  await page.getByText("Not started").waitFor();

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Token").waitFor();
  assert.equal(await replicas.count(), 0);
});

test("it moves a zone to another replica, and outlasts its gateway's restart", async (t) => {
  // Another process could take the admin port while the gateway is down, so the new one gets its own.
  const relay = await Relay.open(gateway.admin);
  const page = await open(t, relay.origin);
  await signIn(page, await cluster.token("root", "--gm"));
  const harbour = page.locator("#zones tr", { hasText: "harbour" });
  const dialog = page.getByRole("dialog");
  await harbour.getByRole("button", { name: "Move" }).click();
  await dialog.getByRole("button", { name: "Move" }).click();
  await dialog.getByText("no other zone replica is ready").waitFor();
  await dialog.getByRole("button", { name: "Cancel" }).click();

  // Rows are reused, and a zone on its way has none or two, so nothing is clicked until they settle.
  await cluster.start("zone");
  await page.locator("#replicas td", { hasText: "2 zones" }).nth(1).waitFor();
  await until("two zones on each replica", async () => {
    const owners = await page.locator("#zones td:nth-child(2)").allTextContents();
    return owners.length === 4 && owners.every((owner) => owners.filter((other) => other === owner).length === 2);
  });
  const epoch = Number(await harbour.locator("td").nth(2).textContent());
  await harbour.getByRole("button", { name: "Move" }).click();
  const [successor = ""] = await dialog.getByLabel("To replica").selectOption({ index: 1 });
  await dialog.getByRole("button", { name: "Move" }).click();
  await page.getByText(`harbour is moving to replica ${successor}`).waitFor();
  await harbour.locator("td").nth(2).filter({ hasNotText: new RegExp(`^${epoch}$`) }).waitFor();

  const gatewayId = page.locator("#replicas tr", { hasText: /^gateway/ }).locator("td").nth(1);
  const oldId = (await gatewayId.textContent()) ?? "";
  await gateway.stop();
  relay.cut();
  await page.locator("#trouble", { hasText: "the server does not answer" }).waitFor();
  gateway = await cluster.start("gateway");
  relay.leadTo(gateway.admin);
  await gatewayId.filter({ hasNotText: oldId }).waitFor();
  await page.locator("#trouble").waitFor({ state: "hidden" });
});
