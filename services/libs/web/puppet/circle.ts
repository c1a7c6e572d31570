// The puppet's walk.

import type { Motion, Vector } from "../client/index.js";

const RADIUS = 3;
const SPEED = 3;

/** The motion `seconds` after setting off from `start` towards +Z. */
export function aroundCircle(start: Vector, seconds: number): Motion {
  const angle = (SPEED * seconds) / RADIUS;
  const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
  return {
    position: { x: start.x + RADIUS * (1 - cos), y: start.y, z: start.z + RADIUS * sin },
    velocity: { x: SPEED * sin, y: 0, z: SPEED * cos },
    heading: (Math.atan2(sin, cos) * 180) / Math.PI,
    pose: 0,
    floor: undefined,
  };
}
