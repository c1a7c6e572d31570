// The live view: it keeps the map, the player list and the inspector on the same player.

import { kick, teleport } from "./actions.js";
import type { Inspection, Zone } from "./api.js";
import { banOwner } from "./bans.js";
import { zoneChoices } from "./copies.js";
import { find } from "./dom.js";
import { Inspector } from "./inspector.js";
import { LiveMap } from "./map.js";
import { Players } from "./players.js";

export class Live {
  private readonly map: LiveMap;
  private readonly players: Players;
  private readonly inspector = new Inspector();
  private zones: string[] = [];
  private chosen?: string;

  constructor(visible: () => boolean) {
    this.map = new LiveMap(visible, { picked: (name) => this.choose(name), inspected: (player) => this.inspected(player) });
    this.players = new Players(visible, ({ name, zone }) => this.choose(name, zone));
    find("#uninspect").onclick = () => this.choose(undefined);
    // Otherwise the map would go straight back to the chosen player's zone.
    find("#map-zone").addEventListener("change", () => this.choose(undefined));
    find("#kick").onclick = () => {
      if (this.chosen !== undefined) kick(this.chosen);
    };
    find("#ban-player").onclick = () => {
      if (this.chosen !== undefined) banOwner(this.chosen, `name:${this.chosen}`);
    };
    find("#teleport").onclick = () => {
      const { player } = this.inspector;
      if (player) teleport(player, zoneChoices(this.zones, player.zone), this.players.all.map(({ name }) => name));
    };
  }

  update(zones: Zone[]): void {
    this.zones = zones.map((zone) => zone.name);
    this.players.notice(zones);
    this.map.offer(zones);
  }

  wake(): void {
    this.map.poll.now();
    this.players.poll.now();
  }

  showZone(zone: string): void {
    this.choose(undefined);
    this.map.show(zone);
  }

  /** With a zone, the map goes to the player. */
  private choose(name: string | undefined, zone?: string): void {
    this.chosen = name;
    this.inspector.open(name);
    this.players.highlight(name);
    this.map.follow(name, zone !== undefined);
    if (zone !== undefined) this.map.show(zone);
  }

  private inspected(player: Inspection | null): void {
    const zone = (player ?? this.players.all.find(({ name }) => name === this.chosen))?.zone;
    this.inspector.show(player, "This player has left the zone.");
    if (zone !== undefined) this.map.show(zone);
  }
}
