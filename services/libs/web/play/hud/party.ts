// The party's roster, and an invitation to one.

import type { Member, Party } from "../../client/index.js";
import type { Act } from "../requests.js";
import { title } from "../world.js";
import { button, byId, isolate, make, setText, show, write } from "./dom.js";
import { KeyedList } from "./keyed-list.js";

/** The server's limit. */
const INVITATION_MS = 60_000;

export class PartyPanel {
  names: ReadonlySet<string> = new Set();
  #invitation: bigint | undefined;
  #expiry: ReturnType<typeof setTimeout> | undefined;
  readonly #members = new KeyedList<Member>(
    byId("members"),
    ({ character, name }) => `${character} ${name}`,
    (member) => this.#row(member),
  );

  constructor(
    private readonly act: Act,
    private readonly me: bigint,
  ) {
    byId("accept").onclick = () => this.accept();
    byId("decline").onclick = () => this.dismiss();
    byId("leave").onclick = () => this.leave();
  }

  /** Without an invitation, the server says that there is none. */
  accept(): void {
    this.act({ case: "party", value: { kind: { case: "accept", value: this.#invitation ?? 0n } } });
    this.dismiss();
  }

  leave(): void {
    this.act({ case: "party", value: { kind: { case: "leave", value: true } } });
  }

  invited(party: bigint, from: string): void {
    this.dismiss();
    this.#invitation = party;
    this.#expiry = setTimeout(() => this.dismiss(), INVITATION_MS);
    write("inviter", from);
    show("invitation", true);
  }

  dismiss(): void {
    clearTimeout(this.#expiry);
    this.#invitation = undefined;
    show("invitation", false);
  }

  update(party: Party | undefined): void {
    this.names = new Set(party?.members.map(({ name }) => name));
    show("party", party !== undefined);
    write("party-count", String(this.names.size));
    this.#members.show(party?.members ?? [], (row, member) => this.#updateRow(row, member, party?.leader));
  }

  #row({ character, name }: Member): HTMLElement {
    const order = (kind: "promote" | "kick", sign: string, label: string): HTMLElement =>
      Object.assign(
        button("tiny", () => this.act({ case: "party", value: { kind: { case: kind, value: character } } }), sign),
        { title: label, ariaLabel: label },
      );
    const orders = [order("promote", "★", `Make ${name} the leader`), order("kick", "×", `Remove ${name}`)];
    const heading = Object.assign(make("b", "", isolate(name)), { title: name });
    return make("li", "", heading, make("small", ""), make("div", "row", ...orders), make("div", "bar thin", make("i", "")));
  }

  #updateRow(row: HTMLElement, { character, zone, healthPercent }: Member, leader: bigint | undefined): void {
    row.querySelector("b")?.classList.toggle("leader", character === leader);
    setText(row.querySelector("small"), zone ? title(zone) : "Away");
    row.querySelector("i")?.style.setProperty("width", `${healthPercent}%`);
    for (const order of row.querySelectorAll("button")) order.hidden = leader !== this.me || character === this.me;
  }
}
