// Where a typed line goes: to the page's own commands, to the sample game's chat, or to the server as a game
// master's command. A line that is not carried out goes back into its field.

import type { ChatChannel } from "./chat-line.js";
import type { Chat } from "./hud/chat.js";
import { isolate } from "./hud/dom.js";
import { openDrawer } from "./hud/drawers.js";
import { explain } from "./hud/notices.js";
import type { Requests } from "./requests.js";
import type { Talk } from "./talk.js";

const TALK_COMMANDS = "/s /p /z /g /world /tell /r /ignore /unignore /invite /accept /leave";

interface Player {
  isGameMaster(): boolean;
  camp(): void;
}

export class Commands {
  /** Only the sample game has `talk`. */
  constructor(
    private readonly requests: Requests,
    private readonly chat: Chat,
    private readonly talk: Talk | undefined,
    private readonly player: Player,
  ) {}

  run(line: string, channel: ChatChannel): void {
    const word = /^\/\S*/.exec(line)?.[0].toLowerCase();
    try {
      if (word === "/camp") this.player.camp();
      else if (word === "/help" || word === "/?") this.#help();
      else if (!this.requests.isOnline) this.chat.keep(line, "Your line is not sent, since you are not connected. Send it again when you are back.");
      else if (!this.talk?.say(line, channel)) this.#command(line, word ?? line);
    } catch (error) {
      this.chat.keep(line, explain(error));
    }
  }

  #help(): void {
    openDrawer("help");
    this.chat.note(`Your commands: ${this.talk ? `${TALK_COMMANDS} ` : ""}/camp /help`);
    if (this.player.isGameMaster()) this.requests.command("/help");
  }

  #command(line: string, word: string): void {
    this.requests.command(line, ({ name }) => {
      const isUnknown = name === "NOT_ALLOWED" && !this.player.isGameMaster();
      this.chat.keep(line, isUnknown ? ["Players have no command ", isolate(word), `. /help lists yours (${name})`] : undefined);
      return isUnknown;
    });
    this.chat.note(line);
  }
}
