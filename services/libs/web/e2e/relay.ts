// A port that stays the same while what is behind it breaks or moves.

import { once } from "node:events";
import { type AddressInfo, type Socket, connect, createServer } from "node:net";

export class Relay {
  /** Connections that came while it led nowhere. */
  turnedAway = 0;
  #port: number | undefined;
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer((near) => this.#accept(near));

  static async open(origin: string): Promise<Relay> {
    const relay = new Relay();
    relay.leadTo(origin);
    await once(relay.#server.listen(0, "127.0.0.1").unref(), "listening");
    return relay;
  }

  get origin(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  leadTo(origin: string): void {
    this.#port = Number(new URL(origin).port);
  }

  /** Breaks every connection, and turns new ones away until `leadTo`. */
  cut(): void {
    this.#port = undefined;
    for (const socket of this.#sockets) socket.destroy();
  }

  #accept(near: Socket): void {
    if (this.#port === undefined) {
      this.turnedAway += 1;
      near.destroy();
      return;
    }
    const far = connect(this.#port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      this.#sockets.add(from);
      from
        .setNoDelay()
        .on("error", () => to.destroy())
        .pipe(to);
    }
  }
}
