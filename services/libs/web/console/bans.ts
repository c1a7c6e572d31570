// The list of bans, and the dialogs that make and lift one.

import { type Done, command, describe, quote } from "./api.js";
import { ask, field, note, textInput } from "./dialog.js";
import { find, make, setText, typed } from "./dom.js";
import { moment, number } from "./format.js";
import { Table } from "./table.js";

interface Ban {
  account: string;
  since: string;
  /** "never" for good. */
  until: string;
  reason: string;
  by: string;
}

export class Bans {
  private readonly table = new Table<Ban>([
    { title: "Account", value: (ban) => ban.account },
    { title: "Since", value: (ban) => ban.since, text: (ban) => moment(ban.since) },
    { title: "Until", value: (ban) => ban.until, text: (ban) => moment(ban.until) },
    { title: "Reason", value: (ban) => ban.reason },
    { title: "By", value: (ban) => ban.by },
    { title: "Action", value: () => "Unban", press: (ban) => unban(ban.account, () => this.refresh()) },
  ]);
  /** Readings go one after another, so that an old list cannot replace a newer one. */
  private queue = Promise.resolve();

  constructor() {
    find("#bans").append(this.table.element);
    find("#bans-refresh").onclick = () => this.refresh();
    find("#ban").onclick = () => banAnyone(() => this.refresh());
    this.table.show([], "Looking…");
  }

  /** `bans` is logged, so the list is not polled. */
  refresh(): void {
    this.queue = this.queue.then(async () => {
      try {
        const { bans } = await command<{ bans: Ban[] }>("bans");
        this.table.show(bans, "Nobody is banned.");
        setText(find("#ban-count"), number(bans.length));
      } catch (error) {
        this.table.show([], describe(error));
        setText(find("#ban-count"), "");
      }
    });
  }
}

/** `character` is how a command names it. */
export function banOwner(name: string, character: string, onDone?: () => void): void {
  const { fields, send } = terms();
  ask({ title: "Ban the account of", subject: name, verb: "Ban", danger: true, fields, send: () => send(true, character), onDone });
}

function banAnyone(onDone: () => void): void {
  const { fields, send } = terms();
  const kind = make("select", {}, new Option("Account", "account"), new Option("Character's name or id", "character"));
  const target = textInput({ required: true });
  ask({
    title: "Ban an account",
    verb: "Ban",
    danger: true,
    fields: [field("Find it by", kind), field("Whom", target), ...fields],
    send: () => send(kind.value === "character", typed(target)),
    onDone,
  });
}

function terms(): { fields: HTMLElement[]; send: (byCharacter: boolean, target: string) => Promise<Done> } {
  const length = textInput({ placeholder: "Such as 12h or 7d. Empty means for good." });
  const reason = textInput({ placeholder: "Optional. The player is told it." });
  const send = (byCharacter: boolean, target: string): Promise<Done> => {
    if (typed(reason).startsWith("--")) throw new Error("A reason cannot begin with --, which the server would read as a flag.");
    const words = ["ban"];
    if (byCharacter) words.push("--character");
    if (typed(length)) words.push("--for", quote(typed(length)));
    return command([...words, quote(target), typed(reason)].join(" "));
  };
  const effect = note("All of the account's characters are locked out, and its connections end.");
  return { fields: [field("Length", length), field("Reason", reason), effect], send };
}

function unban(account: string, onDone: () => void): void {
  const send = (): Promise<Done> => command(`unban ${quote(account)}`);
  ask({ title: "Unban", subject: account, verb: "Unban", fields: [note("The account can log in again at once.")], send, onDone });
}
