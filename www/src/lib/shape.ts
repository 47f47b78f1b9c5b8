export const elementCount = (shape: readonly number[]) => shape.reduce((a, b) => a * b, 1);

/** The index of the element at a row-major position. */
export function unflatten(flatIndex: number, shape: readonly number[]): number[] {
  let rest = flatIndex;
  return shape
    .toReversed()
    .map((size) => {
      const index = rest % size;
      rest = Math.floor(rest / size);
      return index;
    })
    .reverse();
}

export const flatten = (index: readonly number[], shape: readonly number[]) =>
  shape.reduce((flat, size, axis) => flat * size + (index[axis] ?? 0), 0);

/** A flat range `[begin, end)` as the fewest NumPy slices, such as `[1, 2, :, :]`. */
export function rangeAsSlices(begin: number, end: number, shape: readonly number[]): string[] {
  if (shape.length === 0) return ["[]"];
  const strides = shape.map((_, axis) => elementCount(shape.slice(axis + 1)));
  const slices: string[] = [];
  for (let at = begin; at < end; ) {
    const index = unflatten(at, shape);
    const axis = strides.findIndex((stride) => at % stride === 0 && at + stride <= end);
    const [stride = 1, size = 1, first = 0] = [strides[axis], shape[axis], index[axis]];
    const count = Math.min(size - first, Math.floor((end - at) / stride));
    const span = count === 1 ? first : count === size ? ":" : `${first}:${first + count}`;
    const parts = index.map((i, other) => (other < axis ? i : other === axis ? span : ":"));
    slices.push(`[${parts.join(", ")}]`);
    at += count * stride;
  }
  return slices;
}

export const bytesPerElement = (dtype: string) => Number(/\d+$/.exec(dtype)?.[0] ?? 8) / 8;
