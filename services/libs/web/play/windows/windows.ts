// The windows onto keyed records. The server pushes no change of a record, so the one that is open keeps asking.

import type { ThrongError } from "../../client/index.js";
import { type Bag, type Notice, type Settled, Settled_Kind } from "../generated/sample_pb.js";
import { byId, fill, write } from "../hud/dom.js";
import { openDrawer } from "../hud/drawers.js";
import { explain } from "../hud/notices.js";
import type { Act } from "../requests.js";
import { Bank } from "./bank.js";
import { Guild } from "./guild.js";
import { Mail } from "./mail.js";
import { Market } from "./market.js";
import { Refresh } from "./refresh.js";

const NAMES = ["bank", "mail", "market", "guild"] as const;
type Name = (typeof NAMES)[number];

export class Windows {
  readonly #windows: { bank: Bank; mail: Mail; market: Market; guild: Guild };
  readonly #refresh = { bank: new Refresh(), mail: new Refresh(), market: new Refresh(), guild: new Refresh() };

  constructor(private readonly act: Act) {
    this.#windows = {
      bank: new Bank(act),
      mail: new Mail(act),
      market: new Market(act, () => this.#refresh.market.now()),
      guild: new Guild(act),
    };
    for (const name of NAMES) {
      byId(`close-${name}`).onclick = () => openDrawer(undefined);
      // The game's own keys are off while a field has the focus.
      byId(name).onkeydown = ({ code, target }) => {
        if (code !== "Escape") return;
        if (target instanceof HTMLElement) target.blur();
        openDrawer(undefined);
      };
    }
  }

  frame(nowMs: number): void {
    for (const name of NAMES) {
      if (byId(name).hidden) this.#refresh[name].now();
      else if (this.#refresh[name].poll(nowMs)) this.act(this.#windows[name].look, (error) => this.#lookRefused(name, error));
    }
  }

  setBag(bag: Bag): void {
    const { bank, mail, market } = this.#windows;
    for (const window of [bank, mail, market]) window.setBag(bag);
    for (const name of ["bank", "mail", "market"]) write(`${name}-own-coins`, String(bag.coins));
  }

  notice({ kind }: Notice): void {
    switch (kind.case) {
      case "bank":
        this.#answered("bank");
        this.#windows.bank.show(kind.value);
        break;
      case "mailbox":
        this.#answered("mail");
        this.#windows.mail.show(kind.value);
        byId("do-mail").classList.remove("on");
        break;
      case "listings":
        this.#answered("market");
        this.#windows.market.show(kind.value);
        break;
      case "roster":
        this.#answered("guild");
        this.#windows.guild.show(kind.value);
        break;
      case "letterFrom":
        this.#refresh.mail.now();
        byId("do-mail").classList.add("on");
        break;
      default:
    }
  }

  parcelSettled({ kind, durable, parcel }: Settled): void {
    const isSent = kind === Settled_Kind.SENT;
    if (isSent && parcel?.kind.case === "letter") this.#windows.mail.posted(durable);
    for (const refresh of Object.values(this.#refresh)) {
      if (isSent) refresh.afterParcel(performance.now());
      else refresh.now();
    }
  }

  /** For a refusal without a number. Returns whether it was a look's. */
  refusedLate(error: ThrongError): boolean {
    this.#windows.mail.posted(false);
    const name = NAMES.find((name) => error.name === "UNAVAILABLE" && this.#refresh[name].isWaiting);
    return name !== undefined && this.#lookRefused(name, error);
  }

  /** What was asked of another zone, or on another connection, gets no answer. */
  stopWaiting(): void {
    for (const refresh of Object.values(this.#refresh)) refresh.answered();
    this.#windows.mail.posted(false);
  }

  /** It is shown in its window alone, since the next look follows by itself. */
  #lookRefused(name: Name, error: ThrongError): true {
    this.#refresh[name].answered();
    fill(`${name}-problem`, explain(error));
    return true;
  }

  #answered(name: Name): void {
    this.#refresh[name].answered();
    fill(`${name}-problem`, []);
  }
}
