// Random choices that a seed repeats.

/** `CHAPPLIN_SEED=7 node --test …` tries other types and values. */
export const seed = Number(process.env.CHAPPLIN_SEED ?? 1);

export function randomFrom(start) {
  let state = Math.imul(start, 0x9e3779b1) >>> 0 || 1;
  const next = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const below = (limit) => Math.floor(next() * limit);
  return {
    below,
    chance: (probability) => next() < probability,
    pick: (list) => list[below(list.length)],
    some: (least, most, make) => Array.from({ length: least + below(most - least + 1) }, make),
  };
}
