// The dialogs that move, rename and undelete a character.

import { command, quote } from "../api.js";
import { ask, field, note, textInput } from "../dialog.js";
import { make, typed } from "../dom.js";
import { type Changed, type Character, asWord } from "./character.js";

export function move(character: Character, zones: string[], onDone: (changed: Changed) => void): void {
  const zone = make("select", {}, ...zones.map((name) => new Option(name)));
  ask({
    title: "Move",
    subject: character.name,
    verb: "Move",
    fields: [field("Zone", zone), note("The character is at the zone's entrance at its next login.")],
    send: () => command<Changed>(`character move ${asWord(character)} ${quote(zone.value)}`),
    onDone,
  });
}

export function rename(character: Character, onDone: (changed: Changed) => void): void {
  const name = textInput({ required: true, value: character.name });
  ask({
    title: "Rename",
    subject: character.name,
    verb: "Rename",
    fields: [field("New name", name)],
    send: () => command<Changed>(`character rename ${asWord(character)} ${quote(typed(name))}`),
    onDone,
  });
}

export function undelete(suggestion: string, onDone: (changed: Changed) => void): void {
  const character = textInput({ required: true, value: suggestion, placeholder: "A name, or id:NUMBER" });
  const name = textInput({ placeholder: "Only if its name has been taken since" });
  const words = (): string[] => [typed(character), typed(name)].filter((word) => word !== "").map(quote);
  ask({
    title: "Undelete a character",
    verb: "Undelete",
    fields: [field("Deleted character", character), field("New name", name)],
    send: () => command<Changed>(["character undelete", ...words()].join(" ")),
    onDone,
  });
}
