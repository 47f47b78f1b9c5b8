// The benchmark's graphs. `limit` is the most that our time over onnxruntime's should be.
// Each `model` takes the shape of its first tensor: `shape` is timed, and `huge`, with 2^33
// elements, is only compiled.

import { existsSync, readFileSync } from "node:fs";
import { encodeModel, float32, int64, node } from "../scripts/lib/onnx.mjs";
import { sharedData } from "../scripts/lib/shared-data.mjs";

const GROUPS = 32;
const HUGE_MATRIX = [2 ** 17, 2 ** 16];
const HUGE_IMAGES = [2 ** 11, 64, 256, 256];

/** A model from x, a scale and a bias to a y of x's shape. */
const norm = (shape, parameterShape, rest) => ({
  inputs: { x: float32(shape), scale: float32(parameterShape), bias: float32(parameterShape) },
  outputs: { y: float32(shape) },
  ...rest,
});

export const cases = [
  {
    name: "scaled_add",
    limit: 1,
    shape: [2048, 2048],
    huge: HUGE_MATRIX,
    model: (shape) => ({
      inputs: { x: float32(shape), y: float32(shape) },
      weights: { a: float32([], [0.5]), b: float32([], [-1.25]) },
      nodes: [
        node("Mul", ["x", "a"], "ax"),
        node("Mul", ["y", "b"], "by"),
        node("Add", ["ax", "by"], "z"),
      ],
      outputs: { z: float32(shape) },
    }),
  },
  {
    name: "group_norm",
    limit: 0.8,
    shape: [8, 64, 56, 56],
    huge: HUGE_IMAGES,
    model: (shape) =>
      norm(shape, [shape[1]], {
        opset: 21,
        nodes: [
          node("GroupNormalization", ["x", "scale", "bias"], "y", { ints: { num_groups: GROUPS } }),
        ],
      }),
  },
  {
    name: "group_norm_instnorm",
    limit: 0.8,
    shape: [8, 64, 56, 56],
    huge: HUGE_IMAGES,
    model: (shape) =>
      norm(shape, [shape[1], 1, 1], {
        weights: {
          grouped: int64([3], [shape[0], GROUPS, -1]),
          full: int64([4], shape),
          ones: float32([GROUPS], Array(GROUPS).fill(1)),
          zeros: float32([GROUPS], Array(GROUPS).fill(0)),
        },
        nodes: [
          node("Reshape", ["x", "grouped"], "g"),
          node("InstanceNormalization", ["g", "ones", "zeros"], "n"),
          node("Reshape", ["n", "full"], "r"),
          node("Mul", ["r", "scale"], "m"),
          node("Add", ["m", "bias"], "y"),
        ],
      }),
  },
  {
    name: "layer_norm",
    limit: 1,
    shape: [512, 768],
    huge: HUGE_MATRIX,
    model: (shape) =>
      norm(shape, [shape[1]], { nodes: [node("LayerNormalization", ["x", "scale", "bias"], "y")] }),
  },
  {
    name: "lrn",
    limit: 0.6,
    shape: [8, 96, 55, 55],
    huge: HUGE_IMAGES,
    // Large enough that, at this alpha, a wrong window shows in the result.
    amplitude: 100,
    model: (shape) => ({
      inputs: { x: float32(shape) },
      nodes: [
        node("LRN", ["x"], "y", {
          ints: { size: 5 },
          floats: { alpha: 1e-4, beta: 0.75, bias: 1 },
        }),
      ],
      outputs: { y: float32(shape) },
    }),
  },
  {
    name: "random_normal",
    limit: 0.8,
    shape: [2048, 2048],
    huge: HUGE_MATRIX,
    isRandom: true,
    model: (shape) => ({
      nodes: [node("RandomNormal", [], "y", { ints: { shape }, floats: { seed: 42 } })],
      outputs: { y: float32(shape) },
    }),
  },
  {
    name: "matmul",
    limit: 1.6,
    shape: [512, 512],
    huge: HUGE_MATRIX,
    model: ([rows, inner]) => ({
      inputs: { a: float32([rows, inner]), b: float32([inner, 512]) },
      nodes: [node("MatMul", ["a", "b"], "c")],
      outputs: { c: float32([rows, 512]) },
    }),
  },
  {
    name: "conv3x3",
    limit: 2,
    shape: [1, 64, 56, 56],
    huge: HUGE_IMAGES,
    model: (shape) => ({
      inputs: { x: float32(shape), w: float32([shape[1], shape[1], 3, 3]) },
      nodes: [node("Conv", ["x", "w"], "y", { ints: { pads: [1, 1, 1, 1] } })],
      outputs: { y: float32(shape) },
    }),
  },
];

export const hasSharedModels = existsSync(sharedData("bench"));

/** The shared file when that folder is there, and otherwise our equivalent. */
export function modelBytes({ name, model, shape }) {
  return hasSharedModels
    ? readFileSync(sharedData("bench", `${name}.onnx`))
    : encodeModel(model(shape));
}
