// Random numbers that a seed repeats.

export type Below = (limit: number) => number;

/** A linear congruential generator, since `Math.random` takes no seed. */
export function seeded(seed: number): Below {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}
