// The TypeScript client for a Throng server. Later releases keep everything that is exported here.

export { type Aboard, toCarrier, toWorld } from "./carrier.js";
export type { Client } from "./client.js";
export { ThrongError } from "./error.js";
export type { Channel, ClientEvent, Effect, Member, Party } from "./event.js";
export { type Character, Lobby, type NewCharacter } from "./lobby.js";
export { type Motion, type Vector, after, standing } from "./motion.js";
export type { Login } from "./pipe.js";
export type { Entity, Scene } from "./scene/scene.js";
export { zoneTemplate } from "./zone-name.js";
