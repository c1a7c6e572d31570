// The panels that open above the action bar, one at a time.

import { byId, show } from "./dom.js";

export const DRAWERS = ["bag", "bank", "mail", "market", "guild", "travel", "help"] as const;
type Drawer = (typeof DRAWERS)[number];

export function openDrawer(wanted: Drawer | undefined): void {
  for (const drawer of DRAWERS) show(drawer, drawer === wanted);
}

export function toggleDrawer(drawer: Drawer): void {
  openDrawer(byId(drawer).hidden ? drawer : undefined);
}
