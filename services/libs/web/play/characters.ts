// The character screen: an account's characters, to make, delete and enter with. It does one thing at a time.

import { fromBinary } from "@bufbuild/protobuf";
import { type Character, Lobby, type Login } from "../client/index.js";
import { SummarySchema } from "./generated/sample_pb.js";
import { accountOf } from "./guest.js";
import { button, byId, fill, find, isolate, make, show } from "./hud/dom.js";
import { explain } from "./hud/notices.js";
import { describeCoins } from "./words.js";
import { title } from "./world.js";

interface Choices {
  enter(lobby: Lobby, character: Character): void;
  signOut(): void;
}

export class CharacterScreen {
  readonly #controls = find("character-controls", HTMLFieldSetElement);
  readonly #newName = find("new-name", HTMLInputElement);
  /** The character whose deletion waits to be confirmed. */
  #deleting: bigint | undefined;

  /** Summaries are read only in the `sample` game. */
  constructor(
    private readonly login: Login,
    private lobby: Lobby,
    private readonly sample: boolean,
    private readonly choices: Choices,
  ) {
    byId("create-form").onsubmit = (event) => {
      event.preventDefault();
      void this.#attempt(async (lobby) => {
        const { name } = await lobby.create({ name: this.#newName.value.trim() });
        this.#newName.value = "";
        return name;
      });
    };
    byId("sign-out").onclick = () => {
      this.lobby.close();
      show("characters", false);
      choices.signOut();
    };
  }

  /** The character with the `chosen` name gets the focus. Without a new `lobby`, the last list stays. */
  open(chosen: string, { lobby, problem }: { lobby?: Lobby; problem?: unknown } = {}): void {
    this.lobby = lobby ?? this.lobby;
    this.#newName.value = "";
    fill("character-problem", problem === undefined ? [] : explain(problem));
    show("characters", true);
    this.#render(chosen);
  }

  /** `work` may return the name of the character to focus on. */
  async #attempt(work: (lobby: Lobby) => Promise<string | undefined> | undefined): Promise<void> {
    const focused = document.activeElement;
    this.#controls.disabled = true;
    this.#deleting = undefined;
    fill("character-problem", []);
    let chosen: string | undefined;
    try {
      // The server ends a connection that idles here, or whose entry it has refused.
      if (this.lobby.closed) this.lobby = await Lobby.connect(this.login);
      chosen = await work(this.lobby);
    } catch (error) {
      fill("character-problem", explain(error));
    }
    this.#controls.disabled = false;
    if (byId("characters").hidden) return;
    this.#render(chosen);
    if (chosen === undefined && focused === this.#newName) this.#newName.focus();
  }

  #render(chosen: string | undefined): void {
    const { characters } = this.lobby;
    const rows = characters.map((character) => (character.id === this.#deleting ? this.#question(character) : this.#row(character)));
    byId("character-list").replaceChildren(...rows);
    show("no-characters", rows.length === 0);
    if (chosen === undefined) return;
    const index = characters.findIndex(({ name }) => accountOf(name) === accountOf(chosen));
    // The last button of a row is the harmless one.
    (rows[Math.max(index, 0)]?.querySelector<HTMLElement>("button:last-child") ?? this.#newName).focus();
  }

  #row(character: Character): HTMLElement {
    const facts = [title(character.zone), ...(this.sample ? summaryOf(character) : [])];
    const enter = (lobby: Lobby): undefined => {
      show("characters", false);
      this.choices.enter(lobby, character);
    };
    return make(
      "li",
      "row",
      make("div", "", make("b", "", isolate(character.name)), make("p", "", facts.join(" · "))),
      button("", () => this.#askToDelete(character.id, character.name), "Delete"),
      button("main", () => void this.#attempt(enter), "Enter"),
    );
  }

  #question({ id, name }: Character): HTMLElement {
    const remove = async (lobby: Lobby): Promise<undefined> => {
      await lobby.delete(id);
    };
    return make(
      "li",
      "row deleting",
      make("div", "", "Delete ", make("b", "", isolate(name)), "?", make("p", "", "All that it owns goes with it.")),
      button("bad", () => void this.#attempt(remove), "Yes, delete"),
      button("", () => this.#askToDelete(undefined, name), "Keep"),
    );
  }

  #askToDelete(character: bigint | undefined, name: string): void {
    this.#deleting = character;
    this.#render(name);
  }
}

function summaryOf({ summary }: Character): string[] {
  if (summary.length === 0) return ["Has not entered yet"];
  const { vitals, coins, items } = fromBinary(SummarySchema, summary);
  return [
    `${vitals?.health ?? 0} / ${vitals?.maxHealth ?? 0} health`,
    describeCoins(coins),
    `${items} ${items === 1 ? "item" : "items"}`,
  ];
}
