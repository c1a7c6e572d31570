// The command line, with its history, and the error-code lookup.

import { command, describe } from "./api.js";
import { find, make, onSubmit, typed } from "./dom.js";
import { Result } from "./result.js";

const KEPT_ENTRIES = 50;

async function run(line: string): Promise<HTMLElement> {
  try {
    return new Result().show(await command(line)).element;
  } catch (error) {
    return make("p", { className: "error" }, describe(error));
  }
}

export function setUpCommandLine(): void {
  const input = find("#command-form input", HTMLInputElement);
  const transcript = find("#transcript");
  const history: string[] = [];
  let recalled = 0;
  const enter = async (line: string): Promise<void> => {
    recalled = history.push(line);
    const entry = transcript.appendChild(make("article", {}, make("code", {}, line)));
    if (transcript.childElementCount > KEPT_ENTRIES) transcript.firstElementChild?.remove();
    entry.append(await run(line));
    entry.scrollIntoView({ block: "nearest" });
  };
  const help = make("button", { onclick: () => enter("help") }, "List the commands");
  const welcome = transcript.appendChild(make("p", { className: "empty" }, help));
  help.addEventListener("click", () => welcome.remove());
  onSubmit(find("#command-form"), async () => {
    // In chat, commands begin with a slash.
    const line = typed(input).replace(/^\/\s*/, "");
    input.value = "";
    if (line === "") return;
    welcome.remove();
    await enter(line);
  });
  input.onkeydown = (event) => {
    if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
    event.preventDefault();
    recalled = Math.min(Math.max(recalled + (event.key === "ArrowUp" ? -1 : 1), 0), history.length);
    input.value = history[recalled] ?? "";
  };
}

export function setUpCodeLookup(): void {
  const input = find("#code-form input", HTMLInputElement);
  onSubmit(find("#code-form"), async () => {
    find("#code-answer").replaceChildren(await run(`code ${typed(input).replace(/\s+/g, "_")}`));
  });
}
