// The keyed records, a page at a time in the order of their keys.

import { quote } from "./api.js";
import { find, onSubmit, setText, typed } from "./dom.js";
import { moment } from "./format.js";
import { Latest } from "./latest.js";
import { Table, idColumn } from "./table.js";

interface KeyedRecord {
  key: string;
  bytes: number;
  schema: number;
  version: number;
  next_timer: string | null;
  shard: string | number;
}

interface KeyPage {
  more: boolean;
  keyed_records: KeyedRecord[];
}

/** Each gets a record as commands name it: key:KEY. */
interface Links {
  showSupport(record: string): void;
  showParcels(receiver: string): void;
}

export class Records {
  private readonly previous = find("#keys-previous", HTMLButtonElement);
  private readonly next = find("#keys-next", HTMLButtonElement);
  private readonly table: Table<KeyedRecord>;
  private readonly page = new Latest<KeyPage>((answer) => this.show(answer));
  private prefix = "";
  /** The last key of each page before this one. */
  private ends: string[] = [];

  constructor(links: Links) {
    this.table = new Table<KeyedRecord>([
      { title: "Key", value: (record) => record.key, press: ({ key }) => links.showSupport(`key:${key}`) },
      { title: "Bytes", value: (record) => record.bytes },
      idColumn("Schema", (record) => record.schema),
      idColumn("Version", (record) => record.version),
      { title: "Next timer", value: (record) => moment(record.next_timer ?? "") },
      idColumn("Shard", (record) => record.shard),
      { title: "Action", value: () => "Parcels", press: ({ key }) => links.showParcels(`key:${key}`) },
    ]);
    find("#key-list").append(this.table.element);
    this.table.show([], "Looking…");
    onSubmit(find("#keys-form"), () => {
      this.prefix = typed(find("#keys-form input", HTMLInputElement));
      return this.turnTo([]);
    });
    this.previous.onclick = () => this.turnTo(this.ends.slice(0, -1));
  }

  refresh(): void {
    void this.turnTo(this.ends);
  }

  private turnTo(ends: string[]): Promise<void> {
    this.ends = ends;
    // Until the page has come, it is not known where the next begins.
    this.next.disabled = true;
    const words = ["keys"];
    const after = ends.at(-1);
    if (this.prefix) words.push(quote(this.prefix));
    if (after !== undefined) words.push("--after", quote(after));
    return this.page.ask(words.join(" "));
  }

  private show(answer: KeyPage | string): void {
    setText(find("#keys-page"), `Page ${this.ends.length + 1}`);
    this.previous.disabled = this.ends.length === 0;
    if (typeof answer === "string") {
      this.table.show([], answer);
      return;
    }
    this.table.show(answer.keyed_records, this.prefix ? "No key begins with that." : "There are no keyed records.");
    const last = answer.keyed_records.at(-1);
    if (!answer.more || !last) return;
    this.next.disabled = false;
    this.next.onclick = () => this.turnTo([...this.ends, last.key]);
  }
}
