// A character's export as a download, and the dialogs that import one.

import { call, command, describe } from "../api.js";
import { ask, field, note, textInput } from "../dialog.js";
import { download, isolate, make, typed } from "../dom.js";
import { timestamp } from "../format.js";
import { type Changed, type Character, asWord, isKeyed, lastingName } from "./character.js";
import { type ExportFile, parseExportFile } from "./export-file.js";

export async function exportCharacter(character: Character): Promise<void> {
  const answer = await command<Character>(`character export ${asWord(character)}`);
  download(`throng-${answer.name}-${timestamp()}.json`, answer);
}

export function importOver(character: Character, onDone: (changed: Changed) => void): void {
  const { fields, read } = filePicker();
  ask({
    title: "Import over",
    subject: character.name,
    verb: "Overwrite",
    danger: true,
    fields: [...fields, warning("The file replaces all that it has. What it has given away since the export comes back.")],
    send: async () => sendImport(lastingName(character), await read(), ""),
    onDone,
  });
}

export function importAsNew(onDone: (changed: Changed) => void): void {
  const name = textInput({ required: true });
  // An empty account would overwrite the character of that name.
  const account = textInput({ required: true });
  const { fields, read } = filePicker((file) => {
    name.value ||= file.name;
    account.value ||= file.account;
  });
  ask({
    title: "Import as a new character",
    verb: "Import",
    fields: [...fields, field("Name", name), field("Account", account), warning("The new character gets a copy of all that the file holds.")],
    send: async () => sendImport(typed(name), await read(), typed(account)),
    onDone,
  });
}

function sendImport(character: string, file: ExportFile, account: string): Promise<Changed> {
  return call("api/import", { character, export: file.export, account });
}

function warning(text: string): HTMLElement {
  return make("p", { className: "warning" }, text);
}

/** It says whose export was picked, so that a wrong file is noticed in time. */
function filePicker(picked?: (file: ExportFile) => void): { fields: HTMLElement[]; read: () => Promise<ExportFile> } {
  const input = make("input", { type: "file", required: true });
  const contents = note("A file from Export, or from throng gm --json character export.");
  const read = async (): Promise<ExportFile> => parseExportFile(new Uint8Array((await input.files?.[0]?.arrayBuffer()) ?? new ArrayBuffer(0)));
  input.onchange = async () => {
    try {
      const file = await read();
      const owner = isKeyed(file) ? [] : [" of the account ", isolate(file.account || "?")];
      contents.replaceChildren("It holds ", isolate(file.name || "a character"), ...owner, ".");
      picked?.(file);
    } catch (error) {
      contents.replaceChildren(describe(error));
    }
  };
  return { fields: [field("File", input), contents], read };
}
