// The player's items and coins.

import type { Bag, Item } from "../generated/sample_pb.js";
import { byId, icon, make, write } from "./dom.js";

export const BAG_ITEMS = 16;

export function itemFace({ name }: Item): Node[] {
  return [icon(name), make("span", "", name)];
}

export function showBag({ items, coins }: Bag): void {
  const empty = Array.from({ length: BAG_ITEMS - items.length }, () => make("li", "slot"));
  byId("items").replaceChildren(...items.map((item) => make("li", "slot item", ...itemFace(item))), ...empty);
  write("coins", String(coins));
}
