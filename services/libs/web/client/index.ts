// The TypeScript client for a Throng server. A `Client` is a `Session` on a WebSocket. A session has
// no I/O and no clock, so it also runs on any other transport, and in tests.

export type { Client } from "./client.js";
export { Code, ThrongError } from "./error.js";
export type { Channel, ClientEvent, Effect, Member, Party } from "./event.js";
export { type Character, Lobby, type NewCharacter } from "./lobby.js";
export { type Motion, type Vector, after, standing } from "./motion.js";
export type { Login } from "./pipe.js";
export type { Entity, Scene } from "./scene/scene.js";
export { Session } from "./session.js";
