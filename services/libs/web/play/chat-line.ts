// What a line that is typed into the sample game's chat means.

import type { Channel } from "../client/index.js";

/** The last two are topics. */
export type ChatChannel = Channel | "guild" | "world";

export type ChatLine =
  | { type: "say"; channel: ChatChannel; text: string }
  /** Either is empty if it was left out. */
  | { type: "tell"; to: string; text: string }
  | { type: "reply"; text: string }
  | { type: "invite" | "ignore" | "unignore"; name: string }
  | { type: "accept" | "leave" };

/** The server's limit, in code points. */
const MAX_CHARACTERS = 256;

/** There is no "/w": other games whisper with it, and a secret would go to the whole world. */
const CHANNELS = new Map<string, ChatChannel>([
  ["s", "local"],
  ["say", "local"],
  ["p", "party"],
  ["party", "party"],
  ["z", "zone"],
  ["zone", "zone"],
  ["g", "guild"],
  ["guild", "guild"],
  ["world", "world"],
]);

/** Returns `undefined` for a game master's command. A line without a slash goes to the `chosen` channel. */
export function parseChatLine(line: string, chosen: ChatChannel): ChatLine | undefined {
  if (!line.startsWith("/")) return { type: "say", channel: chosen, text: line };
  const [, typedWord = "", rest = ""] = /^\/(\S*)\s*(.*)$/s.exec(line) ?? [];
  const word = typedWord.toLowerCase();
  const channel = CHANNELS.get(word);
  if (channel) return { type: "say", channel, text: rest };
  switch (word) {
    case "t":
    case "tell": {
      const [, quoted, bare, text = ""] = /^(?:"([^"]*)"?|(\S*))\s*(.*)$/s.exec(rest) ?? [];
      return { type: "tell", to: quoted ?? bare ?? "", text };
    }
    case "r":
    case "reply":
      return { type: "reply", text: rest };
    case "invite":
    case "ignore":
    case "unignore":
      return { type: word, name: rest.replace(/^"(.*)"$/s, "$1") };
    case "accept":
    case "leave":
      return { type: word };
    default:
      return undefined;
  }
}

/** Why a line cannot be sent, if the page can tell. */
export function faultOf(line: ChatLine): string | undefined {
  if (line.type === "tell" && !(line.to && line.text)) return 'Say whom to tell what: /tell NAME TEXT, or /tell "TWO NAMES" TEXT';
  if ((line.type === "ignore" || line.type === "unignore") && !line.name) return `Say whom: /${line.type} NAME`;
  if (!("text" in line)) return undefined;
  const over = Array.from(line.text).length - MAX_CHARACTERS;
  return over > 0 ? `A line holds ${MAX_CHARACTERS} characters, and this is ${over} over.` : undefined;
}
