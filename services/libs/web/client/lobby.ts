// A connection while it has no character in the world: the hello, and the account's characters.

import { Client } from "./client.js";
import { ThrongError, raise, violation } from "./error.js";
import type { Item, Welcome } from "./generated/client_pb.js";
import { type Login, Pipe, hello } from "./pipe.js";
import { Session } from "./session.js";
import { type Outgoing, checkToken, decode, encode } from "./wire.js";

const ANSWER_WITHIN_MS = 30_000;
/** Tells the lobby's own refusals from late ones, for what was sent in the world. */
const OWN_REQUEST = 0xffff_ffff;

/** What the server has said of itself and of the account. */
type Greeting = Pick<Welcome, "tickMs" | "gravity" | "gameMaster"> & {
  capabilities: readonly string[];
  characters: readonly Character[];
};

export interface Character {
  readonly id: bigint;
  readonly name: string;
  readonly zone: string;
  /** What the game shows of it, in the game's own encoding. Empty if the game or the server gives none. */
  readonly summary: Uint8Array;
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
  #greeting: Greeting = { tickMs: 0, gravity: 0, gameMaster: false, capabilities: [], characters: [] };
  #state: "ready" | "waiting for an answer" | "closed" = "ready";
  /** What is left of the last frame that was taken. */
  #unread: Item[] = [];

  private constructor(
    private readonly login: Login,
    private readonly pipe: Pipe,
  ) {}

  static async connect(login: Login): Promise<Lobby> {
    if (!/^wss?:\/\//.test(login.url))
      throw raise("CONNECTION_LOST", `${login.url}: the URL must start with ws:// or wss://`);
    const lobby = new Lobby({ ...login }, new Pipe(login.url, 0));
    try {
      await lobby.#ask({ hello: hello(login) }, "welcome");
      return lobby;
    } catch (error) {
      lobby.pipe.close();
      throw error;
    }
  }

  get characters(): readonly Character[] {
    return this.#greeting.characters;
  }

  /** As of the last answer. */
  get gameMaster(): boolean {
    return this.#greeting.gameMaster;
  }

  /** The server's optional features. */
  get capabilities(): readonly string[] {
    return this.#greeting.capabilities;
  }

  /** True after `enter` or `close`, and once the connection has ended, as an idle one does. */
  get closed(): boolean {
    return this.#state === "closed" || this.pipe.closed;
  }

  async create(character: NewCharacter): Promise<Character> {
    const before = new Set(this.characters.map(({ id }) => id));
    await this.#ask({ create: character }, "characters");
    const added = this.characters.filter(({ id }) => !before.has(id));
    // Another connection of the account may have made one meanwhile.
    const created = added.find(({ name }) => name === character.name.trim()) ?? added.at(-1);
    if (!created) throw violation("the new character is not listed");
    return created;
  }

  async delete(character: bigint): Promise<void> {
    await this.#ask({ delete: { character } }, "characters");
  }

  /**
   * Replaces the token with a fresh one for the same account, and updates `gameMaster`. A refused token
   * changes nothing. If the server lacks the capability "renewal", it is only kept for reconnecting.
   */
  async renewToken(token: string): Promise<void> {
    this.#requireReady();
    checkToken(token);
    if (this.capabilities.includes("renewal")) await this.#ask({ token }, "role");
    this.login.token = token;
  }

  /**
   * The client's events say how it went: `arrived`, `queued` or `disconnected`. A broken connection is
   * tried again for `resumeWithinMs`, and never if that is 0.
   */
  enter(character: bigint, { resumeWithinMs = 30_000 } = {}): Client {
    this.#requireReady();
    this.#state = "closed";
    this.pipe.send(encode({ enter: { character } }));
    const session = new Session(this.#greeting.tickMs, this.#greeting.gravity);
    session.capabilities = this.capabilities;
    session.gameMaster = this.gameMaster;
    return new Client(session, this.pipe, this.login, character, resumeWithinMs, (pipe, { characters, unread }) => {
      const lobby = new Lobby({ ...this.login }, pipe);
      const { tickMs, gravity, gameMaster, capabilities } = session;
      lobby.#greeting = { tickMs, gravity, gameMaster, capabilities, characters };
      lobby.#unread = unread;
      return lobby;
    });
  }

  /** Leaves without entering the world. After `enter` it does nothing. */
  close(): void {
    if (this.#state !== "closed") this.pipe.fail("the lobby was closed");
    this.#state = "closed";
  }

  /** Sends a message, and waits for its refusal or for an item of the kind that answers it. */
  async #ask(message: Outgoing, answer: Item["kind"]["case"]): Promise<void> {
    this.#requireReady();
    this.#state = "waiting for an answer";
    const timer = setTimeout(() => this.pipe.fail("the server does not answer"), ANSWER_WITHIN_MS);
    const request = this.capabilities.includes("requests") ? OWN_REQUEST : 0;
    try {
      // Nothing that has come by now can be the answer.
      while (this.#read());
      this.pipe.send(encode({ ...message, request }));
      for (;;) {
        const kind = this.#read();
        if (!kind) await new Promise<void>((resolve) => (this.pipe.onReceived = resolve));
        else if (kind.case === answer) return;
        else if (kind.case === "refusal" && kind.value.request === request) throw new ThrongError({ ...kind.value, request: 0 });
      }
    } finally {
      clearTimeout(timer);
      this.#state = this.pipe.closed ? "closed" : "ready";
    }
  }

  /** Applies the next item that has come, and returns it. Throws at the end of the connection. */
  #read(): Item["kind"] | undefined {
    while (this.#unread.length === 0) {
      const received = this.pipe.take();
      if (!received) return undefined;
      if (received instanceof ThrongError) throw received;
      this.#unread = decode(received.frame).items;
    }
    const kind = this.#unread.shift()?.kind;
    if (kind?.case === "goodbye") {
      this.pipe.close();
      throw new ThrongError({ ...kind.value, request: 0 });
    }
    if (kind?.case === "welcome") this.#greeting = kind.value;
    if (kind?.case === "characters") this.#greeting.characters = kind.value.characters;
    if (kind?.case === "role") this.#greeting.gameMaster = kind.value.gameMaster;
    return kind;
  }

  #requireReady(): void {
    if (this.#state === "closed") throw raise("CONNECTION_LOST", "the lobby is closed");
    if (this.#state !== "ready") throw new Error(`the lobby is ${this.#state}`);
  }
}
