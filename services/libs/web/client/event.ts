// What a game hears from its session.

import type { ThrongError } from "./error.js";
import type { Lobby } from "./lobby.js";
import type { Motion } from "./motion.js";

/**
 * Events about other entities come when the drawn time reaches them, and bursts of enters and effects
 * are spread over several polls. The rest come as soon as they are received. Ignore unknown types.
 */
export type ClientEvent =
  /**
   * The player is in this zone now, or it has restarted. All that was in view has left first. The zone may be
   * a copy of an instanced one, so pick its level by `zoneTemplate`.
   */
  | { type: "arrived"; zone: string }
  /** The server has put the player here. Go on from it. */
  | { type: "placed"; motion: Motion }
  /** Follows `placed` if the place is on a carrier, and gives it relative to that. Go on with `steerAboard`. */
  | { type: "placedAboard"; carrier: number; motion: Motion }
  /** How the player may move from now on. */
  | { type: "mobility"; speed: number; jumpSpeed: number; flying: boolean }
  /** An entity has come into view, whole. The player's own does too. */
  | { type: "entered"; id: number }
  /** A slot of an entity's public state was replaced. */
  | { type: "changed"; id: number; slot: number }
  | { type: "left"; id: number }
  | { type: "effect"; effect: Effect }
  /** A message from the game's rules. */
  | { type: "message"; data: Uint8Array }
  /** A slot of the state that only this player sees was replaced. */
  | { type: "ownState"; slot: number; data: Uint8Array }
  /** The player's party, whole, or `undefined` if the player is in none now. */
  | { type: "party"; party: Party | undefined }
  | { type: "invited"; party: bigint; from: string }
  /** The text is a player's, so show it as plain text. */
  | { type: "chat"; channel: Channel; from: string; text: string }
  /**
   * Something on a topic that the rules have subscribed the player to. A line of chat has `from` and `text`,
   * which is a player's, so show it as plain text. What the rules publish has an empty `from`, and `data`.
   */
  | { type: "topic"; topic: string; from: string; text: string; data: Uint8Array }
  /** A game master's words to everyone. Show them as plain text. */
  | { type: "announcement"; text: string }
  /** The answer to a command: lines for a fixed-width font, and the same as one JSON object. */
  | { type: "reply"; text: string; json: string }
  /** The zone is full, and the login waits. Place 1 is the next to enter. Only for a login with `queue`. */
  | { type: "queued"; place: number; length: number }
  /** The logout takes this long. It is off if `LOGOUT_INTERRUPTED` is refused meanwhile. */
  | { type: "leaving"; ms: number }
  /** Answers `renewToken`. It also comes when the role has changed, as when a game master's token expires. */
  | { type: "role"; gameMaster: boolean }
  /** A move, an action, a command, a token or a logout was refused. The connection goes on. */
  | { type: "refused"; error: ThrongError }
  /** The connection broke, and the client is making a new one. The next `placed` or `queued` means that it has. */
  | { type: "reconnecting"; error: ThrongError }
  /** The last event after `returnToLobby`. The character is saved, and the connection is this lobby's now. */
  | { type: "lobby"; lobby: Lobby }
  /** The last event otherwise. */
  | { type: "disconnected"; error: ThrongError };

export type Channel = "local" | "party" | "zone";

/** One target's share of an effect, or an effect without a target in view. */
export interface Effect {
  kind: number;
  urgent: boolean;
  data: Uint8Array;
  /** `undefined` if the effect has no source, or the source is not in view. */
  source: number | undefined;
  target: number | undefined;
  amount: number;
}

export interface Party {
  id: bigint;
  version: bigint;
  /** A member's `character`. */
  leader: bigint;
  members: Member[];
}

export interface Member {
  character: bigint;
  name: string;
  /** `undefined` while the member is in no zone. */
  zone: string | undefined;
  healthPercent: number;
}
