// The searchable list of everyone in the cluster.

import { type Player, type Zone, command, describe } from "./api.js";
import { find, setText } from "./dom.js";
import { number } from "./format.js";
import { Poll } from "./poll.js";
import { Table } from "./table.js";

/** `who` is logged, so it is sent only when a zone's head count changes, a search begins, or the list is this old. */
const OLDEST_MS = 60_000;
const CHECK_EVERY_MS = 5000;

export class Players {
  readonly poll: Poll;
  all: Player[] = [];
  private readonly search = find("#player-search", HTMLInputElement);
  private readonly table: Table<Player>;
  private chosen?: string;
  private headCounts = "";
  private listed?: { headCounts: string; atMs: number };
  private whenEmpty = "Looking…";

  constructor(visible: () => boolean, choose: (player: Player) => void) {
    const stale = (): boolean => this.listed?.headCounts !== this.headCounts || performance.now() - this.listed.atMs > OLDEST_MS;
    this.poll = new Poll(CHECK_EVERY_MS, () => visible() && stale(), () => this.read());
    this.table = new Table<Player>(
      [
        { title: "Name", value: (player) => player.name, press: choose },
        { title: "Zone", value: (player) => player.zone },
        { title: "Role", value: (player) => (player.game_master ? "GM" : "player") },
        { title: "State", value: (player) => (player.connected ? "online" : "dropped"), tone: (player) => (player.connected ? "good" : "warn") },
      ],
      (player) => player.name === this.chosen,
    );
    find("#players").append(this.table.element);
    this.search.oninput = () => this.render();
    this.search.onfocus = () => {
      this.listed = undefined;
      this.poll.now();
    };
  }

  notice(zones: Zone[]): void {
    this.headCounts = zones.map((zone) => `${zone.name} ${zone.players}`).sort().join();
  }

  highlight(name: string | undefined): void {
    this.chosen = name;
    this.render();
  }

  private async read(): Promise<void> {
    const asked = { headCounts: this.headCounts, atMs: performance.now() };
    try {
      const { count, players } = await command<{ count: number; players: Player[] }>("who");
      this.all = players.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
      [this.listed, this.whenEmpty] = [asked, "Nobody is playing."];
      setText(find("#player-count"), count > players.length ? `${number(players.length)} of ${number(count)}` : number(count));
    } catch (error) {
      this.whenEmpty = describe(error);
    }
    this.render();
  }

  private render(): void {
    const wanted = this.search.value.trim().toLowerCase();
    const matches = this.all.filter(({ name, zone }) => [name, zone].some((text) => text.toLowerCase().includes(wanted)));
    this.table.show(matches, this.all.length > 0 ? "No player matches." : this.whenEmpty);
  }
}
