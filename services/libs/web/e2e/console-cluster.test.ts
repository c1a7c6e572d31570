// The console on a cluster of separate services, where it needs a game master's token.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import type { Browser, Page } from "playwright-core";
import type { Replica } from "../console/api.js";
import { Rates } from "../console/rates.js";
import { Cluster, type Service } from "./console-cluster.js";
import { launchBrowser } from "./support.js";

const cluster = new Cluster();
let gateway: Service;
let browser: Browser;

before(async () => {
  await cluster.open();
  await cluster.start("zone");
  gateway = await cluster.start("gateway");
  browser = await launchBrowser();
});

after(async () => {
  await cluster.stop();
  await browser.close();
});

async function open(): Promise<Page> {
  const page = await browser.newPage();
  await page.goto(`http://${gateway.admin}/#cluster`);
  return page;
}

async function signIn(page: Page, token: string): Promise<void> {
  await page.getByLabel("Token").fill(token);
  await page.getByRole("button", { name: "Sign in" }).click();
}

test("no token, a forged one and a player's are refused, and a game master's lasts until sign-out", async () => {
  const [playerToken, gmToken] = [await cluster.token("ada"), await cluster.token("root", "--gm")];
  const page = await open();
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
  await replicas.nth(2).waitFor();
  assert.deepEqual(await replicas.locator("td:first-child").allTextContents(), ["gateway", "zone", "persistence"]);
  await page.getByRole("link", { name: "Profilers" }).click();
  await page.getByText("Not started").waitFor();

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Token").waitFor();
  assert.equal(await replicas.count(), 0);
  await page.close();
});

test("it moves a zone to another replica, and outlasts its gateway's restart", async () => {
  const page = await open();
  await signIn(page, await cluster.token("root", "--gm"));
  const harbour = page.locator("#zones tr", { hasText: "harbour" });
  const dialog = page.getByRole("dialog");
  await harbour.getByRole("button", { name: "Move" }).click();
  await dialog.getByRole("button", { name: "Move" }).click();
  await dialog.getByText("no other zone replica is ready").waitFor();
  await dialog.getByRole("button", { name: "Cancel" }).click();

  // The four zones settle at two on each replica.
  await cluster.start("zone");
  await page.locator("#replicas td", { hasText: "2 zones" }).nth(1).waitFor();
  const epoch = Number(await harbour.locator("td").nth(2).textContent());
  await harbour.getByRole("button", { name: "Move" }).click();
  const [successor = ""] = await dialog.getByLabel("To replica").selectOption({ index: 1 });
  await dialog.getByRole("button", { name: "Move" }).click();
  await page.getByText(`harbour is moving to replica ${successor}`).waitFor();
  await harbour.locator("td").nth(2).filter({ hasNotText: new RegExp(`^${epoch}$`) }).waitFor();

  const gatewayId = page.locator("#replicas tr", { hasText: /^gateway/ }).locator("td").nth(1);
  const oldId = (await gatewayId.textContent()) ?? "";
  await gateway.stop();
  await page.locator("#trouble", { hasText: "the server does not answer" }).waitFor();
  gateway = await cluster.start("gateway", gateway.admin);
  await gatewayId.filter({ hasNotText: oldId }).waitFor();
  await page.locator("#trouble").waitFor({ state: "hidden" });
  await page.close();
});

test("a rate leaves out a replica that is new or has restarted, and spans a missed answer", () => {
  const replica = (id: string, uptime_seconds: number, frames: number): Replica => {
    return { id, service: "gateway", host: "", ready: true, uptime_seconds, figures: { frames } };
  };
  const rates = new Rates();
  const readings = [
    [replica("a", 50, 9000)],
    [replica("a", 51, 9100), replica("b", 70, 5000)],
    [replica("a", 0, 10)],
    [replica("a", 1, 30), replica("b", 72, 5400)],
  ];
  const totals = readings.map((replicas, second) => {
    rates.update(replicas, 1000 * second);
    return rates.total("frames");
  });
  assert.deepEqual(totals, [undefined, 100, undefined, 220]);
});
