// The guild window: the roster, or the way into a guild.

import type { GuildMember, GuildRoster } from "../generated/sample_pb.js";
import { byId, find, isolate, make, show, write } from "../hud/dom.js";
import { KeyedList } from "../hud/keyed-list.js";
import type { Act, Action } from "../requests.js";
import { title } from "../world.js";
import { onSubmit } from "./fields.js";

export class Guild {
  readonly look: Action = { case: "guild", value: { kind: { case: "look", value: true } } };
  readonly #name = find("join-name", HTMLInputElement);
  readonly #members = new KeyedList<GuildMember>(
    byId("guild-members"),
    ({ name, zone }) => `${name}\n${zone}`,
    ({ name, zone }) => make("li", zone ? "row" : "row offline", make("b", "", isolate(name)), make("small", "end", zone ? title(zone) : "Offline")),
  );

  constructor(act: Act) {
    onSubmit("join-form", () => act({ case: "guild", value: { kind: { case: "join", value: this.#name.value.trim() } } }));
    byId("leave-guild").onclick = () => act({ case: "guild", value: { kind: { case: "leave", value: true } } });
  }

  show({ guild, members }: GuildRoster): void {
    if (guild) this.#name.value = "";
    show("join-form", guild === "");
    show("guild-roster", guild !== "");
    write("guild-name", guild);
    this.#members.show(members);
  }
}
