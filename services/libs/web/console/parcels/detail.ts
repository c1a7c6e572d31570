// One parcel with its data, and the orders for one that is set aside.

import { type Done, command, quote } from "../api.js";
import { ask, field, note, textInput } from "../dialog.js";
import { find, isolate, make, typed } from "../dom.js";
import { moment } from "../format.js";
import { Latest } from "../latest.js";
import { Result } from "../result.js";
import type { Parcel } from "./parcel.js";

/** The data is in base64. */
type WholeParcel = Parcel & { data: string };

export class ParcelDetail {
  id?: Parcel["id"];
  private readonly panel = find("#parcel-detail");
  private readonly parcel = new Latest<WholeParcel>((answer) => this.show(answer));

  constructor(private readonly onChange: () => void) {
    this.close();
  }

  open(id: Parcel["id"]): void {
    this.id = id;
    this.panel.replaceChildren(make("p", { className: "empty" }, "Looking…"));
    void this.parcel.ask(`parcel show ${id}`);
  }

  close(): void {
    this.id = undefined;
    this.parcel.cancel();
    this.panel.replaceChildren(make("p", { className: "empty" }, "Choose a parcel to see its data. One that is set aside can be retried or discarded."));
  }

  private show(parcel: WholeParcel | string): void {
    if (typeof parcel === "string") {
      this.panel.replaceChildren(make("p", { className: "error", role: "alert" }, parcel));
      return;
    }
    const { id, data, ...facts } = parcel;
    const onDone = (): void => {
      this.close();
      this.onChange();
    };
    const bar = make("div", { className: "bar" }, make("h3", {}, `Parcel ${id}`));
    if (parcel.state === "set aside") {
      bar.append(
        make("button", { onclick: () => retry(parcel, onDone) }, "Retry"),
        make("button", { className: "danger", onclick: () => discard(parcel, onDone) }, "Discard"),
      );
    }
    const { element } = new Result().show({ ...facts, sent: moment(parcel.sent) });
    this.panel.replaceChildren(bar, element, note("Its data, in base64"), make("pre", {}, data));
  }
}

function retry({ id, to }: Parcel, onDone: () => void): void {
  const receiver = textInput({ placeholder: "Optional. A name, id:NUMBER or key:KEY" });
  const flag = (): string => (typed(receiver) ? ` --to ${quote(typed(receiver))}` : "");
  ask({
    title: `Retry parcel ${id}`,
    verb: "Retry",
    fields: [note("It is offered again to ", isolate(to), ", unless you name another."), field("Another receiver", receiver)],
    send: () => command<Done>(`parcel retry ${id}${flag()}`),
    onDone,
  });
}

function discard({ id, from, to }: Parcel, onDone: () => void): void {
  ask({
    title: `Discard parcel ${id}`,
    verb: "Discard",
    danger: true,
    fields: [note("It is from ", isolate(from), " to ", isolate(to), "."), make("p", { className: "warning" }, "What it carries is lost for good.")],
    send: () => command<Done>(`parcel discard ${id}`),
    onDone,
  });
}
