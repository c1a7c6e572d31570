// A connection before it enters the world: the hello, and the account's characters.

import { Client } from "./client.js";
import { ThrongError, raise, violation } from "./error.js";
import type { Item, Welcome } from "./generated/client_pb.js";
import { type Login, Pipe, hello } from "./pipe.js";
import { Session } from "./session.js";
import { type Outgoing, decode, encode } from "./wire.js";

const ANSWER_WITHIN_MS = 30_000;

export interface Character {
  readonly id: bigint;
  readonly name: string;
  readonly zone: string;
}

export interface NewCharacter {
  name: string;
  /** One of the world's starting zones, instead of the first. */
  zone?: string;
  /** The game's own creation choices. */
  options?: Uint8Array;
}

/** Its promises reject with a `ThrongError`. Await each before the next call. */
export class Lobby {
  #characters: readonly Character[];
  #state: "ready" | "waiting for an answer" | "closed" = "ready";

  private constructor(
    private readonly login: Login,
    private readonly pipe: Pipe,
    private readonly welcome: Welcome,
  ) {
    this.#characters = welcome.characters;
  }

  static async connect(login: Login): Promise<Lobby> {
    if (!/^wss?:\/\//.test(login.url))
      throw raise("CONNECTION_LOST", `${login.url}: the URL must start with ws:// or wss://`);
    const pipe = new Pipe(login.url, 0);
    try {
      const welcome = await ask(pipe, { hello: hello(login) }, (kind) =>
        kind.case === "welcome" ? kind.value : undefined,
      );
      return new Lobby({ ...login }, pipe, welcome);
    } catch (error) {
      pipe.close();
      throw error;
    }
  }

  get characters(): readonly Character[] {
    return this.#characters;
  }

  get gameMaster(): boolean {
    return this.welcome.gameMaster;
  }

  /** The server's optional features. */
  get capabilities(): readonly string[] {
    return this.welcome.capabilities;
  }

  async create(character: NewCharacter): Promise<Character> {
    const before = new Set(this.#characters.map(({ id }) => id));
    await this.#edit({ create: character });
    const created = this.#characters.findLast(({ id }) => !before.has(id));
    if (!created) throw violation("the new character is not listed");
    return created;
  }

  async delete(character: bigint): Promise<void> {
    await this.#edit({ delete: { character } });
  }

  /**
   * The client's events say how it went: `arrived`, or `disconnected`. A broken connection is tried
   * again for `resumeWithinMs`, and never if that is 0.
   */
  enter(character: bigint, { resumeWithinMs = 30_000 } = {}): Client {
    this.#requireReady();
    this.#state = "closed";
    this.pipe.send(encode({ enter: { character } }));
    return new Client(
      new Session(this.welcome.tickMs, this.welcome.gravity),
      this.pipe,
      this.login,
      character,
      resumeWithinMs,
    );
  }

  /** Leaves without entering the world. After `enter` it does nothing. */
  close(): void {
    if (this.#state !== "closed") this.pipe.fail("the lobby was closed");
    this.#state = "closed";
  }

  async #edit(message: Outgoing): Promise<void> {
    this.#requireReady();
    this.#state = "waiting for an answer";
    try {
      this.#characters = await ask(this.pipe, message, (kind) =>
        kind.case === "characters" ? kind.value.characters : undefined,
      );
    } finally {
      this.#state = this.pipe.closed ? "closed" : "ready";
    }
  }

  #requireReady(): void {
    if (this.#state === "closed") throw raise("CONNECTION_LOST", "the lobby is closed");
    if (this.#state !== "ready") throw new Error(`the lobby is ${this.#state}`);
  }
}

/** Sends a message, and waits for a refusal or for the first item that `pick` takes. */
async function ask<T>(pipe: Pipe, message: Outgoing, pick: (kind: Item["kind"]) => T | undefined): Promise<T> {
  const timer = setTimeout(() => pipe.fail("the server does not answer"), ANSWER_WITHIN_MS);
  pipe.send(encode(message));
  try {
    for (;;) {
      const received = pipe.take();
      if (received instanceof ThrongError) throw received;
      if (!received) await new Promise<void>((resolve) => (pipe.onReceived = resolve));
      for (const { kind } of received ? decode(received.frame).items : []) {
        if (kind.case === "refusal" || kind.case === "goodbye") throw new ThrongError(kind.value);
        const answer = pick(kind);
        if (answer !== undefined) return answer;
      }
    }
  } finally {
    clearTimeout(timer);
  }
}
