// The live map: which zone and player it follows, its controls, and what the pointer is over.

import { type Entity, type Inspection, type Zone, type ZoneMap, describe, readMap } from "./api.js";
import { Camera } from "./camera.js";
import { zoneChoices } from "./copies.js";
import { find, isolate, make, markStale, setText, swatch } from "./dom.js";
import { count, metres, number } from "./format.js";
import { paint } from "./paint.js";
import { Poll } from "./poll.js";
import { CHOSEN_COLOUR, CLASS_COLOURS, LINK_COLOUR, Scene, loadColour, population } from "./scene.js";

const PICK_PIXELS = 10;
const ZOOM_STEP = 1.6;

interface MapListener {
  picked(name: string): void;
  /** Null if the followed player is not in the zone. */
  inspected(player: Inspection | null): void;
  /** The map could not be read again. */
  doubted(reason: string): void;
}

export class LiveMap {
  readonly poll: Poll;
  private readonly canvas = find("#map-canvas", HTMLCanvasElement);
  private readonly choice = find("#map-zone", HTMLSelectElement);
  private readonly followButton = find("#follow", HTMLButtonElement);
  private readonly busiest = make("span");
  private readonly camera: Camera;
  private scene?: Scene;
  private running: string[] = [];
  private zone?: string;
  private player?: string;
  private needsFit = true;
  private paintDue = false;

  constructor(
    visible: () => boolean,
    private readonly listener: MapListener,
  ) {
    this.poll = new Poll(1000, visible, () => this.read(), (reason) => this.doubt(reason));
    const pick = (): void => {
      const entity = this.pointedEntity();
      if (entity?.class === "player") listener.picked(entity.name);
    };
    this.camera = new Camera(this.canvas, () => this.repaint(), pick);
    this.choice.onchange = () => this.show(this.choice.value);
    find("#zoom-in").onclick = () => this.camera.zoom(ZOOM_STEP);
    find("#zoom-out").onclick = () => this.camera.zoom(1 / ZOOM_STEP);
    find("#fit-players").onclick = () => this.fitPlayers();
    find("#fit-zone").onclick = () => this.fitZone();
    this.followButton.onclick = () => {
      this.camera.isTracking = !this.camera.isTracking;
      this.track();
    };
    const ramp = make("i", { className: "ramp" });
    ramp.style.background = `linear-gradient(90deg, ${[0, 0.5, 1].map(loadColour).join()})`;
    find("#map-legend").append(
      ...Object.entries(CLASS_COLOURS).map(([kind, colour]) => swatch(colour, kind)),
      swatch(CHOSEN_COLOUR, "chosen player and its view"),
      swatch(LINK_COLOUR, "party, tracked, zone-wide or revealed"),
      make("span", {}, "entities in a cell: 1", ramp, this.busiest),
    );
  }

  offer(zones: Zone[]): void {
    this.running = zones.map((zone) => zone.name);
    this.listChoices();
    if (this.zone !== undefined) return;
    const fullest = zones.toSorted((a, b) => b.players - a.players)[0];
    if (fullest) this.show(fullest.name);
    else this.doubt("no zone is running");
  }

  show(zone: string): void {
    if (zone === this.zone) return;
    [this.zone, this.scene, this.needsFit] = [zone, undefined, true];
    this.listChoices();
    this.choice.value = zone;
    setText(find("#map-summary"), "");
    this.repaint();
    this.poll.now();
  }

  /** The camera keeps the player in the middle. With `fit`, it also zooms to the player's view. */
  follow(player: string | undefined, fit: boolean): void {
    this.player = player;
    this.needsFit ||= fit;
    this.camera.isTracking = player !== undefined;
    this.repaint();
    this.poll.now();
  }

  /** What is on show is marked until the next reading. */
  doubt(reason: string): void {
    markStale("#map", reason);
    this.listener.doubted(reason);
  }

  /** The zone on show stays on offer while it runs nowhere, as it does during a move. */
  private listChoices(): void {
    const names = zoneChoices(this.running, this.zone);
    if (names.join("\n") !== [...this.choice.options].map((option) => option.value).join("\n")) {
      this.choice.replaceChildren(...names.map((name) => new Option(name, name, false, name === this.zone)));
    }
  }

  private async read(): Promise<void> {
    const { zone, player } = this;
    if (zone === undefined) return;
    const map = await readMap(zone, player).catch(describe);
    if (zone !== this.zone || player !== this.player) return;
    if (typeof map === "string") this.doubt(map);
    else this.take(map);
  }

  private take(map: ZoneMap): void {
    markStale("#map", "");
    const scene = (this.scene = new Scene(map));
    const entities = map.cells.reduce((sum, cell) => sum + population(cell), 0);
    const cut = entities > map.entities.length ? ` (${number(map.entities.length)} drawn)` : "";
    const summary = `${count(entities, "entity", "entities")}${cut} in ${count(map.cells.length, "cell")} of ${number(map.cell_size)} m`;
    setText(find("#map-summary"), entities > 0 ? summary : "This zone is empty.");
    setText(this.busiest, number(scene.busiest));
    if (this.needsFit) this.fitScene(scene);
    this.track();
    this.listener.inspected(map.player);
  }

  /** A chosen player who is not in this zone is still followed when it comes. */
  private fitScene(scene: Scene): void {
    const { player, cell_size } = scene.map;
    // The player may be half a cell from the middle of its view.
    if (player) this.camera.fit(scene.viewCorners(player), cell_size / 2);
    else this.fitPlayers();
    this.camera.isTracking = this.player !== undefined;
    this.needsFit = false;
  }

  private track(): void {
    const player = this.scene?.map.player;
    if (player) this.camera.track(player);
    this.repaint();
  }

  private fitPlayers(): void {
    this.camera.isTracking = false;
    const players = this.scene?.map.entities.filter((entity) => entity.class === "player") ?? [];
    if (this.scene && players.length > 0) this.camera.fit(players, 1.5 * this.scene.map.cell_size);
    else this.fitZone();
  }

  private fitZone(): void {
    this.camera.isTracking = false;
    if (this.scene) this.camera.fit(this.scene.zoneCorners(), 0);
  }

  /** The nearest within reach. A player wins over others, since only players can be chosen. */
  private pointedEntity(): Entity | undefined {
    if (!this.camera.pointer) return undefined;
    const { x, z } = this.camera.toWorld(this.camera.pointer);
    const pixels = (entity: Entity): number => Math.hypot(entity.x - x, entity.z - z) * this.camera.scale;
    const near = this.scene?.map.entities.filter((entity) => pixels(entity) < PICK_PIXELS).sort((a, b) => pixels(a) - pixels(b));
    return near?.find((entity) => entity.class === "player") ?? near?.[0];
  }

  private repaint(): void {
    if (this.paintDue) return;
    this.paintDue = true;
    requestAnimationFrame(() => {
      this.paintDue = false;
      paint(this.canvas, this.camera, this.scene);
      this.followButton.disabled = this.player === undefined;
      this.followButton.ariaPressed = String(this.camera.isTracking);
      const entity = this.pointedEntity();
      this.canvas.classList.toggle("pointing", entity?.class === "player");
      find("#map-hover").replaceChildren(...this.describePointed(entity));
    });
  }

  private describePointed(entity: Entity | undefined): (Node | string)[] {
    const { scene, camera } = this;
    if (!scene || !camera.pointer) return [];
    const place = camera.toWorld(camera.pointer);
    const lines: (Node | string)[] = [`x ${metres(place.x)}, z ${metres(place.z)}`];
    const column = scene.columnAt(place);
    if (column) {
      const loads = `${count(column.players, "player")}, ${count(column.creatures, "creature")}, ${number(column.inert)} inert`;
      lines.push(`\nCell ${column.cell[0]}, ${column.cell[2]}: ${loads}; ${number(column.moving)} moving`);
    }
    if (entity) {
      const why = scene.seen.get(entity.entity)?.why;
      const name = entity.name || `${entity.class} ${entity.entity}`;
      lines.push("\n", isolate(name));
      if (scene.map.player) lines.push(`: ${why === undefined ? "not seen" : `seen (${why})`}`);
    }
    return lines;
  }
}
