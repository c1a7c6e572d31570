// Between bytes and messages: frames, columns of trajectories, and what a client sends.

import { type MessageInitShape, create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { raise, violation } from "./error.js";
import {
  type Block,
  ClientMessageSchema,
  type Frame,
  FrameSchema,
  type Lines,
  type Trajectory,
} from "./generated/client_pb.js";
import type { Motion } from "./motion.js";

/** The most that the protocol asks a client to take. */
const MAX_FRAME_BYTES = 4 << 20;
/** The server's limit on a message, less room for what goes beside an action. */
const MAX_PAYLOAD_BYTES = 4096 - 16;

export type Outgoing = MessageInitShape<typeof ClientMessageSchema>;

/** A trajectory in the wire's units, from a message or from a row of columns. */
export type Path = Omit<Trajectory, "$typeName" | "$unknown">;

/** An entity as it enters, from a message or from a packed row. */
export interface Enter {
  id: number;
  kind: number;
  inert: boolean;
  trajectory?: Path | undefined;
  slots: { index: number; data: Uint8Array }[];
}

export function encode(message: Outgoing): Uint8Array {
  return toBinary(ClientMessageSchema, create(ClientMessageSchema, message));
}

/** Throws for what the server would end the connection for. */
export function checkSize(what: string, payload: Uint8Array | string): void {
  const { length } = typeof payload === "string" ? new TextEncoder().encode(payload) : payload;
  if (length > MAX_PAYLOAD_BYTES) throw raise("MESSAGE_TOO_LARGE", `${what} holds ${MAX_PAYLOAD_BYTES} bytes at most`);
}

export function checkToken(token: string): void {
  // On the wire it would be no token at all, and get no answer.
  if (token === "") throw raise("BAD_TOKEN", "the token is empty");
  checkSize("a token", token);
}

export function decode(frame: Uint8Array): Frame {
  if (frame.length > MAX_FRAME_BYTES) throw violation(`a frame is over ${MAX_FRAME_BYTES} bytes`);
  try {
    return fromBinary(FrameSchema, frame, { readUnknownFields: false });
  } catch (error) {
    throw violation(`a frame cannot be decoded: ${String(error)}`);
  }
}

/** The rows of all lines and arcs, starting at `tick`, with a teleport count of zero. */
export function rows(block: Block, tick: number): [id: number, path: Path][] {
  return [
    ...block.lines.flatMap((lines) => read(lines, undefined, tick)),
    ...block.arcs.flatMap((arcs) => read(arcs.lines, arcs.fall, tick)),
  ];
}

function read(lines: Lines | undefined, fall: number[] | undefined, startTick: number): [number, Path][] {
  const columns = lines && [lines.x, lines.y, lines.z, lines.vx, lines.vy, lines.vz, lines.heading, fall ?? lines.id];
  if (!lines || columns?.some((column) => column.length !== lines.id.length)) {
    throw violation("a block's columns differ in length");
  }
  let [id, x, y, z] = [0, 0, 0, 0];
  return lines.id.map((gap, row) => {
    const cell = (column: number[]): number => column[row] ?? 0;
    id = (id + gap) >>> 0;
    x = (x + cell(lines.x)) | 0;
    y = (y + cell(lines.y)) | 0;
    z = (z + cell(lines.z)) | 0;
    const [vx, vy, vz, heading] = [cell(lines.vx), cell(lines.vy), cell(lines.vz), cell(lines.heading)];
    const { pose, carrier } = lines;
    return [id, { startTick, x, y, z, vx, vy, vz, heading, headingHundredths: 0, pose, fall: fall?.[row], teleports: 0, carrier }];
  });
}

const FIELDS = ["startTick", "x", "y", "z", "vx", "vy", "vz", "heading", "headingHundredths", "pose", "fall", "teleports", "carrier"] as const;

export function samePath(a: Path, b: Path): boolean {
  return FIELDS.every((field) => a[field] === b[field]);
}

/** The motion at `startTick`, relative to the carrier if there is one. */
export function motionOf({ x, y, z, vx, vy, vz, heading, headingHundredths, pose, fall }: Path): Motion {
  return {
    position: { x: x / 100, y: y / 100, z: z / 100 },
    velocity: { x: vx / 100, y: vy / 100, z: vz / 100 },
    heading: heading + headingHundredths / 100,
    pose,
    floor: fall === undefined ? undefined : (y - fall) / 100,
  };
}
