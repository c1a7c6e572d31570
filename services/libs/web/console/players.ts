// The searchable list of everyone in the cluster. It sends `who` when the roster wants it.

import { type Player, type Status, command, describe } from "./api.js";
import { find, markStale, setText } from "./dom.js";
import { number } from "./format.js";
import { type Listed, Roster, type Who } from "./roster.js";
import { searchFor } from "./search.js";
import { Table } from "./table.js";

interface PlayersListener {
  picked(player: Player): void;
  refreshed(): void;
}

const STATE_TONES = { online: "good", dropped: "warn", unknown: "bad" } as const;
const collator = new Intl.Collator("en", { numeric: true });

export class Players {
  readonly roster = new Roster();
  private readonly search = find("#player-search", HTMLInputElement);
  private readonly table: Table<Listed>;
  private chosen?: string;

  constructor(
    private readonly visible: () => boolean,
    private readonly listener: PlayersListener,
  ) {
    this.table = new Table<Listed>(
      [
        { title: "Name", value: (player) => player.name, press: (player) => listener.picked(player) },
        { title: "Zone", value: (player) => player.zone },
        { title: "Role", value: (player) => (player.game_master ? "GM" : "player") },
        { title: "State", value: stateOf, tone: (player) => STATE_TONES[stateOf(player)] },
      ],
      (player) => player.name === this.chosen,
    );
    find("#players").append(this.table.element);
    this.search.oninput = () => this.render();
  }

  notice(status: Status): void {
    this.roster.notice(status, performance.now());
    this.wake();
  }

  wake(): void {
    if (!this.visible()) return;
    if (this.roster.shouldAsk(performance.now())) void this.read();
    this.render();
  }

  doubt(reason: string): void {
    this.roster.doubt(reason);
    this.render();
  }

  highlight(name: string | undefined): void {
    this.chosen = name;
    this.render();
  }

  private async read(): Promise<void> {
    const answer = await command<Who>("who").catch(describe);
    if (typeof answer === "string") {
      this.roster.fail(answer);
    } else {
      this.roster.receive(answer);
      this.listener.refreshed();
    }
    this.render();
  }

  private render(): void {
    const { players, count, isCutShort } = this.roster;
    const whyStale = this.roster.whyStale(performance.now());
    const isWanted = searchFor(this.search.value);
    const matches = players.filter(({ name, zone }) => isWanted(name) || isWanted(zone));
    const whenNone = whyStale ? "" : count === undefined ? "Looking…" : "Nobody is playing.";
    this.table.show(matches.sort((a, b) => collator.compare(a.name, b.name)), players.length > 0 ? "No player matches." : whenNone);
    const tally = count === undefined ? "" : number(count);
    setText(find("#player-count"), isCutShort ? `${number(players.length)} of ${tally}` : tally);
    markStale("#players", whyStale);
  }
}

function stateOf({ isUnheard, connected }: Listed): keyof typeof STATE_TONES {
  if (isUnheard) return "unknown";
  return connected ? "online" : "dropped";
}
