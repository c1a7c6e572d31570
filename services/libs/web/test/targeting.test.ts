// Which corpse the playable page loots, and how it keeps up an attack.

import assert from "node:assert/strict";
import { test } from "node:test";
import { create } from "@bufbuild/protobuf";
import { standing } from "../client/index.js";
import { LiveScene } from "../client/scene/scene.js";
import { type Actor, Cast } from "../play/cast.js";
import { EntityKind, ItemSchema } from "../play/generated/sample_pb.js";
import { Grounding } from "../play/grounding.js";
import { Targeting } from "../play/targeting.js";
import { Sent } from "./refusals.js";
import { walkerIn } from "./walking.js";

function actor(id: number, x: number, traits: Partial<Actor>): Actor {
  const plain = { name: "", pace: 0, look: 0, health: 0, maxHealth: 0, buffs: [], items: [], dropped: false, blocks: [], open: false };
  return { id, kind: EntityKind.CORPSE, motion: standing({ x, y: 0, z: 0 }), grounding: new Grounding(), ...plain, ...traits };
}

function among(...others: Actor[]): { targeting: Targeting; sent: Sent; walker: ReturnType<typeof walkerIn> } {
  const me = actor(99, 0, { kind: EntityKind.PLAYER, name: "Ada" });
  const cast = new Cast(new LiveScene(50, 20), true);
  for (const each of [me, ...others]) cast.actors.set(each.id, each);
  const sent = new Sent();
  const walker = walkerIn({}, [0, 0, 0]);
  return { targeting: new Targeting(cast, walker, { me: () => me, act: sent.act, trade: () => undefined }), sent, walker };
}

const items = [create(ItemSchema, { serial: 5n })];

test("the player's own corpse is looted first, and its own bundle last", () => {
  const corpses = [actor(1, 0, { name: "Ada", items, dropped: true }), actor(2, 1, { name: "Bo", items }), actor(3, 6, { name: "Ada", items })];
  const { targeting } = among(...corpses);
  const order = corpses.map(() => {
    targeting.begin("loot");
    const target = targeting.target ?? assert.fail();
    target.items = [];
    return target.id;
  });
  assert.deepEqual(order, [3, 2, 1]);
});

test("clicks on a pile begin with the player's own corpse, and reach the others", () => {
  const top = actor(1, 2, { name: "Bo", items });
  const { targeting } = among(top, actor(2, 2, { name: "Ada", items }), actor(3, 4, { name: "Ada", items }));
  const clicked = [1, 2, 3].map(() => {
    targeting.click(top);
    return targeting.target?.id;
  });
  assert.deepEqual(clicked, [2, 1, 2]);
});

test("an attack closes in while it strikes, hides what lag causes, and shows another refusal once", () => {
  const { targeting, sent, walker } = among(actor(1, 2.5, { kind: EntityKind.WOLF, health: 60 }));
  targeting.begin("attack");
  const shown = ["TOO_FAR", "NOT_READY", "OUT_OF_SIGHT", "OUT_OF_SIGHT"].map((name, second) => {
    targeting.pursue(second * 1000);
    return sent.refuse(second, name);
  });
  assert.deepEqual(shown, [false, false, true, false]);
  assert.equal(walker.destination?.x, 2.5);
});
