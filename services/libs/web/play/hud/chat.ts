// The chat log and its input line.

import type { ChatChannel } from "../chat-line.js";
import { type Phrase, byId, find, isolate, make } from "./dom.js";

const MAX_LINES = 200;
const MAX_RECALLED = 20;
const SPEECH_MS = 5000;
const MAX_SPEAKERS = 8;

export class Chat {
  /** What each name has just said aloud. */
  readonly speech = new Map<string, string>();
  readonly #log = byId("log");
  readonly #input = find("line", HTMLInputElement);
  /** What the player has typed, the newest first. */
  #typed: string[] = [];

  constructor(send: (line: string, channel: ChatChannel) => void) {
    const channel = find("channel", HTMLSelectElement);
    channel.onchange = () => this.#input.focus();
    byId("say").onsubmit = (event) => {
      event.preventDefault();
      const line = this.#input.value.trim();
      this.#input.value = "";
      this.#input.blur();
      if (!line) return;
      this.#typed = [line, ...this.#typed.filter((other) => other !== line)].slice(0, MAX_RECALLED);
      send(line, channel.value as ChatChannel);
    };
    this.#input.onkeydown = (event) => {
      if (event.code === "Escape") this.#input.blur();
      if (event.code !== "ArrowUp" && event.code !== "ArrowDown") return;
      event.preventDefault();
      this.#recall(event.code === "ArrowUp" ? 1 : -1);
    };
  }

  /** A line that is in the field is selected, so that Enter sends it and typing replaces it. */
  focus(start = ""): void {
    this.#input.focus();
    if (start && !this.#hasDraft) this.#input.value = start;
    else this.#input.select();
  }

  /** Puts a line that was not carried out back into the field, unless the player has begun another. */
  keep(line: string, reason?: string | Phrase): void {
    if (reason !== undefined) this.note(reason, "bad");
    if (this.#input.value) return;
    this.#input.value = line;
    if (document.activeElement === this.#input) this.#input.select();
  }

  heard(channel: ChatChannel, from: string, text: string): void {
    const tag = channel === "local" ? [] : [make("span", "tag", channel), " "];
    this.#add(make("p", channel, ...tag, make("b", "", isolate(from)), " ", isolate(text)));
    if (channel !== "local") return;
    this.speech.delete(from);
    this.speech.set(from, text);
    for (const oldest of [...this.speech.keys()].slice(0, -MAX_SPEAKERS)) this.speech.delete(oldest);
    setTimeout(() => this.speech.get(from) === text && this.speech.delete(from), SPEECH_MS);
  }

  tell(direction: "from" | "to", name: string, text: string): void {
    this.#add(make("p", "tell", make("span", "tag", direction), " ", make("b", "", isolate(name)), " ", isolate(text)));
  }

  note(text: string | Phrase, tone: "note" | "bad" | "loud" = "note"): void {
    this.#add(make("p", tone, ...[text].flat()));
  }

  /** Tables need room, so the log grows until it is dismissed. */
  reply(text: string): void {
    this.#add(make("pre", "reply", text));
    if (text.trim().includes("\n")) this.widen(true);
  }

  widen(wide: boolean): void {
    byId("chat").classList.toggle("wide", wide);
  }

  /** Whether the field holds a line that could not be recalled. */
  get #hasDraft(): boolean {
    return this.#input.value !== "" && !this.#typed.includes(this.#input.value);
  }

  #recall(steps: 1 | -1): void {
    if (this.#hasDraft) return;
    const index = this.#typed.indexOf(this.#input.value);
    this.#input.value = this.#typed[Math.min(index + steps, this.#typed.length - 1)] ?? "";
  }

  /** The log is laid out in reverse, which keeps it scrolled to the newest line without measuring it. */
  #add(line: HTMLElement): void {
    this.#log.prepend(line);
    if (this.#log.childElementCount > MAX_LINES) this.#log.lastElementChild?.remove();
  }
}
