// Wires the console's views to the address bar and to the cluster's status.

import { announce } from "./actions.js";
import { Refused, type Status, describe, readStatus } from "./api.js";
import { Bans } from "./bans.js";
import { Cluster } from "./cluster.js";
import { setUpCodeLookup, setUpCommandLine } from "./commands.js";
import { find, setText } from "./dom.js";
import { Graphs } from "./graphs.js";
import { type Tone, judgeCluster } from "./health.js";
import { Instances } from "./instances.js";
import { Live } from "./live.js";
import { Parcels } from "./parcels/view.js";
import { Poll } from "./poll.js";
import { Profilers } from "./profilers.js";
import { Rates } from "./rates.js";
import { Records } from "./records.js";
import { SignIn } from "./sign-in.js";
import { Support } from "./support/view.js";

const VIEWS = ["live", "cluster", "instances", "records", "parcels", "profilers", "support", "commands"];

/** Whether the last status came. Nothing else is polled without it. */
let connected = false;

const view = (): string => VIEWS.find((name) => location.hash === `#${name}`) ?? "live";
const rates = new Rates();
const graphs = new Graphs();
const live = new Live(() => connected && view() === "live");
const profilers = new Profilers(() => connected && view() === "profilers");
const bans = new Bans();
const support = new Support(() => bans.refresh());
const cluster = new Cluster(rates, showZone);
const instances = new Instances(showZone);
const parcels = new Parcels();
const records = new Records({ showSupport, showParcels });
const signIn = new SignIn(() => poll.now());
const poll: Poll = new Poll(1000, () => !signIn.waiting, () => readStatus().then(showStatus, showFailure), showDelay);

function showZone(zone: string): void {
  live.showZone(zone);
  location.hash = "live";
}

function showSupport(record: string): void {
  support.open(record);
  location.hash = "support";
}

function showParcels(receiver: string): void {
  parcels.setReceiver(receiver);
  location.hash = "parcels";
}

function showView(): void {
  for (const name of VIEWS) {
    find(`#${name}-view`).hidden = name !== view();
    find(`nav a[href="#${name}"]`).ariaCurrent = name === view() ? "page" : null;
  }
  live.wake();
  profilers.wake();
  // Their commands are logged, so these lists are read when they are opened, and not polled.
  const lists: Partial<Record<string, { refresh(): void }>> = { instances, records, parcels, support: bans };
  if (connected) lists[view()]?.refresh();
}

function showLink(tone: Tone, text: string, trouble = ""): void {
  find("#link").className = `state signed-in ${tone}`;
  setText(find("#link"), text);
  setText(find("#trouble"), trouble);
  find("#trouble").hidden = trouble === "";
  document.body.classList.toggle("stale", trouble !== "");
}

function showStatus(status: Status): void {
  const now = performance.now();
  signIn.accepted();
  rates.update(status.replicas, now);
  graphs.add(status, rates, now);
  cluster.update(status);
  live.update(status);
  profilers.notice(status.replicas);
  support.zones = [...status.zones, ...(status.zones_nowhere ?? [])].map((zone) => zone.name);
  const { tone, text } = judgeCluster(status);
  showLink(tone, text);
  if (connected) return;
  connected = true;
  showView();
}

function showDelay(reason: string): void {
  if (connected) showLink("warn", "Waiting", `Out of date: ${reason}`);
}

function showFailure(error: unknown): void {
  connected = false;
  if (error instanceof Refused && (error.status === 401 || error.status === 403)) {
    signIn.refused(error);
  } else {
    signIn.failed(error);
    live.doubt(describe(error));
    showLink("bad", "Disconnected", `Out of date, and trying again: ${describe(error)}`);
  }
}

find("#announce").onclick = announce;
setUpCommandLine();
setUpCodeLookup();
window.onhashchange = showView;
showView();
poll.now();
