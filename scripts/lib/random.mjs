// Repeatable test values that owe nothing to the engine's own random ops.

export const elementCount = (shape) => shape.reduce((count, size) => count * size, 1);

/** Gives a function that fills a shape with uniform float32 values, from one seeded stream. */
export function uniformSource(seed) {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  return (shape, low = -1, high = 1) =>
    new Float32Array(elementCount(shape)).map(() => low + (high - low) * next());
}
