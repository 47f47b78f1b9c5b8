// Written by scripts/generate.mjs from the Rust source. Do not edit.

import { addOp, type OpOptions } from "../build.js";
import type { Tensor } from "../tensor.js";
import type { DType } from "./types.js";

/** Normalises each group of channels of each sample to mean 0 and variance 1. */
export function groupNorm(
  t: Tensor,
  weight: Tensor,
  bias: Tensor,
  options: OpOptions & {
    /** The number of groups of neighbouring channels. It must divide the channels. */
    numGroups: number;
    /** Added to the variance. Default: 0.00001. */
    eps?: number;
  },
): Tensor {
  const signature = { op: "group_norm", callee: groupNorm, options: { numGroups: "num_groups", eps: "eps" } };
  return addOp(signature, { t, weight, bias }, options)[0];
}

/** Normalises each sample over all its axes, and scales along axis 1. */
export function layerNorm(
  t: Tensor,
  weight: Tensor,
  bias: Tensor,
  options: OpOptions & {
    /** Added to the variance. Default: 0.00001. */
    eps?: number;
  } = {},
): Tensor {
  const signature = { op: "layer_norm", callee: layerNorm, options: { eps: "eps" } };
  return addOp(signature, { t, weight, bias }, options)[0];
}

/** Damps each element by the squares of its neighbours across channels. */
export function lrn(
  t: Tensor,
  options: OpOptions & {
    /** The channels in a window. An even window reaches one channel further up. */
    size: number;
    /** Scales the window's mean square. Default: 0.0001. */
    alpha?: number;
    /** The exponent. Default: 0.75. */
    beta?: number;
    /** Added before the exponent is applied. Default: 1. */
    bias?: number;
  },
): Tensor {
  const signature = { op: "lrn", callee: lrn, options: { size: "size", alpha: "alpha", beta: "beta", bias: "bias" } };
  return addOp(signature, { t }, options)[0];
}

/** Converts variances to inverse standard deviations. */
export function varianceToInvStdDev(
  t: Tensor,
  options: OpOptions & {
    /** Rounded to t's type, and held on tile 0. It may be a tensor. Default: 0.00001. */
    eps?: number | Tensor;
    /** The result's type: t's, or a narrower float. Default: float16. */
    dtype?: DType;
  } = {},
): Tensor {
  const signature = { op: "variance_to_inv_std_dev", callee: varianceToInvStdDev, options: { eps: "eps", dtype: "dtype" } };
  return addOp(signature, { t }, options)[0];
}

/** Converts inverse standard deviations to variances. */
export function invStdDevToVariance(
  t: Tensor,
  options: OpOptions & {
    /** Rounded to t's type, and held on tile 0. It may be a tensor. Default: 0.00001. */
    eps?: number | Tensor;
    /** The result's type: t's, or a wider float. Default: float32. */
    dtype?: DType;
  } = {},
): Tensor {
  const signature = { op: "inv_std_dev_to_variance", callee: invStdDevToVariance, options: { eps: "eps", dtype: "dtype" } };
  return addOp(signature, { t }, options)[0];
}

/** Computes aX + bY. */
export function scaledAdd(
  X: Tensor,
  Y: Tensor,
  options: OpOptions & {
    /** X's scale. For an integer X, scales are truncated and Y is cast to X's type. It may be a tensor. Default: 1. */
    a?: number | Tensor;
    /** Y's scale. It may be a tensor. Default: 1. */
    b?: number | Tensor;
  } = {},
): Tensor {
  const signature = { op: "scaled_add", callee: scaledAdd, options: { a: "a", b: "b" } };
  return addOp(signature, { X, Y }, options)[0];
}

/** Overwrites X with aX + bY, on X's tiles. */
export function scaledAdd_(
  X: Tensor,
  Y: Tensor,
  options: OpOptions & {
    /** X's scale. For an integer X, scales are truncated and Y is cast to X's type. It may be a tensor. Default: 1. */
    a?: number | Tensor;
    /** Y's scale. It may be a tensor. Default: 1. */
    b?: number | Tensor;
  } = {},
): Tensor {
  const signature = { op: "scaled_add_", callee: scaledAdd_, options: { a: "a", b: "b" } };
  return addOp(signature, { X, Y }, options)[0];
}

/** Adds two tensors, element by element. */
export function add(
  lhs: Tensor,
  rhs: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "add", callee: add, options: {} };
  return addOp(signature, { lhs, rhs }, options)[0];
}

/** Subtracts one tensor from another, element by element. */
export function sub(
  lhs: Tensor,
  rhs: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "sub", callee: sub, options: {} };
  return addOp(signature, { lhs, rhs }, options)[0];
}

/** Multiplies two tensors, element by element. */
export function mul(
  lhs: Tensor,
  rhs: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "mul", callee: mul, options: {} };
  return addOp(signature, { lhs, rhs }, options)[0];
}

/** Divides one tensor by another, element by element. */
export function div(
  lhs: Tensor,
  rhs: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "div", callee: div, options: {} };
  return addOp(signature, { lhs, rhs }, options)[0];
}

/** Converts a tensor to another type. */
export function cast(
  t: Tensor,
  options: OpOptions & {
    /** The result's type. */
    dataType: DType;
  },
): Tensor {
  const signature = { op: "cast", callee: cast, options: { dataType: "data_type" } };
  return addOp(signature, { t }, options)[0];
}

/** Multiplies matrices, as in a linear layer, split over the tiles by a planner. */
export function matmul(
  lhs: Tensor,
  rhs: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "matmul", callee: matmul, options: {} };
  return addOp(signature, { lhs, rhs }, options)[0];
}

/** Adds up elements along some axes. */
export function sum(
  t: Tensor,
  options: OpOptions & {
    /** The axes to reduce; all of them if left out. */
    axis?: number | readonly number[];
    /** Keeps each reduced axis, with one element. Default: false. */
    keepdims?: boolean;
  } = {},
): Tensor {
  const signature = { op: "sum", callee: sum, options: { axis: "axis", keepdims: "keepdims" } };
  return addOp(signature, { t }, options)[0];
}

/** Averages elements along some axes. */
export function mean(
  t: Tensor,
  options: OpOptions & {
    /** The axes to reduce; all of them if left out. */
    axis?: number | readonly number[];
    /** Keeps each reduced axis, with one element. Default: false. */
    keepdims?: boolean;
  } = {},
): Tensor {
  const signature = { op: "mean", callee: mean, options: { axis: "axis", keepdims: "keepdims" } };
  return addOp(signature, { t }, options)[0];
}

/** Gives the same elements another shape. */
export function reshape(
  t: Tensor,
  options: OpOptions & {
    /** The new shape. One size may be -1, to be inferred. */
    shape: number | readonly number[];
  },
): Tensor {
  const signature = { op: "reshape", callee: reshape, options: { shape: "shape" } };
  return addOp(signature, { t }, options)[0];
}

/** Reorders the axes of a tensor. */
export function transpose(
  t: Tensor,
  options: OpOptions & {
    /** For each axis of the result, the axis of t; reversed if left out. */
    permutation?: number | readonly number[];
  } = {},
): Tensor {
  const signature = { op: "transpose", callee: transpose, options: { permutation: "permutation" } };
  return addOp(signature, { t }, options)[0];
}

/** Takes a range of elements along some axes. */
export function slice(
  t: Tensor,
  options: OpOptions & {
    /** The first index on each axis. Negative ones count from the end. */
    start?: number | readonly (number | null)[];
    /** The index to stop before on each axis. */
    stop?: number | readonly (number | null)[];
    /** The distance between elements; 1 if left out. Negative ones reverse. */
    step?: number | readonly (number | null)[];
    /** The axes that the other lists refer to; the leading ones if left out. */
    axis?: number | readonly number[];
  } = {},
): Tensor {
  const signature = { op: "slice", callee: slice, options: { start: "start", stop: "stop", step: "step", axis: "axis" } };
  return addOp(signature, { t }, options)[0];
}

/** Draws samples that are evenly distributed between two bounds. */
export function randomUniform(
  seedTensor: Tensor,
  options: OpOptions & {
    /** The result's shape. */
    shape: number | readonly number[];
    /** The least value. Default: 0. */
    low?: number;
    /** The greatest value. Default: 1. */
    high?: number;
    /** A float type, or int32. Default: float32. */
    dtype?: DType;
  },
): Tensor {
  const signature = { op: "random_uniform", callee: randomUniform, options: { shape: "shape", low: "low", high: "high", dtype: "dtype" } };
  return addOp(signature, { seed_tensor: seedTensor }, options)[0];
}

/** Draws samples from a normal distribution. */
export function randomNormal(
  seedTensor: Tensor,
  options: OpOptions & {
    /** The result's shape. */
    shape: number | readonly number[];
    /** The distribution's mean. Default: 0. */
    mean?: number;
    /** Its standard deviation. Default: 1. */
    std?: number;
    /** A float type. Default: float32. */
    dtype?: DType;
  },
): Tensor {
  const signature = { op: "random_normal", callee: randomNormal, options: { shape: "shape", mean: "mean", std: "std", dtype: "dtype" } };
  return addOp(signature, { seed_tensor: seedTensor }, options)[0];
}

/** Makes several independent seeds from one. */
export function splitRandomSeed(
  seed: Tensor,
  options: OpOptions & {
    /** The number of seeds to make. Default: 2. */
    n?: number;
  } = {},
): [Tensor, ...Tensor[]] {
  const signature = { op: "split_random_seed", callee: splitRandomSeed, options: { n: "n" } };
  return addOp(signature, { seed }, options);
}
