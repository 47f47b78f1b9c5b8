// The passing rule of the outside test data, written apart from the CLI's.

import { expect } from "vitest";
import { elementCount } from "../../../scripts/lib/random.mjs";

export function expectClose(got, expected, { rtol, atol }, label) {
  expect({ dtype: got.dtype, shape: got.shape, length: got.data.length }, label).toEqual({
    dtype: expected.dtype,
    shape: expected.shape,
    length: elementCount(expected.shape),
  });
  const wrong = Array.from(expected.data, (want, index) => ({ index, want, got: got.data[index] }))
    .filter(({ want, got }) => !Object.is(got, want))
    .filter(
      ({ want, got }) =>
        !(Number.isFinite(want) && Math.abs(got - want) <= atol + rtol * Math.abs(want)),
    );
  expect(wrong.slice(0, 5), `${label}: ${wrong.length} elements out of tolerance`).toEqual([]);
}
