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

export const bytesPerElement = (dtype: string) => Number(/\d+$/.exec(dtype)?.[0] ?? 8) / 8;

export const byteSize = ({ dtype, shape }: { dtype: string; shape: readonly number[] }) =>
  elementCount(shape) * bytesPerElement(dtype);
