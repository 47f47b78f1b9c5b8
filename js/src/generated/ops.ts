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
  options: OpOptions & {
    /** The share of a tile that its temporaries may take; by default the session's. */
    availableMemoryProportion?: number;
    /** The type of float16's sums; by default the session's. */
    partialsType?: DType;
  } = {},
): Tensor {
  const signature = { op: "matmul", callee: matmul, options: { availableMemoryProportion: "available_memory_proportion", partialsType: "partials_type" } };
  return addOp(signature, { lhs, rhs }, options)[0];
}

/** Turns scores into probabilities. */
export function softmax(
  t: Tensor,
  options: OpOptions & {
    /** The first of the axes that are normalised together. */
    axis: number;
    /** The last of them. PyTorch's dim is both. Default: -1. */
    lastAxis?: number;
  },
): Tensor {
  const signature = { op: "softmax", callee: softmax, options: { axis: "axis", lastAxis: "last_axis" } };
  return addOp(signature, { t }, options)[0];
}

/** Turns scores into the logarithms of probabilities. */
export function logSoftmax(
  t: Tensor,
  options: OpOptions & {
    /** The first of the axes that are normalised together. */
    axis: number;
    /** The last of them. PyTorch's dim is both. Default: -1. */
    lastAxis?: number;
  },
): Tensor {
  const signature = { op: "log_softmax", callee: logSoftmax, options: { axis: "axis", lastAxis: "last_axis" } };
  return addOp(signature, { t }, options)[0];
}

/** A smooth activation: t × tanh(softplus(t)). */
export function mish(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "mish", callee: mish, options: {} };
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

/** Sets elements to zero at random, and scales up the others. */
export function dropout(
  t: Tensor,
  seedTensor: Tensor,
  options: OpOptions & {
    /** The probability that an element is dropped. It may be a tensor. Default: 0.5. */
    p?: number | Tensor;
  } = {},
): Tensor {
  const signature = { op: "dropout", callee: dropout, options: { p: "p" } };
  return addOp(signature, { t, seed_tensor: seedTensor }, options)[0];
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

/** Multiplies elements along some axes. */
export function prod(
  t: Tensor,
  options: OpOptions & {
    /** The axes to reduce; all of them if left out. */
    axis?: number | readonly number[];
    /** Keeps each reduced axis, with one element. Default: false. */
    keepdims?: boolean;
  } = {},
): Tensor {
  const signature = { op: "prod", callee: prod, options: { axis: "axis", keepdims: "keepdims" } };
  return addOp(signature, { t }, options)[0];
}

/** Finds the largest element along some axes. */
export function max(
  t: Tensor,
  options: OpOptions & {
    /** The axes to reduce; all of them if left out. */
    axis?: number | readonly number[];
    /** Keeps each reduced axis, with one element. Default: false. */
    keepdims?: boolean;
  } = {},
): Tensor {
  const signature = { op: "max", callee: max, options: { axis: "axis", keepdims: "keepdims" } };
  return addOp(signature, { t }, options)[0];
}

/** Finds the least element along some axes. */
export function min(
  t: Tensor,
  options: OpOptions & {
    /** The axes to reduce; all of them if left out. */
    axis?: number | readonly number[];
    /** Keeps each reduced axis, with one element. Default: false. */
    keepdims?: boolean;
  } = {},
): Tensor {
  const signature = { op: "min", callee: min, options: { axis: "axis", keepdims: "keepdims" } };
  return addOp(signature, { t }, options)[0];
}

/** Adds up magnitudes along some axes. */
export function l1(
  t: Tensor,
  options: OpOptions & {
    /** The axes to reduce; all of them if left out. */
    axis?: number | readonly number[];
    /** Keeps each reduced axis, with one element. Default: false. */
    keepdims?: boolean;
  } = {},
): Tensor {
  const signature = { op: "l1", callee: l1, options: { axis: "axis", keepdims: "keepdims" } };
  return addOp(signature, { t }, options)[0];
}

/** The Euclidean length along some axes. */
export function l2(
  t: Tensor,
  options: OpOptions & {
    /** The axes to reduce; all of them if left out. */
    axis?: number | readonly number[];
    /** Keeps each reduced axis, with one element. Default: false. */
    keepdims?: boolean;
  } = {},
): Tensor {
  const signature = { op: "l2", callee: l2, options: { axis: "axis", keepdims: "keepdims" } };
  return addOp(signature, { t }, options)[0];
}

/** Adds up squares along some axes. */
export function sumsquare(
  t: Tensor,
  options: OpOptions & {
    /** The axes to reduce; all of them if left out. */
    axis?: number | readonly number[];
    /** Keeps each reduced axis, with one element. Default: false. */
    keepdims?: boolean;
  } = {},
): Tensor {
  const signature = { op: "sumsquare", callee: sumsquare, options: { axis: "axis", keepdims: "keepdims" } };
  return addOp(signature, { t }, options)[0];
}

/** The logarithm of the sum along some axes. */
export function logsum(
  t: Tensor,
  options: OpOptions & {
    /** The axes to reduce; all of them if left out. */
    axis?: number | readonly number[];
    /** Keeps each reduced axis, with one element. Default: false. */
    keepdims?: boolean;
  } = {},
): Tensor {
  const signature = { op: "logsum", callee: logsum, options: { axis: "axis", keepdims: "keepdims" } };
  return addOp(signature, { t }, options)[0];
}

/** The logarithm of the sum of exponentials along some axes. */
export function logsumexp(
  t: Tensor,
  options: OpOptions & {
    /** The axes to reduce; all of them if left out. */
    axis?: number | readonly number[];
    /** Keeps each reduced axis, with one element. Default: false. */
    keepdims?: boolean;
  } = {},
): Tensor {
  const signature = { op: "logsumexp", callee: logsumexp, options: { axis: "axis", keepdims: "keepdims" } };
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

/** Drops axes of one element. */
export function squeeze(
  t: Tensor,
  options: OpOptions & {
    /** The axes to drop; all such if left out. */
    axes?: number | readonly number[];
  } = {},
): Tensor {
  const signature = { op: "squeeze", callee: squeeze, options: { axes: "axes" } };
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

/** Gives a tensor a second name. */
export function identity(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "identity", callee: identity, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Stops gradients. */
export function detach(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "detach", callee: detach, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Sets negative elements to zero. */
export function relu(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "relu", callee: relu, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Scales negative elements down. */
export function leakyRelu(
  t: Tensor,
  options: OpOptions & {
    /** The slope below zero. Default: 0.01. */
    alpha?: number;
  } = {},
): Tensor {
  const signature = { op: "leaky_relu", callee: leakyRelu, options: { alpha: "alpha" } };
  return addOp(signature, { t }, options)[0];
}

/** Sets elements up to a threshold to zero. */
export function thresholdedRelu(
  t: Tensor,
  options: OpOptions & {
    /** The threshold. Default: 1. */
    alpha?: number;
  } = {},
): Tensor {
  const signature = { op: "thresholded_relu", callee: thresholdedRelu, options: { alpha: "alpha" } };
  return addOp(signature, { t }, options)[0];
}

/** Bends negative elements towards a floor. */
export function elu(
  t: Tensor,
  options: OpOptions & {
    /** The depth of the floor. Default: 1. */
    alpha?: number;
  } = {},
): Tensor {
  const signature = { op: "elu", callee: elu, options: { alpha: "alpha" } };
  return addOp(signature, { t }, options)[0];
}

/** An elu whose slope has no jump. */
export function celu(
  t: Tensor,
  options: OpOptions & {
    /** The depth of the floor. Default: 1. */
    alpha?: number;
  } = {},
): Tensor {
  const signature = { op: "celu", callee: celu, options: { alpha: "alpha" } };
  return addOp(signature, { t }, options)[0];
}

/** The Gaussian error linear unit, approximated with tanh. */
export function gelu(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "gelu", callee: gelu, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The exact Gaussian error linear unit (gelu). */
export function geluerf(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "geluerf", callee: geluerf, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Gates elements by their own sigmoid; also called SiLU. */
export function swish(
  t: Tensor,
  options: OpOptions & {
    /** Scales the gate's argument. Default: 1. */
    alpha?: number;
  } = {},
): Tensor {
  const signature = { op: "swish", callee: swish, options: { alpha: "alpha" } };
  return addOp(signature, { t }, options)[0];
}

/** The logistic function. */
export function sigmoid(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "sigmoid", callee: sigmoid, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The hyperbolic tangent. */
export function tanh(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "tanh", callee: tanh, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** A smooth relu. */
export function softplus(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "softplus", callee: softplus, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** A smooth sign. */
export function softsign(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "softsign", callee: softsign, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** A sigmoid of straight lines. */
export function hardSigmoid(
  t: Tensor,
  options: OpOptions & {
    /** The slope. Default: 0.2. */
    alpha?: number;
    /** The value at zero. Default: 0.5. */
    beta?: number;
  } = {},
): Tensor {
  const signature = { op: "hard_sigmoid", callee: hardSigmoid, options: { alpha: "alpha", beta: "beta" } };
  return addOp(signature, { t }, options)[0];
}

/** A swish whose gate is made of straight lines. */
export function hardSwish(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "hard_swish", callee: hardSwish, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The magnitude of each element. */
export function abs(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "abs", callee: abs, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Changes the sign of each element. */
export function negate(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "negate", callee: negate, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The sign of each element. */
export function sign(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "sign", callee: sign, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** One over each element. */
export function reciprocal(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "reciprocal", callee: reciprocal, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The square root. */
export function sqrt(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "sqrt", callee: sqrt, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The exponential. */
export function exp(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "exp", callee: exp, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The natural logarithm. */
export function log(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "log", callee: log, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The logarithm to base 2. */
export function log2(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "log2", callee: log2, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The sine of radians. */
export function sin(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "sin", callee: sin, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The cosine of radians. */
export function cos(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "cos", callee: cos, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The tangent of radians. */
export function tan(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "tan", callee: tan, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The hyperbolic sine. */
export function sinh(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "sinh", callee: sinh, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The hyperbolic cosine. */
export function cosh(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "cosh", callee: cosh, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** The error function. */
export function erf(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "erf", callee: erf, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Rounds down. */
export function floor(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "floor", callee: floor, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Rounds up. */
export function ceil(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "ceil", callee: ceil, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Rounds to the nearest whole number. */
export function round(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "round", callee: round, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Raises elements to a power. */
export function pow(
  t: Tensor,
  e: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "pow", callee: pow, options: {} };
  return addOp(signature, { t, e }, options)[0];
}

/** The remainder of a division that rounds towards zero. */
export function fmod(
  lhs: Tensor,
  rhs: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "fmod", callee: fmod, options: {} };
  return addOp(signature, { lhs, rhs }, options)[0];
}

/** The remainder of a division that rounds down. */
export function remainder(
  lhs: Tensor,
  rhs: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "remainder", callee: remainder, options: {} };
  return addOp(signature, { lhs, rhs }, options)[0];
}

/** The largest of some tensors, element by element. */
export function maximum(
  ts: readonly Tensor[],
  options: OpOptions = {},
): Tensor {
  const signature = { op: "maximum", callee: maximum, options: {}, variadic: "ts" };
  return addOp(signature, { ts }, options)[0];
}

/** The least of some tensors, element by element. */
export function minimum(
  ts: readonly Tensor[],
  options: OpOptions = {},
): Tensor {
  const signature = { op: "minimum", callee: minimum, options: {}, variadic: "ts" };
  return addOp(signature, { ts }, options)[0];
}

/** Keeps elements within bounds; also called clamp. */
export function clip(
  t: Tensor,
  options: OpOptions & {
    /** The lower bound, if any. */
    min?: number;
    /** The upper bound, if any. It wins if it is the lesser. */
    max?: number;
  } = {},
): Tensor {
  const signature = { op: "clip", callee: clip, options: { min: "min", max: "max" } };
  return addOp(signature, { t }, options)[0];
}

/** Whether elements are equal. */
export function equal(
  lhs: Tensor,
  rhs: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "equal", callee: equal, options: {} };
  return addOp(signature, { lhs, rhs }, options)[0];
}

/** Whether elements are greater than others. */
export function greater(
  input: Tensor,
  other: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "greater", callee: greater, options: {} };
  return addOp(signature, { input, other }, options)[0];
}

/** Whether elements are at least others. */
export function greaterEqual(
  input: Tensor,
  other: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "greater_equal", callee: greaterEqual, options: {} };
  return addOp(signature, { input, other }, options)[0];
}

/** Whether elements are NaN. */
export function isnan(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "isnan", callee: isnan, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Whether elements are infinite. */
export function isinf(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "isinf", callee: isinf, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Whether elements are finite. */
export function isfinite(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "isfinite", callee: isfinite, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Turns true to false, and false to true. */
export function logicalNot(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "logical_not", callee: logicalNot, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Whether both of two bools hold. */
export function logicalAnd(
  lhs: Tensor,
  rhs: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "logical_and", callee: logicalAnd, options: {} };
  return addOp(signature, { lhs, rhs }, options)[0];
}

/** Whether either of two bools holds. */
export function logicalOr(
  lhs: Tensor,
  rhs: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "logical_or", callee: logicalOr, options: {} };
  return addOp(signature, { lhs, rhs }, options)[0];
}

/** Chooses between two tensors, element by element. */
export function where(
  condition: Tensor,
  lhs: Tensor,
  rhs: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "where", callee: where, options: {} };
  return addOp(signature, { condition, lhs, rhs }, options)[0];
}

/** Convolves a field with learned filters, split over the tiles by a planner. */
export function conv(
  t: Tensor,
  weight: Tensor,
  options: OpOptions & {
    /** The distance between windows on each axis of the field, or on all; 1 if left out. */
    stride?: number | readonly number[];
    /** The padding before each axis and then after each, or one number for all; 0 if left out. */
    padding?: number | readonly number[];
    /** The distance between a window's elements on each axis, or on all; 1 if left out. */
    dilation?: number | readonly number[];
    /** Channels connect only within a group. As many as there are channels is depthwise. Default: 1. */
    groups?: number;
    /** Replaces padding: with what keeps the size at stride 1, the odd element last or first, or with none. Default: not_set. */
    padType?: "not_set" | "same_upper" | "same_lower" | "valid";
    /** The share of a tile that its temporaries may take; by default the session's. */
    availableMemoryProportion?: number;
    /** The type of float16's sums; by default the session's. */
    partialsType?: DType;
  } = {},
): Tensor {
  const signature = { op: "conv", callee: conv, options: { stride: "stride", padding: "padding", dilation: "dilation", groups: "groups", padType: "pad_type", availableMemoryProportion: "available_memory_proportion", partialsType: "partials_type" } };
  return addOp(signature, { t, weight }, options)[0];
}

/** Spreads each element over a window, as in upsampling. It is conv's gradient, so its padding crops. */
export function convTranspose(
  t: Tensor,
  weight: Tensor,
  options: OpOptions & {
    /** The distance between windows on each axis of the field, or on all; 1 if left out. */
    stride?: number | readonly number[];
    /** The padding before each axis and then after each, or one number for all; 0 if left out. */
    padding?: number | readonly number[];
    /** The distance between a window's elements on each axis, or on all; 1 if left out. */
    dilation?: number | readonly number[];
    /** Channels connect only within a group. As many as there are channels is depthwise. Default: 1. */
    groups?: number;
    /** Replaces padding: with what keeps the size at stride 1, the odd element last or first, or with none. Default: not_set. */
    padType?: "not_set" | "same_upper" | "same_lower" | "valid";
    /** Further elements at the end of each axis. */
    outputPadding?: number | readonly number[];
    /** The result's field, which then decides the padding. */
    outputShape?: number | readonly number[];
  } = {},
): Tensor {
  const signature = { op: "conv_transpose", callee: convTranspose, options: { stride: "stride", padding: "padding", dilation: "dilation", groups: "groups", padType: "pad_type", outputPadding: "output_padding", outputShape: "output_shape" } };
  return addOp(signature, { t, weight }, options)[0];
}

/** Takes the largest element of each window. */
export function maxPool(
  t: Tensor,
  options: OpOptions & {
    /** The window's elements on each axis of the field, or on all. */
    kernelSize: number | readonly number[];
    /** The distance between windows on each axis of the field, or on all; 1 if left out. */
    stride?: number | readonly number[];
    /** The padding before each axis and then after each, or one number for all; 0 if left out. */
    padding?: number | readonly number[];
    /** The distance between a window's elements on each axis, or on all; 1 if left out. */
    dilation?: number | readonly number[];
    /** Replaces padding: with what keeps the size at stride 1, the odd element last or first, or with none. Default: not_set. */
    autoPad?: "not_set" | "same_upper" | "same_lower" | "valid";
    /** Keeps a last window that hangs over the end. Default: false. */
    ceilMode?: boolean;
  },
): Tensor {
  const signature = { op: "max_pool", callee: maxPool, options: { kernelSize: "kernel_size", stride: "stride", padding: "padding", dilation: "dilation", autoPad: "auto_pad", ceilMode: "ceil_mode" } };
  return addOp(signature, { t }, options)[0];
}

/** Says where max_pool finds each window's largest element. */
export function maxPoolIndices(
  t: Tensor,
  options: OpOptions & {
    /** The window's elements on each axis of the field, or on all. */
    kernelSize: number | readonly number[];
    /** The distance between windows on each axis of the field, or on all; 1 if left out. */
    stride?: number | readonly number[];
    /** The padding before each axis and then after each, or one number for all; 0 if left out. */
    padding?: number | readonly number[];
    /** The distance between a window's elements on each axis, or on all; 1 if left out. */
    dilation?: number | readonly number[];
    /** Replaces padding: with what keeps the size at stride 1, the odd element last or first, or with none. Default: not_set. */
    autoPad?: "not_set" | "same_upper" | "same_lower" | "valid";
    /** Keeps a last window that hangs over the end. Default: false. */
    ceilMode?: boolean;
    /** The order in which the elements of one field are counted. Default: row. */
    storageOrder?: "row" | "column";
  },
): Tensor {
  const signature = { op: "max_pool_indices", callee: maxPoolIndices, options: { kernelSize: "kernel_size", stride: "stride", padding: "padding", dilation: "dilation", autoPad: "auto_pad", ceilMode: "ceil_mode", storageOrder: "storage_order" } };
  return addOp(signature, { t }, options)[0];
}

/** Takes the mean of each window. */
export function averagePool(
  t: Tensor,
  options: OpOptions & {
    /** The window's elements on each axis of the field, or on all. */
    kernelSize: number | readonly number[];
    /** The distance between windows on each axis of the field, or on all; 1 if left out. */
    stride?: number | readonly number[];
    /** The padding before each axis and then after each, or one number for all; 0 if left out. */
    padding?: number | readonly number[];
    /** The distance between a window's elements on each axis, or on all; 1 if left out. */
    dilation?: number | readonly number[];
    /** Replaces padding: with what keeps the size at stride 1, the odd element last or first, or with none. Default: not_set. */
    autoPad?: "not_set" | "same_upper" | "same_lower" | "valid";
    /** Keeps a last window that hangs over the end. Default: false. */
    ceilMode?: boolean;
    /** Averages the padding in, as zeros. Default: false. */
    countIncludePad?: boolean;
  },
): Tensor {
  const signature = { op: "average_pool", callee: averagePool, options: { kernelSize: "kernel_size", stride: "stride", padding: "padding", dilation: "dilation", autoPad: "auto_pad", ceilMode: "ceil_mode", countIncludePad: "count_include_pad" } };
  return addOp(signature, { t }, options)[0];
}

/** Normalises each channel by the statistics that training gathered. */
export function batchNormInference(
  t: Tensor,
  scale: Tensor,
  bias: Tensor,
  mean: Tensor,
  var_: Tensor,
  options: OpOptions & {
    /** Added to the variance. Default: 0.00001. */
    epsilon?: number;
    /** Has no effect, as in PopXL. Default: 0.9. */
    momentum?: number;
  } = {},
): Tensor {
  const signature = { op: "batch_norm_inference", callee: batchNormInference, options: { epsilon: "epsilon", momentum: "momentum" } };
  return addOp(signature, { t, scale, bias, mean, var: var_ }, options)[0];
}

/** Normalises each channel by the batch's own statistics, as in training. */
export function batchNorm(
  t: Tensor,
  scale: Tensor,
  bias: Tensor,
  mean: Tensor,
  var_: Tensor,
  options: OpOptions & {
    /** Added to the variance. Default: 0.00001. */
    epsilon?: number;
    /** The share that the running statistics keep. Default: 0.9. */
    momentum?: number;
  } = {},
): [Tensor, ...Tensor[]] {
  const signature = { op: "batch_norm", callee: batchNorm, options: { epsilon: "epsilon", momentum: "momentum" } };
  return addOp(signature, { t, scale, bias, mean, var: var_ }, options);
}

/** Divides by the root mean square of the last axes. */
export function rmsNorm(
  t: Tensor,
  weight: Tensor,
  options: OpOptions & {
    /** The first of the axes that are normalised together. Default: -1. */
    axis?: number;
    /** Added to the mean square. Default: 0.00001. */
    eps?: number;
  } = {},
): Tensor {
  const signature = { op: "rms_norm", callee: rmsNorm, options: { axis: "axis", eps: "eps" } };
  return addOp(signature, { t, weight }, options)[0];
}

/** Sums products of elements, as an equation in Einstein notation says. */
export function einsum(
  ts: readonly Tensor[],
  options: OpOptions & {
    /** As in NumPy, such as "...ij,...jk->...ik". A letter twice in a term takes a diagonal. */
    equation: string;
  },
): Tensor {
  const signature = { op: "einsum", callee: einsum, options: { equation: "equation" }, variadic: "ts" };
  return addOp(signature, { ts }, options)[0];
}

/** Scaled dot-product attention, as in a transformer. */
export function attention(
  query: Tensor,
  key: Tensor,
  value: Tensor,
  options: OpOptions & {
    /** Hides the keys that come after a query. Default: false. */
    isCausal?: boolean;
    /** Multiplies the scores; 1 / √size if left out. */
    scale?: number;
    /** If above 0, scores become softcap × tanh(score / softcap). Default: 0. */
    softcap?: number;
    /** The query heads. Needed with three axes. */
    numHeads?: number;
    /** The key heads, if there are fewer. */
    numKeyHeads?: number;
    /** A query sees only so many keys before its own. */
    leftWindow?: number;
    /** And only so many after it. */
    rightWindow?: number;
    /** The softmax's type, if not the query's. */
    softmaxDtype?: DType;
    /** The stage at which the scores become a fourth output. Default: none. */
    scores?: "none" | "scaled" | "capped" | "masked" | "probabilities";
    /** Broadcasts to [batch, heads, queries, keys]: bool is true to attend, and numbers are added. Keys beyond its end are hidden. */
    mask?: Tensor;
    /** Earlier keys, as [batch, key heads, past, size]. */
    pastKey?: Tensor;
    /** Their values, likewise. */
    pastValue?: Tensor;
    /** How many keys of each sample are not padding. The queries are the last of those. */
    keyLengths?: Tensor;
  } = {},
): Tensor {
  const signature = { op: "attention", callee: attention, options: { isCausal: "is_causal", scale: "scale", softcap: "softcap", numHeads: "num_heads", numKeyHeads: "num_key_heads", leftWindow: "left_window", rightWindow: "right_window", softmaxDtype: "softmax_dtype", scores: "scores", mask: "mask", pastKey: "past_key", pastValue: "past_value", keyLengths: "key_lengths" } };
  return addOp(signature, { query, key, value }, options)[0];
}

/** Encodes positions by turning pairs of features; also called RoPE. */
export function rotaryEmbedding(
  t: Tensor,
  cos: Tensor,
  sin: Tensor,
  options: OpOptions & {
    /** Pairs neighbours, rather than the first half with the second. Default: false. */
    interleaved?: boolean;
    /** Only so many features of each head turn. */
    rotaryDim?: number;
    /** Needed when t has three axes. */
    numHeads?: number;
    /** Integers of [batch, sequence] that choose rows of cos and sin. */
    positionIds?: Tensor;
  } = {},
): Tensor {
  const signature = { op: "rotary_embedding", callee: rotaryEmbedding, options: { interleaved: "interleaved", rotaryDim: "rotary_dim", numHeads: "num_heads", positionIds: "position_ids" } };
  return addOp(signature, { t, cos, sin }, options)[0];
}

/** A long short-term memory layer. Its four gates are input, output, forget and cell. */
export function lstm(
  t: Tensor,
  inputWeights: Tensor,
  recurrentWeights: Tensor,
  options: OpOptions & {
    /** The way through the sequence. Default: forward. */
    direction?: "forward" | "reverse" | "bidirectional";
    /** Puts the batch axis first in t, the states and the result. Default: false. */
    batchFirst?: boolean;
    /** Takes 1 − the input gate as the forget gate. Default: false. */
    inputForget?: boolean;
    /** Bounds the magnitude of what each gate is given. */
    clip?: number;
    /** Ops to replace the usual ones, with commas between, as in "hard_sigmoid,tanh,tanh"; a set for each direction. */
    activations?: string;
    /** For those that have an alpha, in turn. */
    activationAlpha?: number | readonly number[];
    /** For those that have a beta, in turn. */
    activationBeta?: number | readonly number[];
    /** The input's and then the recurrent one: [directions, 2 × gates × hidden]. */
    bias?: Tensor;
    /** Each sample's length. Beyond it the states stay, and the result is 0. */
    sequenceLens?: Tensor;
    /** The first hidden state: [directions, batch, hidden]. Zeros if left out. */
    initialH?: Tensor;
    /** The first cell state, likewise. */
    initialC?: Tensor;
    /** For the input, output and forget gates: [directions, 3 × hidden]. */
    peepholes?: Tensor;
  } = {},
): [Tensor, ...Tensor[]] {
  const signature = { op: "lstm", callee: lstm, options: { direction: "direction", batchFirst: "batch_first", inputForget: "input_forget", clip: "clip", activations: "activations", activationAlpha: "activation_alpha", activationBeta: "activation_beta", bias: "bias", sequenceLens: "sequence_lens", initialH: "initial_h", initialC: "initial_c", peepholes: "peepholes" } };
  return addOp(signature, { t, input_weights: inputWeights, recurrent_weights: recurrentWeights }, options);
}

/** A layer of gated recurrent units. Its three gates are update, reset and hidden. */
export function gru(
  t: Tensor,
  inputWeights: Tensor,
  recurrentWeights: Tensor,
  options: OpOptions & {
    /** The way through the sequence. Default: forward. */
    direction?: "forward" | "reverse" | "bidirectional";
    /** Puts the batch axis first in t, the states and the result. Default: false. */
    batchFirst?: boolean;
    /** Applies the reset gate after the weights, as PyTorch does. Default: false. */
    linearBeforeReset?: boolean;
    /** Bounds the magnitude of what each gate is given. */
    clip?: number;
    /** Ops to replace the usual ones, with commas between, as in "hard_sigmoid,tanh,tanh"; a set for each direction. */
    activations?: string;
    /** For those that have an alpha, in turn. */
    activationAlpha?: number | readonly number[];
    /** For those that have a beta, in turn. */
    activationBeta?: number | readonly number[];
    /** The input's and then the recurrent one: [directions, 2 × gates × hidden]. */
    bias?: Tensor;
    /** Each sample's length. Beyond it the states stay, and the result is 0. */
    sequenceLens?: Tensor;
    /** The first hidden state: [directions, batch, hidden]. Zeros if left out. */
    initialH?: Tensor;
  } = {},
): [Tensor, ...Tensor[]] {
  const signature = { op: "gru", callee: gru, options: { direction: "direction", batchFirst: "batch_first", linearBeforeReset: "linear_before_reset", clip: "clip", activations: "activations", activationAlpha: "activation_alpha", activationBeta: "activation_beta", bias: "bias", sequenceLens: "sequence_lens", initialH: "initial_h" } };
  return addOp(signature, { t, input_weights: inputWeights, recurrent_weights: recurrentWeights }, options);
}

/** A plain recurrent layer, whose one gate is a tanh. */
export function rnn(
  t: Tensor,
  inputWeights: Tensor,
  recurrentWeights: Tensor,
  options: OpOptions & {
    /** The way through the sequence. Default: forward. */
    direction?: "forward" | "reverse" | "bidirectional";
    /** Puts the batch axis first in t, the states and the result. Default: false. */
    batchFirst?: boolean;
    /** Bounds the magnitude of what each gate is given. */
    clip?: number;
    /** Ops to replace the usual ones, with commas between, as in "hard_sigmoid,tanh,tanh"; a set for each direction. */
    activations?: string;
    /** For those that have an alpha, in turn. */
    activationAlpha?: number | readonly number[];
    /** For those that have a beta, in turn. */
    activationBeta?: number | readonly number[];
    /** The input's and then the recurrent one: [directions, 2 × gates × hidden]. */
    bias?: Tensor;
    /** Each sample's length. Beyond it the states stay, and the result is 0. */
    sequenceLens?: Tensor;
    /** The first hidden state: [directions, batch, hidden]. Zeros if left out. */
    initialH?: Tensor;
  } = {},
): [Tensor, ...Tensor[]] {
  const signature = { op: "rnn", callee: rnn, options: { direction: "direction", batchFirst: "batch_first", clip: "clip", activations: "activations", activationAlpha: "activation_alpha", activationBeta: "activation_beta", bias: "bias", sequenceLens: "sequence_lens", initialH: "initial_h" } };
  return addOp(signature, { t, input_weights: inputWeights, recurrent_weights: recurrentWeights }, options);
}

/** Finds where the largest element is along an axis. */
export function argmax(
  t: Tensor,
  options: OpOptions & {
    /** The axis to search. Default: 0. */
    dim?: number;
    /** Keeps that axis, with one element. Default: false. */
    keepdim?: boolean;
    /** Of equal elements, takes the last and not the first. Default: false. */
    selectLastIndex?: boolean;
  } = {},
): Tensor {
  const signature = { op: "argmax", callee: argmax, options: { dim: "dim", keepdim: "keepdim", selectLastIndex: "select_last_index" } };
  return addOp(signature, { t }, options)[0];
}

/** Finds where the least element is along an axis. */
export function argmin(
  t: Tensor,
  options: OpOptions & {
    /** The axis to search. Default: 0. */
    dim?: number;
    /** Keeps that axis, with one element. Default: false. */
    keepdim?: boolean;
    /** Of equal elements, takes the last and not the first. Default: false. */
    selectLastIndex?: boolean;
  } = {},
): Tensor {
  const signature = { op: "argmin", callee: argmin, options: { dim: "dim", keepdim: "keepdim", selectLastIndex: "select_last_index" } };
  return addOp(signature, { t }, options)[0];
}

/** Finds the k largest or least elements along an axis. */
export function topk(
  t: Tensor,
  options: OpOptions & {
    /** How many to find. */
    k: number;
    /** The axis to search. Default: -1. */
    axis?: number;
    /** Finds the largest, not the least. NaN is larger than any number. Default: true. */
    largest?: boolean;
    /** Has no effect: the best always come first. Default: true. */
    sorted?: boolean;
  },
): [Tensor, ...Tensor[]] {
  const signature = { op: "topk", callee: topk, options: { k: "k", axis: "axis", largest: "largest", sorted: "sorted" } };
  return addOp(signature, { t }, options);
}

/** Adds to each element all that come before it along an axis. */
export function cumsum(
  t: Tensor,
  options: OpOptions & {
    /** The axis to sum along. Default: 0. */
    dim?: number;
    /** Leaves the element itself out of its sum. Default: false. */
    exclusive?: boolean;
    /** Sums from the end. Default: false. */
    reverse?: boolean;
  } = {},
): Tensor {
  const signature = { op: "cumsum", callee: cumsum, options: { dim: "dim", exclusive: "exclusive", reverse: "reverse" } };
  return addOp(signature, { t }, options)[0];
}

/** The negative logarithm of the probability of each label. */
export function nllLoss(
  probs: Tensor,
  labels: Tensor,
  options: OpOptions & {
    /** A label that has no loss, and no part in a mean. */
    ignoreIndex?: number;
    /** How the losses are combined. Default: mean. */
    reduction?: "mean" | "sum" | "none";
    /** probs holds logarithms already, as from log_softmax. Default: false. */
    logProb?: boolean;
  } = {},
): Tensor {
  const signature = { op: "nll_loss", callee: nllLoss, options: { ignoreIndex: "ignore_index", reduction: "reduction", logProb: "log_prob" } };
  return addOp(signature, { probs, labels }, options)[0];
}

/** Takes every nth element along the leading axes. */
export function subsample(
  t: Tensor,
  options: OpOptions & {
    /** The distance on each axis, at least 1. */
    strides: number | readonly number[];
  },
): Tensor {
  const signature = { op: "subsample", callee: subsample, options: { strides: "strides" } };
  return addOp(signature, { t }, options)[0];
}

/** Joins tensors along an axis. */
export function concat(
  ts: readonly Tensor[],
  options: OpOptions & {
    /** The axis to join along. Default: 0. */
    axis?: number;
  } = {},
): Tensor {
  const signature = { op: "concat", callee: concat, options: { axis: "axis" }, variadic: "ts" };
  return addOp(signature, { ts }, options)[0];
}

/** Cuts a tensor into parts along an axis. */
export function split(
  t: Tensor,
  options: OpOptions & {
    /** The size of each part, or a number of equal parts. */
    splits: number | readonly number[];
    /** The axis to cut. Default: 0. */
    axis?: number;
  },
): [Tensor, ...Tensor[]] {
  const signature = { op: "split", callee: split, options: { splits: "splits", axis: "axis" } };
  return addOp(signature, { t }, options);
}

/** Broadcasts a tensor against a shape. */
export function expand(
  t: Tensor,
  options: OpOptions & {
    /** A shape that broadcasts with t's. */
    shape: number | readonly number[];
  },
): Tensor {
  const signature = { op: "expand", callee: expand, options: { shape: "shape" } };
  return addOp(signature, { t }, options)[0];
}

/** Repeats a whole tensor along its axes. */
export function tile(
  t: Tensor,
  options: OpOptions & {
    /** How many copies to join along each axis. */
    repeats: number | readonly number[];
  },
): Tensor {
  const signature = { op: "tile", callee: tile, options: { repeats: "repeats" } };
  return addOp(signature, { t }, options)[0];
}

/** Adds elements at the ends of axes, or takes some away. */
export function pad(
  t: Tensor,
  options: OpOptions & {
    /** How many to add before each axis, then how many after each. Negative ones crop, which is done first. */
    padding: number | readonly number[];
    /** The axes that padding refers to; all if left out. */
    axes?: number | readonly number[];
    /** What is added: the value, the mirror image without the end, the end, or the other end. Default: constant. */
    mode?: "constant" | "reflect" | "edge" | "wrap";
    /** The constant. It may be a tensor. Default: 0. */
    value?: number | Tensor;
  },
): Tensor {
  const signature = { op: "pad", callee: pad, options: { padding: "padding", axes: "axes", mode: "mode", value: "value" } };
  return addOp(signature, { t }, options)[0];
}

/** Turns channels into squares of pixels. */
export function depthToSpace(
  t: Tensor,
  options: OpOptions & {
    /** The side of a square of pixels. */
    blocksize: number;
    /** Whether a pixel's place in its square comes before its channel, or after as in PyTorch's pixel_shuffle. Default: DCR. */
    mode?: "DCR" | "CRD";
  },
): Tensor {
  const signature = { op: "depth_to_space", callee: depthToSpace, options: { blocksize: "blocksize", mode: "mode" } };
  return addOp(signature, { t }, options)[0];
}

/** Turns squares of pixels into channels. */
export function spaceToDepth(
  t: Tensor,
  options: OpOptions & {
    /** The side of a square of pixels. */
    blocksize: number;
    /** Whether a pixel's place in its square comes before its channel, or after as in PyTorch's pixel_shuffle. Default: DCR. */
    mode?: "DCR" | "CRD";
  },
): Tensor {
  const signature = { op: "space_to_depth", callee: spaceToDepth, options: { blocksize: "blocksize", mode: "mode" } };
  return addOp(signature, { t }, options)[0];
}

/** Takes the slices along an axis that indices name, such as the rows of an embedding table. */
export function gather(
  t: Tensor,
  indices: Tensor,
  options: OpOptions & {
    /** The axis of t that the indices refer to. Default: 0. */
    axis?: number;
    /** Counts negative indices as out of range too. Default: false. */
    zero_OOR?: boolean;
  } = {},
): Tensor {
  const signature = { op: "gather", callee: gather, options: { axis: "axis", zero_OOR: "zero_OOR" } };
  return addOp(signature, { t, indices }, options)[0];
}

/** Takes one element along an axis for each index, like take_along_axis. */
export function gatherElements(
  t: Tensor,
  indices: Tensor,
  options: OpOptions & {
    /** The axis of t that the indices refer to. Default: 0. */
    axis?: number;
  } = {},
): Tensor {
  const signature = { op: "gather_elements", callee: gatherElements, options: { axis: "axis" } };
  return addOp(signature, { t, indices }, options)[0];
}

/** Takes the slices that lists of coordinates name. */
export function gatherNd(
  t: Tensor,
  indices: Tensor,
  options: OpOptions & {
    /** Leading axes that t and indices share, and coordinates skip. Default: 0. */
    batchDims?: number;
  } = {},
): Tensor {
  const signature = { op: "gather_nd", callee: gatherNd, options: { batchDims: "batch_dims" } };
  return addOp(signature, { t, indices }, options)[0];
}

/** Puts each value at its index along an axis, like put_along_axis. */
export function scatter(
  t: Tensor,
  indices: Tensor,
  values: Tensor,
  options: OpOptions & {
    /** The axis of t that the indices refer to. Default: 0. */
    axis?: number;
    /** How a value is combined with what is there. With none, the last value for a place wins. A mean counts what is there too, and rounds integers down. Default: none. */
    reduction?: "none" | "add" | "mul" | "max" | "min" | "mean";
  } = {},
): Tensor {
  const signature = { op: "scatter", callee: scatter, options: { axis: "axis", reduction: "reduction" } };
  return addOp(signature, { t, indices, values }, options)[0];
}

/** Puts slices at the places that lists of coordinates name. */
export function scatterNd(
  t: Tensor,
  indices: Tensor,
  values: Tensor,
  options: OpOptions & {
    /** How a value is combined with what is there. With none, the last value for a place wins. A mean counts what is there too, and rounds integers down. Default: none. */
    reduction?: "none" | "add" | "mul" | "max" | "min" | "mean";
  } = {},
): Tensor {
  const signature = { op: "scatter_nd", callee: scatterNd, options: { reduction: "reduction" } };
  return addOp(signature, { t, indices, values }, options)[0];
}

/** Takes a window whose start is a tensor. */
export function dynamicSlice(
  t: Tensor,
  index: Tensor,
  options: OpOptions & {
    /** The axes on which the window is placed. */
    axes: number | readonly number[];
    /** Its size on each. */
    sizes: number | readonly number[];
    /** Has no effect: gradients always add up. Default: false. */
    noOverlap?: boolean;
  },
): Tensor {
  const signature = { op: "dynamic_slice", callee: dynamicSlice, options: { axes: "axes", sizes: "sizes", noOverlap: "no_overlap" } };
  return addOp(signature, { t, index }, options)[0];
}

/** Replaces a window whose start is a tensor. */
export function dynamicUpdate(
  t: Tensor,
  index: Tensor,
  tUpdate: Tensor,
  options: OpOptions & {
    /** The axes on which the window is placed. */
    axes: number | readonly number[];
    /** Its size on each. */
    sizes: number | readonly number[];
    /** Has no effect: gradients always add up. Default: false. */
    noOverlap?: boolean;
  },
): Tensor {
  const signature = { op: "dynamic_update", callee: dynamicUpdate, options: { axes: "axes", sizes: "sizes", noOverlap: "no_overlap" } };
  return addOp(signature, { t, index, t_update: tUpdate }, options)[0];
}

/** Turns each class number into a line with one marked element. */
export function onehot(
  t: Tensor,
  options: OpOptions & {
    /** The length of a line. */
    numClasses: number;
    /** The place of the new axis in the result. Default: -1. */
    axis?: number;
    /** Two elements of any type: unmarked, then marked. Float32 0 and 1 if left out. */
    values?: Tensor;
  },
): Tensor {
  const signature = { op: "onehot", callee: onehot, options: { numClasses: "num_classes", axis: "axis", values: "values" } };
  return addOp(signature, { t }, options)[0];
}

/** Keeps the upper or lower triangle of each matrix. */
export function trilu(
  t: Tensor,
  options: OpOptions & {
    /** The last diagonal that is kept, as its column less its row. It may be a tensor. Default: 0. */
    k?: number | Tensor;
    /** Keeps what is above that diagonal, not what is below. Default: true. */
    upper?: boolean;
  } = {},
): Tensor {
  const signature = { op: "trilu", callee: trilu, options: { k: "k", upper: "upper" } };
  return addOp(signature, { t }, options)[0];
}

/** Resizes a tensor by nearest, linear or cubic interpolation. */
export function interpolate(
  t: Tensor,
  options: OpOptions & {
    /** Multiplies each axis's size, which is rounded down. */
    scaleFactor?: number | readonly number[];
    /** The new sizes, in the place of scale_factor. */
    sizes?: number | readonly number[];
    /** The axes that the lists refer to; all if left out. */
    axes?: number | readonly number[];
    /** The filter. Default: nearest. */
    mode?: "nearest" | "linear" | "cubic";
    /** How nearest rounds. simple is ceil on an axis that shrinks, and floor on others. Default: round_prefer_floor. */
    nearestMode?: "round_prefer_floor" | "round_prefer_ceil" | "floor" | "ceil" | "simple";
    /** Where a new element lies among the old, as ONNX defines it. align_corners_unrounded aligns with the size before it is rounded down. Default: half_pixel. */
    coordinateTransformationMode?: "half_pixel" | "half_pixel_symmetric" | "pytorch_half_pixel" | "align_corners" | "align_corners_unrounded" | "asymmetric" | "tf_half_pixel_for_nn" | "tf_crop_and_resize";
    /** The last two scale all axes alike, to fit within sizes or to cover them. Default: stretch. */
    keepAspectRatioPolicy?: "stretch" | "not_larger" | "not_smaller";
    /** Widens a linear or cubic filter on axes that shrink. Default: false. */
    antialias?: boolean;
    /** Leaves out what lies beyond an end, rather than repeat the end. Default: false. */
    excludeOutside?: boolean;
    /** The coefficient of the cubic filter. Default: -0.75. */
    cubicCoeffA?: number;
    /** For tf_crop_and_resize: where the crop starts on each axis, then where it ends, from 0 to 1. */
    roi?: number | readonly number[];
    /** What a crop finds outside t. Default: 0. */
    extrapolationValue?: number;
  } = {},
): Tensor {
  const signature = { op: "interpolate", callee: interpolate, options: { scaleFactor: "scale_factor", sizes: "sizes", axes: "axes", mode: "mode", nearestMode: "nearest_mode", coordinateTransformationMode: "coordinate_transformation_mode", keepAspectRatioPolicy: "keep_aspect_ratio_policy", antialias: "antialias", excludeOutside: "exclude_outside", cubicCoeffA: "cubic_coeff_a", roi: "roi", extrapolationValue: "extrapolation_value" } };
  return addOp(signature, { t }, options)[0];
}

/** Makes a tensor of zeros. */
export function init(
  options: OpOptions & {
    /** The result's shape. */
    shape: number | readonly number[];
    /** Its type. Default: float32. */
    dtype?: DType;
    /** Both give zeros. Default: zero. */
    initType?: "zero" | "undef";
  },
): Tensor {
  const signature = { op: "init", callee: init, options: { shape: "shape", dtype: "dtype", initType: "init_type" } };
  return addOp(signature, {}, options)[0];
}

/** Makes a tensor that holds one value throughout. */
export function full(
  options: OpOptions & {
    /** The result's shape. */
    shape: number | readonly number[];
    /** Every element. */
    value: number;
    /** Its type. Default: float32. */
    dtype?: DType;
  },
): Tensor {
  const signature = { op: "full", callee: full, options: { shape: "shape", value: "value", dtype: "dtype" } };
  return addOp(signature, {}, options)[0];
}

/** Makes evenly spaced numbers. */
export function arange(
  options: OpOptions & {
    /** The first number. Default: 0. */
    start?: number;
    /** The number to stop before. */
    stop: number;
    /** The distance between numbers. It may be negative. Default: 1. */
    step?: number;
    /** Any type but bool. Default: int32. */
    dtype?: DType;
  },
): Tensor {
  const signature = { op: "arange", callee: arange, options: { start: "start", stop: "stop", step: "step", dtype: "dtype" } };
  return addOp(signature, {}, options)[0];
}

/** Copies a tensor to another IPU, over the links. */
export function ipuCopy(
  t: Tensor,
  options: OpOptions & {
    /** The IPU to copy to. */
    destination: number;
    /** Where t is, if no op has said so; else the op's IPU. */
    source?: number;
  },
): Tensor {
  const signature = { op: "ipu_copy", callee: ipuCopy, options: { destination: "destination", source: "source" } };
  return addOp(signature, { t }, options)[0];
}

/** Copies a tensor from the compute tiles to the I/O tiles, or back. */
export function ioTileCopy(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "io_tile_copy", callee: ioTileCopy, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Overwrites lhs with lhs + rhs. */
export function add_(
  lhs: Tensor,
  rhs: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "add_", callee: add_, options: {} };
  return addOp(signature, { lhs, rhs }, options)[0];
}

/** Overwrites t with X. */
export function copyVarUpdate_(
  t: Tensor,
  X: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "copy_var_update_", callee: copyVarUpdate_, options: {} };
  return addOp(signature, { t, X }, options)[0];
}

/** Overwrites t with t + f·X. */
export function accumulate_(
  t: Tensor,
  X: Tensor,
  options: OpOptions & {
    /** The factor. It may be a tensor. Default: 1. */
    f?: number | Tensor;
  } = {},
): Tensor {
  const signature = { op: "accumulate_", callee: accumulate_, options: { f: "f" } };
  return addOp(signature, { t, X }, options)[0];
}

/** Overwrites t with t + f·X². */
export function accumulateSquare_(
  t: Tensor,
  X: Tensor,
  options: OpOptions & {
    /** The factor. It may be a tensor. Default: 1. */
    f?: number | Tensor;
  } = {},
): Tensor {
  const signature = { op: "accumulate_square_", callee: accumulateSquare_, options: { f: "f" } };
  return addOp(signature, { t, X }, options)[0];
}

/** Overwrites t, the mean of some values, with their mean and that of one more: (step·t + X) / (step + 1). */
export function accumulateMean_(
  t: Tensor,
  X: Tensor,
  options: OpOptions & {
    /** The count of values so far. It may be a tensor. */
    step?: number | Tensor;
  } = {},
): Tensor {
  const signature = { op: "accumulate_mean_", callee: accumulateMean_, options: { step: "step" } };
  return addOp(signature, { t, X }, options)[0];
}

/** Overwrites t with f·t + (1 − f)·X. */
export function accumulateMovingAverage_(
  t: Tensor,
  X: Tensor,
  options: OpOptions & {
    /** The share of t that stays. It may be a tensor. */
    f?: number | Tensor;
  } = {},
): Tensor {
  const signature = { op: "accumulate_moving_average_", callee: accumulateMovingAverage_, options: { f: "f" } };
  return addOp(signature, { t, X }, options)[0];
}

/** Overwrites t with f·t + (1 − f)·X². */
export function accumulateMovingAverageSquare_(
  t: Tensor,
  X: Tensor,
  options: OpOptions & {
    /** The share of t that stays. It may be a tensor. */
    f?: number | Tensor;
  } = {},
): Tensor {
  const signature = { op: "accumulate_moving_average_square_", callee: accumulateMovingAverageSquare_, options: { f: "f" } };
  return addOp(signature, { t, X }, options)[0];
}

/** Overwrites t with f·t. */
export function accumulatorScale_(
  t: Tensor,
  options: OpOptions & {
    /** The share of t that stays. It may be a tensor. */
    f?: number | Tensor;
  } = {},
): Tensor {
  const signature = { op: "accumulator_scale_", callee: accumulatorScale_, options: { f: "f" } };
  return addOp(signature, { t }, options)[0];
}

/** Overwrites t with zeros, whatever it held. */
export function accumulatorZero_(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "accumulator_zero_", callee: accumulatorZero_, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Overwrites a slice of t with X. */
export function sliceUpdate_(
  t: Tensor,
  X: Tensor,
  options: OpOptions & {
    /** The first index on each axis. Negative ones count from the end. */
    start?: number | readonly number[];
    /** The index to stop before on each axis. */
    stop?: number | readonly number[];
    /** The distance between elements; 1 if left out. Negative ones reverse. */
    step?: number | readonly number[];
    /** The axes that the other lists refer to; the leading ones if left out. */
    axis?: number | readonly number[];
  } = {},
): Tensor {
  const signature = { op: "slice_update_", callee: sliceUpdate_, options: { start: "start", stop: "stop", step: "step", axis: "axis" } };
  return addOp(signature, { t, X }, options)[0];
}

/** Overwrites a window of t whose start is a tensor. What lies outside t is dropped. */
export function dynamicUpdate_(
  t: Tensor,
  index: Tensor,
  tUpdate: Tensor,
  options: OpOptions & {
    /** The axes on which the window is placed. */
    axes: number | readonly number[];
    /** Its size on each. */
    sizes: number | readonly number[];
    /** Has no effect: gradients always add up. Default: false. */
    noOverlap?: boolean;
  },
): Tensor {
  const signature = { op: "dynamic_update_", callee: dynamicUpdate_, options: { axes: "axes", sizes: "sizes", noOverlap: "no_overlap" } };
  return addOp(signature, { t, index, t_update: tUpdate }, options)[0];
}

/** Overwrites t with X where a mask is true. */
export function maskedUpdate_(
  t: Tensor,
  mask: Tensor,
  X: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "masked_update_", callee: maskedUpdate_, options: {} };
  return addOp(signature, { t, mask, X }, options)[0];
}

/** Overwrites t with exp(t). */
export function exp_(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "exp_", callee: exp_, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Overwrites t with relu(t). */
export function relu_(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "relu_", callee: relu_, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Overwrites t with gelu(t). */
export function gelu_(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "gelu_", callee: gelu_, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Overwrites t with geluerf(t). */
export function geluerf_(
  t: Tensor,
  options: OpOptions = {},
): Tensor {
  const signature = { op: "geluerf_", callee: geluerf_, options: {} };
  return addOp(signature, { t }, options)[0];
}

/** Overwrites t with swish(t). */
export function swish_(
  t: Tensor,
  options: OpOptions & {
    /** Scales the gate's argument. Default: 1. */
    alpha?: number;
  } = {},
): Tensor {
  const signature = { op: "swish_", callee: swish_, options: { alpha: "alpha" } };
  return addOp(signature, { t }, options)[0];
}
