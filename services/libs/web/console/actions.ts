// The orders that change something, each behind a dialog.

import { type Done, type Inspection, type Replica, type Zone, command, quote } from "./api.js";
import { ask, field, note, textInput } from "./dialog.js";
import { make, typed } from "./dom.js";
import { stateOf } from "./health.js";
import { PlaceFields } from "./place.js";

export function announce(): void {
  const text = textInput({ required: true, autocapitalize: "sentences", spellcheck: true });
  ask({ title: "Announce to every player", verb: "Announce", fields: [field("Text", text)], send: () => command<Done>(`announce ${typed(text)}`) });
}

export function kick(name: string): void {
  const reason = textInput({ placeholder: "Optional. The player is told it." });
  const send = (): Promise<Done> => command(`kick ${quote(name)} ${typed(reason)}`);
  ask({ title: "Kick", subject: name, verb: "Kick", danger: true, fields: [field("Reason", reason)], send });
}

export function teleport(player: Inspection, zones: string[], players: string[]): void {
  const place = new PlaceFields(zones, player.zone, player);
  const others = make("datalist", { id: "others" }, ...players.filter((name) => name !== player.name).map((name) => new Option(name)));
  const other = textInput({ placeholder: "Name" });
  other.setAttribute("list", others.id);
  other.oninput = () => place.disable(typed(other) !== "");
  const destination = (): string => (typed(other) ? `--to ${quote(typed(other))}` : `${place.position} --zone ${quote(place.zone)}`);
  ask({
    title: "Teleport",
    subject: player.name,
    verb: "Teleport",
    fields: [...place.fields, field("Or to another player", other), others],
    send: () => command<Done>(`teleport ${quote(player.name)} ${destination()}`),
  });
}

export function moveZone(zone: Zone, replicas: Replica[]): void {
  const others = replicas.filter((replica) => replica.service === "zone" && replica.id !== zone.replica && stateOf(replica) === "ready");
  const target = make("select", {}, new Option("Let the cluster choose", ""), ...others.map(({ id, host }) => new Option(`${id} on ${host}`, id)));
  const effect = others.length > 0 ? "The zone is saved and handed over. Its players stay connected." : "No other zone replica is ready.";
  ask({
    title: `Move ${zone.name}`,
    verb: "Move",
    fields: [note(effect), field("To replica", target)],
    send: () => command<Done>(`move-zone ${quote(zone.name)} ${target.value}`),
  });
}
