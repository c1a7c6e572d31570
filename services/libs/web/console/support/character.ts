// What the support commands say of a character, or of a keyed record.

import { type Done, quote } from "../api.js";

export interface Character {
  id: number;
  name: string;
  account: string;
}

export interface RestorePoint {
  time: string;
  zone: string;
}

export interface History extends Character {
  /** Newest first. */
  restore_points: RestorePoint[];
}

/** The answer to a change, with the character as it is after it. */
export type Changed = Done & Character;

/** Its name is key:KEY. It cannot be moved, renamed or banned. */
export function isKeyed({ name, account }: Pick<Character, "name" | "account">): boolean {
  return account === "" && name.startsWith("key:");
}

/** Unlike a character's name, it never comes to mean another. */
export function lastingName(character: Character): string {
  return isKeyed(character) ? character.name : `id:${character.id}`;
}

/** The same as a word of a command, since a key may hold spaces. */
export function asWord(character: Character): string {
  return quote(lastingName(character));
}
