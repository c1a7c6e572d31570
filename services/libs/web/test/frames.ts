// Builds the frames that a server would send.

import { type MessageInitShape, create, toBinary } from "@bufbuild/protobuf";
import { type BlockSchema, FrameSchema, type ItemSchema } from "../client/generated/client_pb.js";

export type Kind = MessageInitShape<typeof ItemSchema>["kind"];

export function frame(...kinds: Kind[]): Uint8Array {
  return toBinary(FrameSchema, create(FrameSchema, { items: kinds.map((kind) => ({ kind })) }));
}

export function snapshot(ids: number[], { last = true, number = 1 } = {}): Kind {
  const enters = ids.map((id) => ({ id, trajectory: {} }));
  return { case: "snapshot", value: { zone: "harbour", last, tick: { number, shared: [{ enters }] } } };
}

export function tick(number: number, block: MessageInitShape<typeof BlockSchema> = {}): Kind {
  return { case: "tick", value: { number, shared: [block] } };
}
