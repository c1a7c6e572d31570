// The page's actions and commands. Each gets a number, so that its refusal reaches whoever sent it.

import { type MessageInitShape, create, toBinary } from "@bufbuild/protobuf";
import { Code, ThrongError } from "../client/error.js";
import type { Client } from "../client/index.js";
import { ActionSchema } from "./generated/sample_pb.js";

/** One of the sample game's actions. */
export type Action = MessageInitShape<typeof ActionSchema>["kind"];
/** Returns whether that was all, so that the refusal is not shown as an error. */
export type OnRefused = (error: ThrongError) => boolean;
export type Act = (action: Action, onRefused?: OnRefused) => void;

/** A request that succeeds gets no answer, so only this many of the newest are remembered. */
const REMEMBERED = 1024;

export class Requests {
  /** While this is false, a request would be lost with the next failed attempt to connect, so it is refused here. */
  isOnline = false;
  #last = 0;
  readonly #listeners = new Map<number, OnRefused>();
  readonly #unsent: ThrongError[] = [];

  constructor(private readonly client: Pick<Client, "act" | "command">) {}

  readonly act: Act = (kind, onRefused) => {
    this.#send((request) => this.client.act(toBinary(ActionSchema, create(ActionSchema, { kind })), request), onRefused);
  };

  command(line: string, onRefused?: OnRefused): void {
    this.#send((request) => this.client.command(line, request), onRefused);
  }

  /** The refusals of what could not be sent. Treat them like the server's. */
  pollUnsent(): ThrongError[] {
    return this.#unsent.splice(0);
  }

  /** Tells the sender, and returns what that does. A refusal that follows a search for a name has no number, and so no sender. */
  refused(error: ThrongError): boolean {
    const onRefused = this.#listeners.get(error.request);
    this.#listeners.delete(error.request);
    return onRefused?.(error) ?? false;
  }

  #send(send: (request: number) => void, onRefused: OnRefused | undefined): void {
    const request = ++this.#last;
    this.#listeners.delete(request - REMEMBERED);
    if (onRefused) this.#listeners.set(request, onRefused);
    if (this.isOnline) {
      send(request);
      return;
    }
    const detail = "wait until you are connected";
    this.#unsent.push(new ThrongError({ code: Code.CONNECTION_LOST, name: "CONNECTION_LOST", detail, traceId: "", request }));
  }
}
