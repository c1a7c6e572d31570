// The support view: it finds a character, and from then on names it by its id. It also takes a keyed record.

import { command, describe, quote } from "../api.js";
import { banOwner } from "../bans.js";
import { zoneChoices } from "../copies.js";
import { find, onSubmit, setText, typed } from "../dom.js";
import { move, rename, undelete } from "./changes.js";
import { type Character, type History, asWord, isKeyed, lastingName } from "./character.js";
import { exportCharacter, importAsNew, importOver } from "./files.js";
import { Restore } from "./restore.js";

export class Support {
  zones: string[] = [];
  private readonly restore: Restore;
  private found?: History;
  private lookups = 0;

  constructor(onBan: () => void) {
    const input = find("#character-form input", HTMLInputElement);
    const reload = (character: Character): void => void this.lookUp(lastingName(character));
    this.restore = new Restore(reload);
    onSubmit(find("#character-form"), () => this.lookUp(typed(input)));
    find("#undelete").onclick = () => undelete(typed(input), reload);
    find("#import-new").onclick = () => importAsNew(reload);
    this.bind("#export", (found) => void exportCharacter(found).catch((error: unknown) => showError(describe(error))));
    this.bind("#import-over", (found) => importOver(found, reload));
    this.bind("#move-character", (found) => move(found, zoneChoices(this.zones), reload));
    this.bind("#rename", (found) => rename(found, reload));
    this.bind("#ban-owner", (found) => banOwner(found.name, asWord(found), onBan));
  }

  open(character: string): void {
    find("#character-form input", HTMLInputElement).value = character;
    void this.lookUp(character);
  }

  private bind(button: string, action: (found: Character) => void): void {
    find(button).onclick = () => {
      showError("");
      if (this.found) action(this.found);
    };
  }

  private async lookUp(character: string): Promise<void> {
    const lookup = ++this.lookups;
    const answer = await readHistory(character).catch(describe);
    if (lookup !== this.lookups) return;
    showError(typeof answer === "string" ? answer : "");
    this.found = typeof answer === "string" ? undefined : answer;
    find("#character-none").hidden = true;
    find("#character-found").hidden = !this.found;
    if (!this.found) return;
    for (const key of ["id", "name", "account"] as const) setText(find(`#character-${key}`), String(this.found[key]));
    for (const part of ["#character-owner", "#move-character", "#rename", "#ban-owner"]) find(part).hidden = isKeyed(this.found);
    find("#character-keyed").hidden = !isKeyed(this.found);
    this.restore.show(this.found);
  }
}

/** Unlike an export, this works while the character is in play. */
async function readHistory(character: string): Promise<History> {
  return command(`character points ${quote(character)}`);
}

function showError(text: string): void {
  setText(find("#character-error"), text);
}
