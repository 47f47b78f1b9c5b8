// node scripts/write-onnx-example.mjs [FOLDER]
// Writes examples/onnx/norm_block. Its expected output follows the formulas of the ONNX
// specification in plain float64, and owes nothing to the engine.

import { float32, int64, node, writeCase } from "./lib/onnx.mjs";
import { fromRoot } from "./lib/process.mjs";
import { uniformSource } from "./lib/random.mjs";

const [BATCH, CHANNELS, SIDE, GROUPS, FEATURES] = [2, 8, 6, 4, 10];
const PIXELS = SIDE * SIDE;
const EPSILON = Math.fround(1e-5);
const LRN = { size: 3, alpha: 0.5, beta: 0.75, bias: 2 };

const range = (length) => Array.from({ length }, (_, i) => i);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const channelOf = (i) => Math.floor(i / PIXELS) % CHANNELS;

/** Gives each run of `length` values mean 0 and variance 1. */
function standardise(values, length) {
  return range(values.length / length).flatMap((run) => {
    const part = values.slice(run * length, (run + 1) * length);
    const mean = sum(part) / length;
    const variance = sum(part.map((value) => (value - mean) ** 2)) / length;
    return part.map((value) => (value - mean) / Math.sqrt(variance + EPSILON));
  });
}

function lrn(values) {
  const offsets = range(LRN.size).map((k) => k - Math.floor((LRN.size - 1) / 2));
  return values.map((value, i) => {
    const near = offsets.filter((k) => channelOf(i) + k >= 0 && channelOf(i) + k < CHANNELS);
    const squares = sum(near.map((k) => values[i + k * PIXELS] ** 2));
    return value / (LRN.bias + (LRN.alpha / LRN.size) * squares) ** LRN.beta;
  });
}

function project(values, matrix) {
  return range(BATCH * CHANNELS).flatMap((row) =>
    range(FEATURES).map((column) =>
      sum(range(PIXELS).map((k) => values[row * PIXELS + k] * matrix[k * FEATURES + column])),
    ),
  );
}

function reference(x, { group_scale, group_bias, projection, layer_scale, layer_bias }) {
  const grouped = standardise([...x.data], (CHANNELS / GROUPS) * PIXELS).map(
    (value, i) => value * group_scale.data[channelOf(i)] + group_bias.data[channelOf(i)],
  );
  return standardise(project(lrn(grouped), projection.data), FEATURES).map(
    (value, i) => value * layer_scale.data[i % FEATURES] + layer_bias.data[i % FEATURES],
  );
}

const uniform = uniformSource(1472);
const random = (shape, low, high) => float32(shape, uniform(shape, low, high));

const x = random([BATCH, CHANNELS, SIDE, SIDE], -2, 3);
const weights = {
  group_scale: random([CHANNELS], 0.5, 1.5),
  group_bias: random([CHANNELS]),
  rows_shape: int64([3], [BATCH, CHANNELS, PIXELS]),
  projection: random([PIXELS, FEATURES]),
  layer_scale: random([FEATURES], 0.5, 1.5),
  layer_bias: random([FEATURES]),
};
const y = float32([BATCH, CHANNELS, FEATURES], reference(x, weights));

const { size, ...lrnFloats } = LRN;
const nodes = [
  node("GroupNormalization", ["x", "group_scale", "group_bias"], "grouped", {
    ints: { num_groups: GROUPS },
  }),
  node("LRN", ["grouped"], "damped", { ints: { size }, floats: lrnFloats }),
  node("Reshape", ["damped", "rows_shape"], "rows"),
  node("MatMul", ["rows", "projection"], "features"),
  node("LayerNormalization", ["features", "layer_scale", "layer_bias"], "y"),
];
const data = { inputs: { x }, outputs: { y } };
const folder = process.argv[2] ?? fromRoot("examples", "onnx", "norm_block");
writeCase(folder, { opset: 21, weights, nodes, ...data }, [data]);
