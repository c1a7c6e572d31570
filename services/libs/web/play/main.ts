// The page's start, and the way between its screens: the name, the characters, and the world.

import type { Character, Lobby } from "../client/index.js";
import { Atlas } from "./atlas.js";
import { CharacterScreen } from "./characters.js";
import { Game } from "./game.js";
import { visit } from "./guest.js";
import { byId, fill, find, isolate, show, write } from "./hud/dom.js";
import { explain } from "./hud/notices.js";
import { Renderer } from "./view/renderer.js";
import { loadWorld } from "./world.js";

const nameField = find("name", HTMLInputElement);
const enterButton = find("enter", HTMLButtonElement);
/** Each entry gets a copy, so that nothing of one character shows with the next. */
const blankHud = byId("hud").cloneNode(true);

function showBackdrop(atlas: Atlas, renderer: Renderer): void {
  const [x, y, z] = atlas.first.terrain.zone.entrance;
  const draw = (): void => renderer.draw({ scenery: atlas.first, focus: { x, y, z }, actors: [] }, 0);
  renderer.sparks.clear();
  draw();
  window.onresize = draw;
}

function askForName(): void {
  show("login", true);
  enterButton.disabled = false;
  nameField.focus();
}

async function signIn(name: string, atlas: Atlas, renderer: Renderer): Promise<void> {
  const { sample, build } = atlas.world;
  const { login, lobby, created } = await visit(name, find("game-master", HTMLInputElement).checked, build);
  const enter = (lobby: Lobby, character: Character): void => {
    window.onresize = null;
    byId("hud").replaceWith(blankHud.cloneNode(true));
    write("own-name", character.name);
    show("own-role", lobby.gameMaster);
    new Game(lobby.enter(character.id), lobby.gameMaster, atlas, renderer, (outcome) => {
      show("hud", false);
      showBackdrop(atlas, renderer);
      screen.open(character.name, outcome);
    }).start();
    show("hud", true);
    // Or a hidden control would take the first Space or Enter.
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  };
  const screen = new CharacterScreen(login, lobby, sample, { enter, signOut: askForName });
  if (created) enter(lobby, created);
  else screen.open(name);
  show("login", false);
}

async function main(): Promise<void> {
  const atlas = new Atlas(await loadWorld());
  const renderer = new Renderer(find("view", HTMLCanvasElement));
  document.body.classList.toggle("other-game", !atlas.world.sample);
  showBackdrop(atlas, renderer);
  byId("login-form").onsubmit = (event) => {
    event.preventDefault();
    const name = nameField.value.trim();
    enterButton.disabled = true;
    fill("login-problem", []);
    signIn(name, atlas, renderer).catch((error: unknown) => {
      fill("login-problem", ["“", isolate(name), "” cannot enter. ", ...explain(error)]);
      enterButton.disabled = false;
    });
  };
  enterButton.disabled = false;
}

main().catch((error: unknown) => fill("login-problem", ["The world cannot be loaded. ", ...explain(error)]));
