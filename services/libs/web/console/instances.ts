// The list of instanced zones' copies.

import { find, setText } from "./dom.js";
import { moment, number } from "./format.js";
import { Latest } from "./latest.js";
import { searchFor } from "./search.js";
import { Table } from "./table.js";

interface Instance {
  name: string;
  template: string;
  key: string;
  /** Both are null for a copy that no replica reports. */
  players: number | null;
  replica: string | null;
  created: string;
}

interface InstanceList {
  count: number;
  more: boolean;
  /** Newest first. */
  instances: Instance[];
}

export class Instances {
  private readonly search = find("#instance-search", HTMLInputElement);
  private readonly table: Table<Instance>;
  private readonly list = new Latest<InstanceList>((answer) => this.show(answer));
  private all: Instance[] = [];
  private whenEmpty = "Looking…";

  constructor(showZone: (name: string) => void) {
    this.table = new Table<Instance>([
      { title: "Copy", value: (copy) => copy.name, press: (copy) => showZone(copy.name) },
      { title: "Template", value: (copy) => copy.template },
      { title: "Key", value: (copy) => copy.key },
      { title: "Players", value: (copy) => copy.players },
      { title: "Replica", value: (copy) => copy.replica ?? "not running", tone: (copy) => (copy.replica === null ? "warn" : "") },
      { title: "Created", value: (copy) => copy.created, text: (copy) => moment(copy.created) },
    ]);
    find("#instance-list").append(this.table.element);
    find("#instances-refresh").onclick = () => this.refresh();
    this.search.oninput = () => this.render();
    this.render();
  }

  refresh(): void {
    void this.list.ask("instances");
  }

  private show(answer: InstanceList | string): void {
    const hasFailed = typeof answer === "string";
    this.all = hasFailed ? [] : answer.instances;
    this.whenEmpty = hasFailed ? answer : "No instanced zone has a copy.";
    setText(find("#instance-count"), hasFailed ? "" : tally(answer));
    this.render();
  }

  private render(): void {
    const isWanted = searchFor(this.search.value);
    const matches = this.all.filter(({ name, key, replica }) => [name, key, replica ?? ""].some(isWanted));
    this.table.show(matches, this.all.length > 0 ? "No copy matches." : this.whenEmpty);
  }
}

function tally({ count, more }: InstanceList): string {
  return more ? `the newest ${number(count)}` : number(count);
}
