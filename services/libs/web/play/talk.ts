// The sample game's chat: its channels, tells, ignoring, and the commands that run a party.

import type { ThrongError } from "../client/index.js";
import { type ChatChannel, type ChatLine, faultOf, parseChatLine } from "./chat-line.js";
import { type Notice, Say_Channel } from "./generated/sample_pb.js";
import type { Chat } from "./hud/chat.js";
import { isolate } from "./hud/dom.js";
import type { PartyPanel } from "./hud/party.js";
import { Invitations } from "./invitations.js";
import type { Act, Action } from "./requests.js";

const CHANNELS: Record<ChatChannel, Say_Channel> = {
  local: Say_Channel.LOCAL,
  party: Say_Channel.PARTY,
  zone: Say_Channel.ZONE,
  guild: Say_Channel.GUILD,
  world: Say_Channel.WORLD,
};
/** What a tell is refused with once its listener has been searched for, and so without its number. */
const LATE_REFUSALS = ["NO_SUCH_PLAYER", "BAD_CHAT", "TOO_TALKATIVE", "UNAVAILABLE"];

export class Talk {
  readonly #invitations: Invitations;
  /** Who has sent the last tell. */
  #teller: string | undefined;
  /** The last line that was sent, until the server repeats it. */
  #unheard: { typed: string; text: string; isTell: boolean } | undefined;

  constructor(
    private readonly act: Act,
    private readonly chat: Chat,
    private readonly party: PartyPanel,
    private readonly targetName: () => string,
  ) {
    this.#invitations = new Invitations(act);
  }

  /** Returns false if the line is a command for the server. */
  say(typed: string, channel: ChatChannel): boolean {
    const line = parseChatLine(typed, channel);
    if (!line) return false;
    const fault = faultOf(line);
    if (fault === undefined) this.#carryOut(line, typed);
    else this.chat.keep(typed, fault);
    return true;
  }

  inviteTarget(): void {
    const name = this.targetName();
    if (name) this.#invitations.send(name);
    else this.chat.note("Say whom to invite: /invite NAME");
  }

  heard(channel: ChatChannel, from: string, text: string): void {
    this.#repeated(text);
    this.chat.heard(channel, from, text);
  }

  heardOnTopic(topic: string, from: string, text: string): void {
    if (topic === "world") {
      this.heard("world", from, text);
    } else if (topic.startsWith("guild:")) {
      this.heard("guild", from, text);
    } else if (topic.startsWith("character:")) {
      this.#teller = from;
      this.chat.tell("from", from, text);
    }
  }

  notice({ kind }: Notice): void {
    if (kind.case === "told") {
      this.#repeated(kind.value.text);
      this.chat.tell("to", kind.value.to, kind.value.text);
    } else if (kind.case === "ignoring") {
      this.chat.note([kind.value.on ? "You ignore " : "You no longer ignore ", isolate(kind.value.name), "."]);
    } else if (kind.case === "invitationAnswered" && this.#invitations.answered(kind.value)) {
      this.chat.note(["You invite ", isolate(kind.value), "."]);
    }
  }

  /** For a refusal without a number. */
  refusedLate({ name }: ThrongError): void {
    if (!this.#unheard?.isTell || !LATE_REFUSALS.includes(name)) return;
    this.chat.keep(this.#unheard.typed);
    this.#unheard = undefined;
  }

  connectionBroke(): void {
    if (!this.#unheard) return;
    this.chat.keep(this.#unheard.typed);
    this.chat.note("Your last line may not have been sent.");
    this.#unheard = undefined;
  }

  #repeated(text: string): void {
    if (this.#unheard?.text === text) this.#unheard = undefined;
  }

  #carryOut(line: ChatLine, typed: string): void {
    const send = (action: Action): void => {
      const unheard = "text" in line ? { typed, text: line.text, isTell: line.type !== "say" } : undefined;
      this.#unheard = unheard ?? this.#unheard;
      this.act(action, () => {
        if (this.#unheard === unheard) this.#unheard = undefined;
        this.chat.keep(typed);
        return false;
      });
    };
    switch (line.type) {
      case "say":
        send({ case: "say", value: { channel: CHANNELS[line.channel], text: line.text } });
        break;
      case "tell":
        send({ case: "tell", value: { to: line.to, text: line.text } });
        break;
      case "reply":
        if (this.#teller) send({ case: "tell", value: { to: this.#teller, text: line.text } });
        else this.chat.keep(typed, "Nobody has sent you a tell.");
        break;
      case "ignore":
      case "unignore":
        send({ case: "ignore", value: { name: line.name, on: line.type === "ignore" } });
        break;
      case "invite":
        if (line.name) this.#invitations.send(line.name, () => this.chat.keep(typed));
        else this.inviteTarget();
        break;
      case "accept":
        this.party.accept();
        break;
      case "leave":
        this.party.leave();
        break;
    }
  }
}
