// The parcels that their receivers have not taken yet.

import { quote } from "../api.js";
import { find, onSubmit, setText, typed } from "../dom.js";
import { moment, number } from "../format.js";
import { Latest } from "../latest.js";
import { Table } from "../table.js";
import { ParcelDetail } from "./detail.js";
import type { Parcel } from "./parcel.js";

/** The server counts no further. */
const MAX_COUNT = 100_000;
const STATES = ["new", "waiting", "set_aside"] as const;

/** The counts are for the whole cluster, whoever the receiver is. */
type ParcelList = Record<(typeof STATES)[number], number> & { more: boolean; parcels: Parcel[] };

export class Parcels {
  private readonly input = find("#parcels-form input", HTMLInputElement);
  private readonly list = new Latest<ParcelList>((answer) => this.show(answer));
  private readonly detail = new ParcelDetail(() => this.refresh());
  private readonly table = new Table<Parcel>(
    [
      { title: "Parcel", value: (parcel) => String(parcel.id), press: (parcel) => this.choose(parcel) },
      { title: "State", value: (parcel) => parcel.state, tone: ({ state }) => (state === "set aside" ? "bad" : state === "waiting" ? "warn" : "") },
      { title: "From", value: (parcel) => parcel.from },
      { title: "To", value: (parcel) => parcel.to },
      { title: "Sent", value: (parcel) => parcel.sent, text: (parcel) => moment(parcel.sent) },
      { title: "Returned", value: (parcel) => parcel.returned },
      { title: "Reason", value: (parcel) => parcel.reason },
    ],
    (parcel) => parcel.id === this.detail.id,
  );
  private receiver = "";
  private parcels: Parcel[] = [];

  constructor() {
    find("#parcel-list").prepend(this.table.element);
    this.table.show([], "Looking…");
    onSubmit(find("#parcels-form"), () => {
      this.setReceiver(typed(this.input));
      return this.read();
    });
  }

  /** It holds from the next refresh. Empty means everyone. */
  setReceiver(receiver: string): void {
    this.receiver = this.input.value = receiver;
    this.detail.close();
  }

  refresh(): void {
    void this.read();
  }

  private read(): Promise<void> {
    return this.list.ask(this.receiver ? `parcels ${quote(this.receiver)}` : "parcels");
  }

  private choose(parcel: Parcel): void {
    this.detail.open(parcel.id);
    this.table.show(this.parcels, "");
  }

  private show(answer: ParcelList | string): void {
    const hasFailed = typeof answer === "string";
    this.parcels = hasFailed ? [] : answer.parcels;
    this.table.show(this.parcels, hasFailed ? answer : "No parcel is waiting.");
    find("#parcels-more").hidden = hasFailed || !answer.more;
    for (const state of STATES) setText(find(`#parcels-${state}`), hasFailed ? "–" : tally(answer[state]));
    find("#parcels-set_aside").classList.toggle("bad", !hasFailed && answer.set_aside > 0);
  }
}

function tally(amount: number): string {
  return amount < MAX_COUNT ? number(amount) : `${number(amount)} or more`;
}
