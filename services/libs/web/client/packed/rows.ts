// Reads `Block.packed`: for each entity, how its new trajectory differs from what the old one predicts.

import { BitReader, MAX_ORDER, atMost } from "./bits.js";

const MAX_STEP = 256;
const FIRST_ID_ORDER = 10;

type Kind = "run" | "stop" | "stand" | "steer" | "exact";

/** The differences are in centimetres, centimetres a second and degrees. */
export interface Row {
  id: number;
  kind: Kind;
  /** A run's course, in eighths of a turn from its heading. */
  eighths: number;
  /** A run's speed is a multiple of this. */
  speedStep: number;
  turn: number;
  dvx: number;
  dvy: number;
  dvz: number;
  dx: number;
  dy: number;
  dz: number;
  /** Set if the new trajectory is an arc. */
  dfloor: number | undefined;
  /** Set if the pose changes. */
  pose: number | undefined;
}

interface Header {
  count: number;
  positionStep: number;
  headingStep: number;
  hasHeights: boolean;
  hasArcs: boolean;
  hasPoses: boolean;
  gapOrder: number;
}

/** The order of each number that a kind of row has. */
const ORDERS: Record<Kind, { turn: number; horizontal?: number; vertical?: number; position: number }> = {
  run: { turn: 1, vertical: 1, position: 0 },
  stop: { turn: 1, position: 3 },
  stand: { turn: 1, position: 0 },
  steer: { turn: 1, horizontal: 3, vertical: 1, position: 0 },
  exact: { turn: 5, horizontal: 8, vertical: 4, position: 2 },
};

export function* packedRows(bytes: Uint8Array): Generator<Row> {
  const reader = new BitReader(bytes);
  const header = readHeader(reader);
  let id = 0;
  for (let index = 0; index < header.count; index++) {
    id = reader.id(index === 0 ? FIRST_ID_ORDER : header.gapOrder, id);
    yield readRow(reader, header, id);
  }
  reader.finish();
}

function readHeader(reader: BitReader): Header {
  return {
    count: reader.number(0) + 1,
    positionStep: atMost(MAX_STEP, "the step of packed positions", reader.number(2) + 1),
    headingStep: atMost(MAX_STEP, "the step of packed headings", reader.number(2) + 1),
    hasHeights: reader.flag(),
    hasArcs: reader.flag(),
    hasPoses: reader.flag(),
    gapOrder: atMost(MAX_ORDER, "the order of packed ids", reader.number(0)),
  };
}

function readKind(reader: BitReader): Kind {
  if (!reader.flag()) return "run";
  if (reader.flag()) return reader.flag() ? "exact" : "steer";
  return reader.flag() ? "stand" : "stop";
}

function readRow(reader: BitReader, header: Header, id: number): Row {
  const kind = readKind(reader);
  const orders = ORDERS[kind];
  const speedStep = 4 * header.positionStep;
  const turnUnit = kind === "exact" ? 1 : header.headingStep;
  const velocityUnit = kind === "exact" ? 1 : speedStep;
  const positionUnit = kind === "run" || kind === "steer" ? header.positionStep : 1;

  const eighths = kind === "run" ? reader.bits(3) : 0;
  const turn = difference(reader, orders.turn, turnUnit);
  const dvx = difference(reader, orders.horizontal, velocityUnit);
  const dvz = difference(reader, orders.horizontal, velocityUnit);
  const dx = difference(reader, orders.position, positionUnit);
  const dz = difference(reader, orders.position, positionUnit);
  const dvy = header.hasHeights ? difference(reader, orders.vertical, velocityUnit) : 0;
  const dy = header.hasHeights ? difference(reader, orders.position, positionUnit) : 0;
  const dfloor = header.hasArcs && reader.flag() ? reader.signed(2) : undefined;
  const poseCode = header.hasPoses ? reader.number(0) : 0;
  const pose = poseCode === 0 ? undefined : poseCode - 1;
  return { id, kind, eighths, speedStep, turn, dvx, dvy, dvz, dx, dy, dz, dfloor, pose };
}

/** 0 if the row has no such number. */
function difference(reader: BitReader, order: number | undefined, unit: number): number {
  return order === undefined ? 0 : reader.signed(order) * unit;
}
