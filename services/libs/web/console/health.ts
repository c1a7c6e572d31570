// Judges the cluster's health from its status. A gateway of release 0.1 lists only replicas that answer.

import { type Replica, type ReplicaState, SERVICES, type Status } from "./api.js";
import { isCopy } from "./copies.js";
import { count } from "./format.js";

export type Tone = "good" | "warn" | "bad";

export interface Verdict {
  tone: Tone;
  text: string;
}

export function stateOf(replica: Replica): ReplicaState {
  return replica.state ?? (replica.ready ? "ready" : "unready");
}

/** The figures and the uptime of one that did not are blanks, and not readings of zero. */
export function hasAnswered(replica: Replica): boolean {
  return replica.state !== "silent" && replica.state !== "dead";
}

export function judgeReplica(replica: Replica): Verdict {
  switch (stateOf(replica)) {
    case "ready":
      return { tone: replica.problems ? "warn" : "good", text: "ready" };
    case "unready":
      return { tone: "warn", text: "not ready" };
    case "silent":
      return { tone: "bad", text: "silent" };
    case "dead":
      return { tone: "bad", text: "dead" };
  }
}

/** Bad while some part of the game cannot be played, and a warning while a replica needs a look. */
export function judgeCluster(status: Status): Verdict {
  const alarms = findAlarms(status);
  const findings = [...alarms, ...findWarnings(status)];
  if (findings.length > 0) return { tone: alarms.length > 0 ? "bad" : "warn", text: findings.join(", ") };
  const copies = status.zones.filter((zone) => isCopy(zone.name)).length;
  const parts = [count(status.replicas.length, "replica"), count(status.zones.length - copies, "zone")];
  if (copies > 0) parts.push(count(copies, "copy", "copies"));
  return { tone: "good", text: parts.join(", ") };
}

function findAlarms({ replicas, zones, zones_nowhere = [] }: Status): string[] {
  const alarms: string[] = [];
  if (zones_nowhere.length > 0) alarms.push(`${count(zones_nowhere.length, "zone runs", "zones run")} nowhere`);
  else if (zones.length === 0) alarms.push("no zone runs");
  const ready = replicas.filter((replica) => stateOf(replica) === "ready");
  const lacking = SERVICES.filter((service) => !ready.some((replica) => replica.service === service));
  if (lacking.length > 0) alarms.push(`no ${lacking.join(" or ")} replica is ready`);
  return alarms;
}

function findWarnings({ replicas, unanswered }: Status): string[] {
  const inState = (state: ReplicaState): Replica[] => replicas.filter((replica) => stateOf(replica) === state);
  const dead = inState("dead").length;
  // `unanswered` may count the listed ones too, and is all that tells of a replica of release 0.1.
  const silent = Math.max(inState("silent").length, unanswered - dead);
  const tallies: [number, string][] = [
    [dead, "dead"],
    [silent, "did not answer"],
    [inState("unready").length, "not ready"],
    [inState("ready").filter((replica) => replica.problems).length, "with a problem"],
  ];
  return tallies.filter(([amount]) => amount > 0).map(([amount, words]) => `${count(amount, "replica")} ${words}`);
}
