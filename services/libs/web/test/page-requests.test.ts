// The playable page's requests: whose a refusal is, and the mount and the invitations that wait for answers.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Invitations } from "../play/invitations.js";
import { Mount } from "../play/mount.js";
import { Requests } from "../play/requests.js";
import { Sent, refusal } from "./refusals.js";

function numbered(): { requests: Requests; numbers: number[] } {
  const numbers: number[] = [];
  const send = (_: unknown, request = 0): void => void numbers.push(request);
  return { requests: new Requests({ act: send, command: send }), numbers };
}

test("a refusal reaches only the sender of its request, among the last 1,024", () => {
  const { requests, numbers } = numbered();
  const told: number[] = [];
  requests.isOnline = true;
  for (let sender = 0; sender <= 1024; sender++) requests.command("who", () => told.push(sender) > 0);
  const refuse = (request: number | undefined): boolean => requests.refused(refusal("BUSY", request));
  assert.deepEqual([0, numbers[0], numbers[1], numbers[700]].map(refuse), [false, false, true, true]);
  assert.deepEqual(told, [1, 700]);
});

test("without a connection a request is refused, and not sent", () => {
  const { requests, numbers } = numbered();
  const mount = new Mount(requests.act);
  mount.toggle();
  for (const error of requests.pollUnsent()) requests.refused(error);
  assert.deepEqual([numbers, mount.isOn, requests.pollUnsent()], [[], false, []]);
});

test("the mount shows the last wish until all are answered, and then what the rules say", () => {
  const sent = new Sent();
  const mount = new Mount(sent.act);
  mount.toggle();
  mount.toggle();
  assert.deepEqual(sent.actions.map((action) => action?.value), [true, false]);
  mount.answered(true);
  assert.equal(mount.isOn, false);
  sent.refuse(1, "BUSY");
  assert.equal(mount.isOn, true);
  mount.toggle();
  mount.reset();
  mount.answered(true);
  assert.equal(mount.isOn, true, "a body that is taken over");
});

test("only an invitation that was not refused has gone out", () => {
  const sent = new Sent();
  const invitations = new Invitations(sent.act);
  for (const name of ["Ada", "Nobody", "Ada"]) invitations.send(name);
  assert.deepEqual([sent.refuse(1, "NO_SUCH_PLAYER"), sent.refuse(2, "TOO_TALKATIVE")], [true, true]);
  assert.deepEqual(["Ada", "Nobody", "Ada"].map((name) => invitations.answered(name)), [true, false, false]);
});
