// What to tell the player of a parcel that it has sent, got, or got back.

import { Cause, type Parcel, type Settled, Settled_Kind } from "./generated/sample_pb.js";
import { describeGoods } from "./words.js";

export interface News {
  text: string;
  /** A player's text, which ends the sentence. */
  name?: string;
  /** A note is for the log alone, since more news of the same order follows. */
  tone: "note" | "good" | "bad";
}

/** What each kind of parcel is called, and why its receiver may turn it down. */
const ORDERS: Partial<Record<NonNullable<Parcel["kind"]["case"]>, { noun: string; refusal: string }>> = {
  deposit: { noun: "deposit", refusal: "The bank is full" },
  withdraw: { noun: "withdrawal", refusal: "The bank does not hold that" },
  letter: { noun: "letter", refusal: "Their mailbox is full" },
  collect: { noun: "collection", refusal: "That letter is gone" },
  join: { noun: "request to join", refusal: "The guild has not taken you in" },
  leave: { noun: "request to leave", refusal: "The guild has not let you go" },
  sell: { noun: "listing", refusal: "The market has not taken your listing" },
  bid: { noun: "bid", refusal: "The listing is gone, or your bid was too low" },
};

const CAUSES: Partial<Record<Cause, string>> = {
  [Cause.GIFT]: "A gift has come",
  [Cause.WITHDRAWN]: "From the bank",
  [Cause.COLLECTED]: "From a letter",
  [Cause.LETTER_EXPIRED]: "Your letter has expired",
  [Cause.BOUGHT]: "Bought",
  [Cause.SOLD]: "Your item is sold",
  [Cause.OUTBID]: "Your bid is beaten",
  [Cause.UNSOLD]: "Nobody has bought your item",
  [Cause.LEFT_IN_DUNGEON]: "Left in the dungeon",
};

export function parcelNews({ kind, durable, parcel }: Settled): News {
  const order = parcel?.kind.case && ORDERS[parcel.kind.case];
  const goods = describeGoods(parcel?.goods);
  if (!durable) {
    const text = kind === Settled_Kind.SENT ? `Your ${order?.noun ?? "parcel"} could not be saved, and did not happen` : "A delivery could not be saved yet";
    return { text, tone: "bad" };
  }
  if (kind === Settled_Kind.SENT) {
    const isWhole = goods !== "" || parcel?.kind.case === "letter";
    return { text: listing(`Your ${order?.noun ?? "parcel"} is sent`, goods), tone: isWhole ? "good" : "note" };
  }
  if (kind === Settled_Kind.RETURNED) {
    const refusal = order?.refusal ?? "Your parcel was turned down";
    return { text: goods ? `${refusal}. You get back: ${goods}` : refusal, tone: "bad" };
  }
  if (parcel?.kind.case === "join") return { text: "You have joined the guild", name: parcel.kind.value, tone: "good" };
  if (parcel?.kind.case === "leave") return { text: "You have left the guild", name: parcel.kind.value, tone: "good" };
  const cause = parcel?.kind.case === "cause" ? parcel.kind.value : Cause.GIFT;
  if (cause === Cause.COLLECTED && goods === "") return { text: "The letter is thrown away", tone: "note" };
  return { text: listing(CAUSES[cause] ?? "A parcel has come", goods), tone: "good" };
}

function listing(text: string, goods: string): string {
  return goods ? `${text}: ${goods}` : text;
}
