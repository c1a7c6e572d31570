// The loop of a player in the world: events in, the player's own step, and a frame out.

import type { Client, ClientEvent, Lobby, ThrongError } from "../client/index.js";
import { Adventure } from "./adventure.js";
import type { Atlas } from "./atlas.js";
import { type Actor, Cast, paceOf } from "./cast.js";
import { Commands } from "./commands.js";
import { Camping } from "./hud/camping.js";
import { Chat } from "./hud/chat.js";
import { type Phrase, byId, find, isolate, show, write } from "./hud/dom.js";
import { DRAWERS, openDrawer, toggleDrawer } from "./hud/drawers.js";
import { Meters } from "./hud/meters.js";
import { explain, showEnding, toast, waitFor } from "./hud/notices.js";
import { hideQueue, noteBreakInQueue, showQueue } from "./hud/queue.js";
import { coordinates, showCondition, showTarget } from "./hud/units.js";
import { Input } from "./input.js";
import { Requests } from "./requests.js";
import type { Pixel } from "./view/camera.js";
import { Minimap } from "./view/minimap.js";
import { type Renderer, groundUnder } from "./view/renderer.js";
import type { Scenery } from "./view/scenery.js";
import { Walker } from "./walker.js";
import { title } from "./world.js";

/** Panels change less often than frames are drawn, since each change costs a layout. */
const PANELS_EVERY_MS = 100;
/** The camera closes most of a change of height in this time. */
const SETTLE_SECONDS = 0.12;

/** Why the page goes back to the character screen: by the player's wish, or since the entry has failed. */
type Outcome = { lobby: Lobby } | { problem: ThrongError };

export class Game {
  readonly #cast: Cast;
  readonly #walker: Walker;
  readonly #input: Input;
  readonly #meters: Meters;
  readonly #adventure: Adventure | undefined;
  readonly #requests: Requests;
  readonly #commands: Commands;
  readonly #chat = new Chat((line, channel) => this.#commands.run(line, channel));
  readonly #camping = new Camping();
  readonly #minimap = new Minimap(find("minimap", HTMLCanvasElement));
  #scenery: Scenery;
  /** The player moves only once the server has placed it. */
  #state: "waiting" | "placed" | "ended" = "waiting";
  #hasArrived = false;
  #steppedMs = performance.now();
  #panelsMs = -Infinity;
  #cameraHeight = 0;

  constructor(
    private readonly client: Client,
    private isGameMaster: boolean,
    private readonly atlas: Atlas,
    private readonly renderer: Renderer,
    private readonly showCharacters: (outcome: Outcome) => void,
  ) {
    const { sample, zones } = atlas.world;
    this.#scenery = atlas.first;
    this.#cast = new Cast(client.scene, sample);
    this.#walker = new Walker(this.#scenery.terrain, client.gravity);
    this.#meters = new Meters(client);
    this.#requests = new Requests(client);
    this.#adventure = sample ? new Adventure(client, this.#requests.act, this.#cast, this.#walker, this.#chat, zones) : undefined;
    this.#commands = new Commands(this.#requests, this.#chat, this.#adventure?.talk, {
      isGameMaster: () => this.isGameMaster,
      camp: () => this.#camp(),
    });
    this.#input = new Input(renderer.canvas, {
      click: (at) => this.#click(at),
      zoom: (steps) => renderer.camera.zoom(steps),
    });
    this.#bindControls();
    if (!sample) find("line", HTMLInputElement).placeholder = "A game master's command, such as /help";
  }

  start(): void {
    waitFor("Entering the world…");
    this.#chat.note("Walk with WASD or a click. Press H for help.");
    const guarded = (work: () => void): void => {
      try {
        if (this.#state !== "ended") work();
      } catch (error) {
        this.client.logOut();
        this.#end(error);
        throw error;
      }
    };
    const frame = (): void =>
      guarded(() => {
        const nowMs = performance.now();
        const seconds = this.#step();
        if (this.#state === "ended") return;
        this.#draw(nowMs, seconds);
        this.#meters.count(nowMs);
        requestAnimationFrame(frame);
      });
    requestAnimationFrame(frame);
    // A hidden or covered tab gets no frames, and must still acknowledge.
    this.client.onReceived = () => {
      if (document.hidden || performance.now() - this.#steppedMs > 250) guarded(() => this.#step());
    };
  }

  get #me(): Actor | undefined {
    return this.#cast.actors.get(this.client.me ?? 0);
  }

  /** Returns the seconds since the last step. */
  #step(): number {
    const nowMs = performance.now();
    const [seconds, direction] = [(nowMs - this.#steppedMs) / 1000, this.#input.direction];
    this.#steppedMs = nowMs;
    // Before the events, so that a placement starts from this instant.
    if (this.#state === "placed") this.#walker.step(seconds, direction);
    for (const event of this.client.poll()) {
      this.#hear(event);
      this.#adventure?.hear(event);
    }
    for (const error of this.#requests.pollUnsent()) this.#refused(error);
    this.#cast.move(this.#scenery.terrain);
    this.#walker.surround(this.#cast.structures(this.#walker.aboard?.carrier));
    if (direction && this.#adventure) this.#adventure.targeting.errand = undefined;
    const [me, { motion, aboard }] = [this.#me, this.#walker];
    if (this.#state === "placed") {
      if (aboard) this.client.steerAboard(aboard.carrier, aboard.motion);
      else this.client.steer(motion);
    }
    if (me) [me.motion, me.pace] = [motion, paceOf(motion)];
    if (this.#state === "placed") this.#adventure?.frame(me, nowMs);
    return seconds;
  }

  #draw(nowMs: number, seconds: number): void {
    const [scenery, me, { actors }, { motion }] = [this.#scenery, this.#me, this.#cast, this.#walker];
    const { target, errand } = this.#adventure?.targeting ?? {};
    this.#cameraHeight +=
      (groundUnder({ motion }, scenery).y - this.#cameraHeight) * Math.min(seconds / SETTLE_SECONDS, 1);
    const focus = { ...motion.position, y: this.#cameraHeight };
    const marks = {
      me,
      target,
      destination: errand ? undefined : this.#walker.destination,
      pointer: this.#input.pointer,
    };
    this.renderer.draw(
      {
        scenery,
        focus,
        actors: actors.values(),
        ...marks,
        friends: this.#adventure?.party.names,
        speech: this.#chat.speech,
      },
      nowMs,
    );
    if (nowMs - this.#panelsMs < PANELS_EVERY_MS) return;
    this.#panelsMs = nowMs;
    this.#minimap.draw(scenery, motion.position, actors.values());
    write("place", coordinates(motion.position));
    if (me) showCondition("own", me);
    showTarget(target, motion.position);
    this.#camping.update();
  }

  #hear(event: ClientEvent): void {
    switch (event.type) {
      case "queued":
        showQueue(event.place, event.length);
        break;
      case "arrived":
        this.#state = "waiting";
        this.#hasArrived = true;
        hideQueue();
        this.#scenery = this.atlas.scenery(event.zone);
        this.#walker.terrain = this.#scenery.terrain;
        this.renderer.sparks.clear();
        write("zone", title(event.zone));
        this.#chat.note(`You are in the zone ${title(event.zone)}.`);
        break;
      case "placed":
        this.#state = "placed";
        this.#requests.isOnline = true;
        this.#walker.place(event.motion);
        hideQueue();
        waitFor(undefined);
        break;
      case "placedAboard":
        this.#walker.placeAboard(event);
        break;
      case "mobility":
        this.#walker.mobility = event;
        break;
      case "entered":
        this.#cast.enter(event.id);
        break;
      case "changed":
        this.#cast.restate(event.id, event.slot);
        break;
      case "left":
        this.#cast.leave(event.id);
        break;
      case "effect":
        if (this.#adventure) this.renderer.sparks.show(event.effect, this.#cast.actors, this.client.me);
        break;
      case "chat":
        if (!this.#adventure) this.#chat.heard(event.channel, event.from, event.text);
        break;
      case "announcement":
        this.#tell([isolate(event.text)], "loud");
        break;
      case "reply":
        this.#chat.reply(event.text);
        break;
      case "role":
        this.isGameMaster = event.gameMaster;
        show("own-role", event.gameMaster);
        break;
      case "leaving":
        this.#camping.begin(event.ms);
        break;
      case "refused":
        this.#refused(event.error);
        break;
      case "reconnecting":
        this.#reconnecting(event.error);
        break;
      case "lobby":
        this.#leave({ lobby: event.lobby });
        break;
      case "disconnected":
        if (this.#hasArrived) this.#end(event.error);
        else this.#leave({ problem: event.error });
        break;
      default:
    }
  }

  /** It is no error for the player, unless the client gives up. */
  #reconnecting({ name }: ThrongError): void {
    const cause = name === "SHUTTING_DOWN" ? "The server is restarting." : "The connection broke.";
    this.#state = "waiting";
    this.#requests.isOnline = false;
    this.#camping.stop();
    noteBreakInQueue();
    waitFor(`${cause} Reconnecting…`);
    this.#chat.note(cause);
  }

  #refused(error: ThrongError): void {
    const isDealtWith = error.request === 0 ? this.#adventure?.refusedLate(error) : this.#requests.refused(error);
    if (isDealtWith) return;
    const isInterruption = error.name === "LOGOUT_INTERRUPTED";
    if (isInterruption) this.#camping.stop();
    this.#tell(isInterruption ? ["You stop camping. ", ...explain(error)] : explain(error), "bad");
  }

  #tell(text: Phrase, tone: "bad" | "loud"): void {
    toast(text, tone);
    this.#chat.note(text, tone);
  }

  #camp(): void {
    // The next blow of an attack that goes on would interrupt it.
    if (this.#adventure) this.#adventure.targeting.errand = undefined;
    this.#walker.destination = undefined;
    this.client.returnToLobby();
  }

  #stop(): void {
    this.#state = "ended";
    this.#input.stop();
    this.#camping.stop();
    hideQueue();
  }

  #leave(outcome: Outcome): void {
    this.#stop();
    this.showCharacters(outcome);
  }

  #end(error: unknown): void {
    this.#stop();
    showEnding(error);
  }

  #click(at: Pixel): void {
    const [targeting, actor] = [this.#adventure?.targeting, this.renderer.pick(at, this.#me)];
    if (targeting && actor) {
      targeting.click(actor);
      return;
    }
    if (targeting) targeting.errand = undefined;
    this.#walker.destination = this.renderer.camera.place(at, this.#cameraHeight);
  }

  #bindControls(): void {
    const input = this.#input;
    byId("do-jump").onclick = () => this.#walker.jump();
    byId("log-out").onclick = byId("leave-queue").onclick = () => this.#camp();
    byId("shrink").onclick = () => this.#chat.widen(false);
    for (const drawer of DRAWERS) byId(`do-${drawer}`).onclick = () => toggleDrawer(drawer);
    for (const key of document.querySelectorAll<HTMLElement>(
      this.#adventure ? "[data-key]" : "[data-key]:not(.sample)",
    )) {
      input.bind(key.dataset.key ?? "", () => key.click());
    }
    input.bind("Enter", () => this.#chat.focus());
    input.bind("Slash", () => this.#chat.focus("/"));
    input.bind("Equal", () => this.renderer.camera.zoom(1));
    input.bind("Minus", () => this.renderer.camera.zoom(-1));
    input.bind("Escape", () => {
      openDrawer(undefined);
      this.#chat.widen(false);
      this.#adventure?.dismiss();
    });
  }
}
