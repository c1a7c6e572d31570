// The live view: it keeps the map, the player list and the inspector on the same player, in whichever zone.

import { kick, teleport } from "./actions.js";
import { type Inspection, type Status, quote } from "./api.js";
import { banOwner } from "./bans.js";
import { zoneChoices } from "./copies.js";
import { find, markStale } from "./dom.js";
import { Inspector } from "./inspector.js";
import { Latest } from "./latest.js";
import { LiveMap } from "./map.js";
import { Players } from "./players.js";

export class Live {
  private readonly map: LiveMap;
  private readonly players: Players;
  private readonly inspector = new Inspector();
  private readonly whereabouts = new Latest<Inspection>((player) => {
    if (typeof player !== "string") this.map.show(player.zone);
  });
  private zones: string[] = [];
  private chosen?: string;
  /** Whether the map's last reading had the chosen player. */
  private isOnMap = false;

  constructor(visible: () => boolean) {
    this.map = new LiveMap(visible, {
      picked: (name) => this.choose(name),
      inspected: (player) => this.inspected(player),
      doubted: (reason) => this.doubtInspector(reason),
    });
    this.players = new Players(visible, { picked: ({ name, zone }) => this.choose(name, zone), refreshed: () => this.seek() });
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
      if (player) teleport(player, zoneChoices(this.zones, player.zone), this.players.roster.players.map(({ name }) => name));
    };
  }

  update(status: Status): void {
    this.zones = status.zones.map((zone) => zone.name);
    this.players.notice(status);
    this.map.offer(status.zones);
  }

  /** Each part stays marked until it has been read again. */
  doubt(reason: string): void {
    this.players.doubt(reason);
    this.map.doubt(reason);
  }

  wake(): void {
    this.map.poll.now();
    this.players.wake();
  }

  showZone(zone: string): void {
    this.choose(undefined);
    this.map.show(zone);
  }

  /** With a zone, the map is also fitted to the player's view. */
  private choose(name: string | undefined, zone?: string): void {
    this.chosen = name;
    this.isOnMap = false;
    this.whereabouts.cancel();
    this.inspector.open(name);
    this.players.highlight(name);
    this.map.follow(name, zone !== undefined);
    if (zone !== undefined) this.map.show(zone);
  }

  private inspected(player: Inspection | null): void {
    this.inspector.show(player, "This player has left the zone.");
    markStale("#inspector", "");
    this.setOnMap(player !== null);
  }

  private doubtInspector(reason: string): void {
    markStale("#inspector", reason);
    // A copy of an instanced zone may have ended as its last player left.
    this.setOnMap(false);
  }

  private setOnMap(isOnMap: boolean): void {
    const hasGone = this.isOnMap && !isOnMap;
    this.isOnMap = isOnMap;
    if (hasGone) this.seek();
  }

  /** Takes the map to the chosen player's zone. It runs when the map loses the player, and with each new list. */
  private seek(): void {
    if (this.chosen === undefined || this.isOnMap) return;
    const { players, isCutShort } = this.players.roster;
    const listed = players.find(({ name }) => name === this.chosen);
    if (listed) this.map.show(listed.zone);
    else if (isCutShort) void this.whereabouts.ask(`inspect ${quote(this.chosen)}`);
  }
}
