// The rule by which `check` passes or fails an output.

import type { HostTensor } from "../index.js";
import { counted, formatCount, formatType, formatValue } from "./print.js";

export interface Tolerance {
  rtol: number;
  atol: number;
}

type Value = number | bigint;

/** How many tolerances apart two values are; they agree up to 1. */
function distance(got: Value, expected: Value, { rtol, atol }: Tolerance): number {
  if (got === expected || (Number.isNaN(got) && Number.isNaN(expected))) return 0;
  // Subtracted as integers, since neighbours above 2^53 are one and the same double.
  const difference =
    typeof got === "bigint" && typeof expected === "bigint"
      ? Number(got - expected)
      : Number(got) - Number(expected);
  if (!Number.isFinite(difference)) return Number.POSITIVE_INFINITY;
  return Math.abs(difference) / (atol + rtol * Math.abs(Number(expected)));
}

function unflatten(flatIndex: number, shape: readonly number[]): number[] {
  const index = [];
  let rest = flatIndex;
  for (const size of [...shape].reverse()) {
    index.unshift(rest % size);
    rest = Math.floor(rest / size);
  }
  return index;
}

/** How `got` departs from `expected`, or undefined when it passes. */
export function findMismatch(
  got: HostTensor,
  expected: HostTensor,
  tolerance: Tolerance,
): string | undefined {
  if (formatType(got) !== formatType(expected)) {
    return `expected ${formatType(expected)}, got ${formatType(got)}`;
  }
  const at = (tensor: HostTensor, i: number) => tensor.data[i] as Value;
  let differing = 0;
  let worst = { flatIndex: 0, apart: 1 };
  for (let i = 0; i < expected.data.length; i++) {
    const apart = distance(at(got, i), at(expected, i), tolerance);
    if (apart > 1) differing++;
    if (apart > worst.apart) worst = { flatIndex: i, apart };
  }
  if (differing === 0) return undefined;
  const digits = got.dtype === "float64" ? 17 : 9;
  const show = (tensor: HostTensor) => formatValue(at(tensor, worst.flatIndex), digits);
  return (
    `${formatCount(differing)} of ${counted(expected.data.length, "element")} out of tolerance; ` +
    `the worst is at [${unflatten(worst.flatIndex, got.shape).join(", ")}]: ` +
    `expected ${show(expected)}, got ${show(got)}`
  );
}
