// The numbers that the page gives its actions, which tell whose a refusal is. A refusal has no number if it
// comes from a zone of release 0.1, or at a later tick than its action, as after a search for a name.

import type { ThrongError } from "../client/index.js";

export const Request = {
  NONE: 0,
  OTHER: 1,
  TRADE: 2,
  /** A window's look at its record. */
  bank: 3,
  mail: 4,
  market: 5,
  guild: 6,
} as const;

/** What comes without a number for a logout, a look, a tell, a letter or a port. */
const NEVER_A_TRADE = new Set([
  "LOGOUT_INTERRUPTED",
  "UNAVAILABLE",
  "UPGRADING",
  "NO_SUCH_PLAYER",
  "BAD_CHAT",
  "TOO_TALKATIVE",
  "INBOX_FULL",
  "ZONE_FULL",
]);

export function mayConcernTrade({ request, name }: Pick<ThrongError, "request" | "name">): boolean {
  return request === Request.TRADE || (request === Request.NONE && !NEVER_A_TRADE.has(name));
}
