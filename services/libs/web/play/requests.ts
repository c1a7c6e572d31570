// The numbers that the page gives its actions, which tell whose a refusal is.

export const Request = {
  /** A zone of release 0.1 repeats no number, so any refusal without one may be the trade's. */
  TRADE: 0,
  OTHER: 1,
  /** A window's look at its record. */
  bank: 2,
  mail: 3,
  market: 4,
  guild: 5,
} as const;
