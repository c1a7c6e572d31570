// The mail window: the mailbox, and a letter to post. A draft stays until its parcel is saved.

import type { Bag, Letter, Mailbox } from "../generated/sample_pb.js";
import { byId, find, isolate, make, setText, show, write } from "../hud/dom.js";
import { KeyedList } from "../hud/keyed-list.js";
import type { Act, Action } from "../requests.js";
import { describeGoods, timeLeft } from "../words.js";
import { onSubmit } from "./fields.js";
import { Picker } from "./picker.js";

const MAILBOX_LETTERS = 20;
const LETTER_ITEMS = 4;
const LETTER_BYTES = 500;

export class Mail {
  readonly look: Action = { case: "mail", value: { kind: { case: "look", value: true } } };
  readonly #to = find("post-to", HTMLInputElement);
  readonly #text = find("post-text", HTMLTextAreaElement);
  readonly #send = find("post-send", HTMLButtonElement);
  readonly #goods = new Picker(LETTER_ITEMS, "post-items", "post-coins");
  readonly #letters = new KeyedList<Letter>(
    byId("letters"),
    ({ id }) => String(id),
    (letter) => this.#row(letter),
  );

  constructor(private readonly act: Act) {
    this.#text.oninput = () => {
      const over = new TextEncoder().encode(this.#text.value).length - LETTER_BYTES;
      this.#text.setCustomValidity(over > 0 ? `A letter holds ${LETTER_BYTES} bytes, and this is ${over} over.` : "");
    };
    onSubmit("post-form", () => {
      const post = { to: this.#to.value.trim(), text: this.#text.value, goods: this.#goods.goods };
      act({ case: "mail", value: { kind: { case: "post", value: post } } }, () => {
        this.posted(false);
        return false;
      });
      this.#lock(true);
    });
  }

  setBag(bag: Bag): void {
    this.#goods.offer(bag);
  }

  show({ letters }: Mailbox): void {
    this.#letters.show(letters, (row, { expiresUnixMs }) => setText(row.querySelector("small"), `${timeLeft(expiresUnixMs)} left`));
    write("letter-count", `${letters.length} of ${MAILBOX_LETTERS}`);
    show("no-letters", letters.length === 0);
  }

  /** Ends the wait for a post, if there is one. */
  posted(isSent: boolean): void {
    this.#lock(false);
    if (!isSent) return;
    this.#to.value = this.#text.value = "";
    this.#text.setCustomValidity("");
    this.#goods.clear();
  }

  /** While a post is under way, a second click would send its coins twice, and new text would be cleared with it. */
  #lock(isLocked: boolean): void {
    this.#send.disabled = this.#to.readOnly = this.#text.readOnly = isLocked;
  }

  #row({ id, from, text, goods }: Letter): HTMLElement {
    const enclosed = describeGoods(goods);
    const collect = make("button", "tiny", enclosed ? "Collect" : "Throw away");
    collect.onclick = ({ detail }) => {
      // The second click of a double one could meet the next letter.
      if (detail <= 1) this.act({ case: "mail", value: { kind: { case: "collect", value: id } } });
    };
    const heading = make("div", "row", make("b", "", isolate(from)), make("small", "end"), collect);
    return make("li", "", heading, make("p", "text", isolate(text)), make("p", "gold", enclosed));
  }
}
