// Seeded choices. A case is a function of its seed alone, so the seed is enough to repeat it.

export function diceOf(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  /** From 0 up to 1: a counter, with its bits mixed. */
  function real() {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }
  /** Both ends are included. */
  const int = (low, high) => low + Math.floor(real() * (high - low + 1));
  return {
    real,
    int,
    chance: (share) => real() < share,
    pick: (choices) => choices[int(0, choices.length - 1)],
    list: (length, make) => Array.from({ length }, (_, index) => make(index)),
    shuffled: (items) =>
      items
        .map((item) => [real(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
