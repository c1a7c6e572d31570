// Shapes seen from above, and a disc that keeps out of them.

/** A place or a direction on the map. */
export interface Flat {
  x: number;
  z: number;
}

/** The corners of a convex polygon, in order. It may be as thin as a line. */
export type Outline = Flat[];

/** A disc may overlap an outline by this much. */
const SLACK_METRES = 0.001;
const MAX_PUSHES = 6;

export function apart(a: Flat, b: Flat): number {
  return Math.hypot(a.x - b.x, a.z - b.z);
}

/** The point of an outline that is nearest to a place: the place itself, if it is inside. */
export function nearest(outline: Outline, place: Flat): Flat {
  let [best, least, sides] = [place, Infinity, 0];
  for (const [index, a] of outline.entries()) {
    const b = outline[(index + 1) % outline.length] ?? a;
    const [dx, dz] = [b.x - a.x, b.z - a.z];
    const along = ((place.x - a.x) * dx + (place.z - a.z) * dz) / (dx * dx + dz * dz || 1);
    const share = Math.min(Math.max(along, 0), 1);
    const point = { x: a.x + dx * share, z: a.z + dz * share };
    if (apart(point, place) < least) [best, least] = [point, apart(point, place)];
    const side = dx * (place.z - a.z) - dz * (place.x - a.x);
    if (Math.abs(side) > 1e-9) sides |= side > 0 ? 1 : 2;
  }
  // The place is on the same side of every edge only if it is inside.
  return sides === 1 || sides === 2 ? place : best;
}

export function covers(outline: Outline, place: Flat): boolean {
  return apart(nearest(outline, place), place) < SLACK_METRES;
}

/** Where a disc comes to lie when the outlines push it out, or `undefined` if there is no room for it. */
export function pushOut(centre: Flat, radius: number, outlines: Outline[]): Flat | undefined {
  let place: Flat = { x: centre.x, z: centre.z };
  for (let push = 0; push <= MAX_PUSHES; push++) {
    // Only the deepest pushes, or the seam between two faces of one wall would catch the disc.
    let [contact, least]: [Flat | undefined, number] = [undefined, radius - SLACK_METRES];
    for (const outline of outlines) {
      const point = nearest(outline, place);
      if (apart(point, place) < least) [contact, least] = [point, apart(point, place)];
    }
    if (!contact) return place;
    if (least < SLACK_METRES) return undefined;
    const stretch = radius / least;
    place = { x: contact.x + (place.x - contact.x) * stretch, z: contact.z + (place.z - contact.z) * stretch };
  }
  return undefined;
}
