// The zones to port to, and the way into and out of the dungeon.

import { zoneTemplate } from "../../client/index.js";
import type { Act, Action } from "../requests.js";
import { type Zone, title } from "../world.js";
import { button, byId, make, show } from "./dom.js";
import { openDrawer } from "./drawers.js";

/** The sample game's instanced zone. Only a dungeon order picks a copy of it. */
const DUNGEON = "crypt";

export function setUpTravel(act: Act, zones: Zone[]): void {
  const go = (action: Action): void => {
    act(action);
    openDrawer(undefined);
  };
  const row = ({ name }: Zone): HTMLElement => make("li", "", button("", () => go({ case: "port", value: { zone: name } }), title(name)));
  byId("zones").replaceChildren(...zones.filter(({ name }) => name !== DUNGEON).map(row));
  show("dungeon", zones.some(({ name }) => name === DUNGEON));
  for (const order of ["enter", "finish"] as const) {
    byId(`${order}-dungeon`).onclick = () => go({ case: "dungeon", value: { kind: { case: order, value: true } } });
  }
}

export function showTravelFrom(zone: string): void {
  const isInside = zoneTemplate(zone) === DUNGEON;
  show("enter-dungeon", !isInside);
  show("finish-dungeon", isInside);
}
