// The console on a cluster of separate services, where it needs a game master's token.

import assert from "node:assert/strict";
import { type TestContext, after, before, test } from "node:test";
import type { Locator, Page } from "playwright-core";
import type { Status } from "../console/api.js";
import { launchBrowser, newPage, until } from "./browser.js";
import { Cluster, type Service } from "./cluster.js";
import { inspect } from "./console-page.js";
import { type Player, join } from "./console-player.js";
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

/** A cluster for one test to damage, and its console once that shows all four zones on the two zone replicas. */
async function openOwnCluster(t: TestContext): Promise<{ page: Page; zones: [Service, Service]; joinAda: () => Promise<Player> }> {
  const own = await Cluster.create();
  t.after(() => own.stop());
  await own.start("persistence");
  const zones: [Service, Service] = [await own.start("zone"), await own.start("zone")];
  const ownGateway = await own.start("gateway");
  const page = await open(t, ownGateway.admin);
  await signIn(page, await own.token("root", "--gm"));
  await page.locator("#replicas td", { hasText: "2 zones" }).nth(1).waitFor();
  await header(page, "good", "4 replicas, 4 zones");
  return { page, zones, joinAda: async () => join(browser, ownGateway, await own.token("ada"), "Ada") };
}

function header(page: Page, tone: string, hasText: string | RegExp): Promise<void> {
  return page.locator(`#link.${tone}`, { hasText }).waitFor();
}

function staleNote(page: Page, card: string): Locator {
  return page.locator(`${card} .stale-note`);
}

function rowOf(page: Page, replica: Service): Locator {
  return page.locator("#replicas tr", { has: page.getByRole("cell", { name: new URL(replica.listen).host, exact: true }) });
}

async function moveTargets(page: Page): Promise<string[]> {
  await page.locator("#zones").getByRole("button", { name: "Move" }).first().click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("To replica").waitFor();
  const targets = await dialog.locator("option").allTextContents();
  await dialog.getByRole("button", { name: "Cancel" }).click();
  return targets.slice(1);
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

  const refusals = [
    ["gm:root", /^This is no JWT[^(]*\.$/],
    [gmToken.slice(0, 30), /^This is not a whole token[^(]*\.$/],
    [`${gmToken.slice(0, -43)}${playerToken.slice(-43)}`, /^The token's signature is wrong[^(]*\.$/],
    ["“quoted” token", /^That is not a token/],
    [playerToken, /^This token is a player's[^(]*\.$/],
  ] as const;
  for (const [token, why] of refusals) {
    await signIn(page, token);
    await page.locator("#sign-in .error", { hasText: why }).waitFor();
    assert.equal(await replicas.count(), 0);
    assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  }

  await signIn(page, ` Bearer ${gmToken} `);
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
  await dialog.getByRole("alert").getByText("no other zone replica is ready").waitFor();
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
  const ada = await join(browser, gateway, await cluster.token("ada"), "Ada");
  await page.getByRole("link", { name: "Live" }).click();
  await inspect(page, "Ada");
  await ada.close();
  await gateway.stop();
  relay.cut();
  await page.locator("#trouble", { hasText: "the server does not answer" }).waitFor();
  for (const card of ["#players", "#inspector", "#map"]) await staleNote(page, card).getByText("Out of date: the server does not answer").waitFor();
  gateway = await cluster.start("gateway");
  relay.leadTo(gateway.admin);
  await page.locator("#trouble").waitFor({ state: "hidden" });
  for (const card of ["#players", "#inspector", "#map"]) await staleNote(page, card).waitFor({ state: "hidden" });
  await page.getByRole("link", { name: "Cluster" }).click();
  await gatewayId.filter({ hasNotText: oldId }).waitFor();
});

test("a killed zone replica stays listed as dead, and with the last one its zones run nowhere", async (t) => {
  const { page, zones, joinAda } = await openOwnCluster(t);
  const [first, second] = zones;
  assert.equal((await moveTargets(page)).length, 1);

  first.signal("SIGKILL");
  await rowOf(page, first).locator("td.bad", { hasText: /^dead$/ }).waitFor();
  await rowOf(page, second).getByText("4 zones").waitFor();
  await header(page, "warn", "1 replica dead");
  const [uptime, load, problems = ""] = (await rowOf(page, first).locator("td").allTextContents()).slice(-3);
  assert.deepEqual([uptime, load], ["", ""]);
  assert.match(problems, /connection closed/);
  assert.equal(await page.locator("#nowhere").isVisible(), false);
  assert.deepEqual(await moveTargets(page), []);

  const ada = await joinAda();
  await page.getByRole("link", { name: "Live" }).click();
  await inspect(page, "Ada");
  second.signal("SIGKILL");
  await header(page, "bad", /^4 zones run nowhere, no zone replica is ready, 2 replicas dead/);
  await page.locator("#graphs").getByText("no zone runs").waitFor();
  for (const card of ["#players", "#inspector", "#map"]) await staleNote(page, card).waitFor();
  await page.locator("#players tr", { hasText: /^Ada.*unknown$/ }).waitFor();
  await ada.close();
  await page.getByRole("link", { name: "Cluster" }).click();
  await page.locator("#nowhere tr", { hasText: /^harbour.*replica/ }).waitFor();
  assert.equal(await page.locator("#nowhere tbody tr").count(), 4);
});

test("a frozen zone replica is listed as silent until it wakes", async (t) => {
  const { page, zones } = await openOwnCluster(t);
  const [first, second] = zones;

  first.signal("SIGSTOP");
  await rowOf(page, first).locator("td.bad", { hasText: /^silent$/ }).waitFor();
  await rowOf(page, second).getByText("4 zones").waitFor();
  await header(page, "warn", /1 replica (did not answer|dead)/);
  assert.deepEqual(await moveTargets(page), []);

  second.signal("SIGSTOP");
  await header(page, "bad", "4 zones run nowhere");
  await page.locator("#nowhere tr", { hasText: /^harbour.*replica/ }).waitFor();

  for (const zone of zones) zone.signal("SIGCONT");
  await header(page, "good", "4 replicas, 4 zones");
  await page.locator("#nowhere").waitFor({ state: "hidden" });
});

test("problems are shown as text, and the status of release 0.1 is understood", async (t) => {
  const token = await cluster.token("root", "--gm");
  let status: Status = { tick_ms: 0, unanswered: 0, replicas: [], zones: [] };
  await until("a sound cluster", async () => {
    const response = await fetch(`${gateway.admin}/api/status`, { headers: { authorization: `Bearer ${token}` } });
    status = (await response.json()) as Status;
    return status.zones.length === 4 && status.unanswered === 0 && status.replicas.every((replica) => replica.ready);
  });
  const { tick_ms, zones } = status;
  const replicas = status.replicas.map(({ id, service, host, uptime_seconds, ready, figures }) => ({ id, service, host, uptime_seconds, ready, figures }));
  status = { tick_ms, unanswered: 0, zones, replicas };
  const page = await open(t, gateway.admin);
  await page.route("**/api/status", (route) => route.fulfill({ json: status }));
  await page.reload();
  await header(page, "good", `${replicas.length} replicas, 4 zones`);
  assert.equal(await page.locator("#replicas td.good", { hasText: "ready" }).count(), replicas.length);

  const markup = "<img src=x> & <b>bold</b>";
  status = { ...status, replicas: replicas.map((replica) => ({ ...replica, problems: replica.service === "persistence" ? markup : "" })) };
  await header(page, "warn", "1 replica with a problem");
  await page.locator("#replicas td.warn", { hasText: markup }).waitFor();
  status = { ...status, zones_nowhere: [{ name: markup, why: markup }] };
  await header(page, "bad", "1 zone runs nowhere");
  assert.deepEqual(await page.locator("#nowhere td").allTextContents(), [markup, markup]);
});
