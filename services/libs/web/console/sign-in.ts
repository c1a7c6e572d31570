// Asks for a game master's token when the API wants one.

import { type Refused, hasToken, setToken } from "./api.js";
import { find, setText } from "./dom.js";

export class SignIn {
  private readonly form = find("#sign-in");
  private readonly input = find("#sign-in input", HTMLInputElement);
  private readonly error = find("#sign-in .error");
  /** True while there is no point in calling the API. */
  waiting = false;

  constructor(retry: () => void) {
    this.form.onsubmit = (event) => {
      event.preventDefault();
      const token = this.input.value.trim();
      // Anything else could not be sent in a header.
      const fits = /^[!-~]+$/.test(token);
      setText(this.error, fits ? "" : "That is not a token. A token is one word of letters, digits and punctuation.");
      if (!fits) return;
      setToken(token);
      this.waiting = false;
      retry();
    };
    find("#sign-out").onclick = () => {
      setToken(null);
      // Nothing that the token showed stays on the page.
      location.reload();
    };
  }

  accepted(): void {
    this.input.value = "";
    this.show(false);
  }

  refused({ status, message }: Refused): void {
    setText(this.error, hasToken() || status === 403 ? message : "");
    setToken(null);
    this.waiting = true;
    this.show(true);
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    this.input.focus();
    this.input.select();
  }

  /** For a failure that is not the token's fault. */
  failed(message: string): void {
    setText(this.error, message);
  }

  private show(shown: boolean): void {
    this.form.hidden = !shown;
    document.body.classList.toggle("signed-out", shown);
    find("#sign-out").hidden = !hasToken();
  }
}
