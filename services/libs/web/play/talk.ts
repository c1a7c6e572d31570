// The sample game's chat: its channels, tells, ignoring, and the commands that run a party.

import { type ChatChannel, type ChatLine, parseChatLine } from "./chat-line.js";
import { type Notice, Say_Channel } from "./generated/sample_pb.js";
import type { Chat } from "./hud/chat.js";
import { isolate } from "./hud/dom.js";
import type { PartyPanel } from "./hud/party.js";
import type { Act } from "./targeting.js";

const CHANNELS: Record<ChatChannel, Say_Channel> = {
  local: Say_Channel.LOCAL,
  party: Say_Channel.PARTY,
  zone: Say_Channel.ZONE,
  guild: Say_Channel.GUILD,
  world: Say_Channel.WORLD,
};

export class Talk {
  /** Who has sent the last tell. */
  #teller: string | undefined;

  constructor(
    private readonly act: Act,
    private readonly chat: Chat,
    private readonly party: PartyPanel,
    private readonly targetName: () => string,
  ) {}

  /** Returns false if the line is a command for the server. */
  say(typed: string, channel: ChatChannel): boolean {
    const line = parseChatLine(typed, channel);
    if (line) this.#carryOut(line);
    return line !== undefined;
  }

  invite(name: string): void {
    if (name) this.party.invite(name);
    this.chat.note(name ? ["You invite ", isolate(name), "."] : "Say whom to invite: /invite NAME");
  }

  heard(topic: string, from: string, text: string): void {
    if (topic === "world") {
      this.chat.heard("world", from, text);
    } else if (topic.startsWith("guild:")) {
      this.chat.heard("guild", from, text);
    } else if (topic.startsWith("character:")) {
      this.#teller = from;
      this.chat.tell("from", from, text);
    }
  }

  notice({ kind }: Notice): void {
    if (kind.case === "told") this.chat.tell("to", kind.value.to, kind.value.text);
    if (kind.case === "ignoring") this.chat.note([kind.value.on ? "You ignore " : "You no longer ignore ", isolate(kind.value.name), "."]);
  }

  #carryOut(line: ChatLine): void {
    switch (line.type) {
      case "say":
        this.act({ case: "say", value: { channel: CHANNELS[line.channel], text: line.text } });
        break;
      case "tell":
        if (line.to && line.text) this.act({ case: "tell", value: { to: line.to, text: line.text } });
        else this.chat.note('Say whom to tell what: /tell NAME TEXT, or /tell "TWO NAMES" TEXT');
        break;
      case "reply":
        if (this.#teller) this.act({ case: "tell", value: { to: this.#teller, text: line.text } });
        else this.chat.note("Nobody has sent you a tell.");
        break;
      case "ignore":
      case "unignore":
        if (line.name) this.act({ case: "ignore", value: { name: line.name, on: line.type === "ignore" } });
        else this.chat.note(`Say whom: /${line.type} NAME`);
        break;
      case "invite":
        this.invite(line.name || this.targetName());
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
