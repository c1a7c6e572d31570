// Runs in a page that draws nothing: players of the sample game who accept every invitation, and otherwise wait for orders.

import { fromBinary } from "@bufbuild/protobuf";
import { type Client, Lobby, type Party, type Vector, standing } from "../client/index.js";
import { AppearanceSchema, PublicSlot } from "../play/generated/sample_pb.js";
import { Requests } from "../play/requests.js";

/** They draw nothing, so few frames will do. */
const POLL_MS = 200;

export class Bot {
  party: Party | undefined;
  placedAt: Vector | undefined;
  readonly requests: Requests;

  private constructor(readonly client: Client) {
    this.requests = new Requests(client);
    client.pace(POLL_MS);
    setInterval(() => this.#poll(), POLL_MS);
  }

  /** Its account has the name as it is written. */
  static async join(name: string): Promise<Bot> {
    const lobby = await Lobby.connect({ url: `ws://${location.host}/play`, token: `gm:${name}` });
    return new Bot(lobby.enter((await lobby.create({ name })).id));
  }

  /** The id of a player who is in view. */
  find(name: string): number | undefined {
    const { scene } = this.client;
    const nameOf = (id: number): string => fromBinary(AppearanceSchema, scene.slot(id, PublicSlot.APPEARANCE)).name;
    return [...scene.entities].find(([id, { inert }]) => !inert && nameOf(id) === name)?.[0];
  }

  /** Sends the start of a running jump and nothing more, so that others must carry it forward. */
  jumpSouth(): void {
    if (!this.placedAt) throw new Error("the bot has no place");
    this.client.steer({ ...standing(this.placedAt), velocity: { x: 0, y: 3, z: 7 }, floor: this.placedAt.y });
  }

  #poll(): void {
    for (const event of this.client.poll()) {
      if (event.type === "placed") this.placedAt = event.motion.position;
      this.requests.isOnline = this.placedAt !== undefined;
      if (event.type === "party") this.party = event.party;
      if (event.type === "invited") this.requests.act({ case: "party", value: { kind: { case: "accept", value: event.party } } });
    }
  }
}
