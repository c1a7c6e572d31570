// The page's start: it loads the world, asks for a name, and enters as a guest.

import { type Client, Lobby } from "../client/index.js";
import { Atlas } from "./atlas.js";
import { Game } from "./game.js";
import { byId, find, show, write } from "./hud/dom.js";
import { explain } from "./hud/notices.js";
import { Renderer } from "./view/renderer.js";
import { loadWorld } from "./world.js";

const nameField = find("name", HTMLInputElement);
const enterButton = find("enter", HTMLButtonElement);

/** Each name is an account of its own, with one character. */
async function enter(name: string, gameMaster: boolean, build: string): Promise<Client> {
  const url = new URL("play", location.href).href.replace(/^http/, "ws");
  const lobby = await Lobby.connect({ url, token: `${gameMaster ? "gm" : "guest"}:${name}`, build });
  try {
    const character = lobby.characters[0] ?? (await lobby.create({ name }));
    write("own-name", character.name);
    show("own-role", lobby.gameMaster);
    return lobby.enter(character.id);
  } finally {
    lobby.close();
  }
}

async function main(): Promise<void> {
  const atlas = new Atlas(await loadWorld());
  const renderer = new Renderer(find("view", HTMLCanvasElement));
  document.body.classList.toggle("other-game", !atlas.world.sample);
  if (!atlas.world.sample) find("line", HTMLInputElement).placeholder = "A game master's command, such as /help";
  const [x, y, z] = atlas.first.terrain.zone.entrance;
  const backdrop = (): void => renderer.draw({ scenery: atlas.first, focus: { x, y, z }, actors: [] }, 0);
  backdrop();
  window.onresize = backdrop;

  const play = async (): Promise<void> => {
    const name = nameField.value.trim();
    enterButton.disabled = true;
    write("login-problem", "");
    try {
      new Game(
        await enter(name, find("game-master", HTMLInputElement).checked, atlas.world.build),
        atlas,
        renderer,
      ).start();
      window.onresize = null;
      nameField.blur();
      show("login", false);
      show("hud", true);
    } catch (error) {
      write("login-problem", `“${name}” cannot enter. ${explain(error)}`);
      enterButton.disabled = false;
    }
  };
  byId("login-form").onsubmit = (event) => {
    event.preventDefault();
    void play();
  };
  enterButton.disabled = false;
}

main().catch((error: unknown) => write("login-problem", `The world cannot be loaded. ${explain(error)}`));
