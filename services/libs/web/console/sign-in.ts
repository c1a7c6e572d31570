// Asks for a game master's token when the API wants one.

import { Refused, describe, hasToken, setToken } from "./api.js";
import { find, setText, typed } from "./dom.js";
import { sentence } from "./format.js";

const ADVICE: Partial<Record<string, string>> = {
  TOKEN_EXPIRED: "This token has expired. Sign in with a new one.",
  NOT_ALLOWED: "This token is a player's. The console needs a game master's.",
};

/** Without the refusal's name and code, which mean nothing to someone who is signing in. */
export function explainRefusal({ status, reason, codeName = "" }: Refused, sentToken: boolean): string {
  if (sentToken) return ADVICE[codeName] ?? sentence(reason);
  return status === 401 ? "" : sentence(reason);
}

export class SignIn {
  private readonly form = find("#sign-in");
  private readonly input = find("#sign-in input", HTMLInputElement);
  private readonly error = find("#sign-in .error");
  /** True while there is no point in calling the API. */
  waiting = false;

  constructor(retry: () => void) {
    this.form.onsubmit = (event) => {
      event.preventDefault();
      // It is often copied with the rest of its header.
      const token = typed(this.input).replace(/^bearer\s+/i, "");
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

  refused(refusal: Refused): void {
    setText(this.error, explainRefusal(refusal, hasToken()));
    setToken(null);
    this.waiting = true;
    this.show(true);
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    this.input.focus();
    this.input.select();
  }

  /** For a failure that is not the token's fault. */
  failed(error: unknown): void {
    setText(this.error, sentence(error instanceof Refused ? error.reason : describe(error)));
  }

  private show(shown: boolean): void {
    this.form.hidden = !shown;
    document.body.classList.toggle("signed-out", shown);
    find("#sign-out").hidden = !hasToken();
  }
}
