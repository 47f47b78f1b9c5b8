// Small graphs and models that several test files use.

import { float32, int64, node } from "../../../scripts/lib/onnx.mjs";

export const graphFile = (fields) => ({
  format: "tilescope-graph",
  version: 1,
  ops: [],
  ...fields,
});

export const input = (name, dtype, shape, rest) => ({ name, kind: "input", dtype, shape, ...rest });

/** z = 2x − y. */
export const scaledAddGraph = (shape = [2, 3], rest = {}) =>
  graphFile({
    tensors: [input("x", "float32", shape), input("y", "float32", shape)],
    ops: [{ op: "scaled_add", inputs: { X: "x", Y: "y" }, attrs: { a: 2, b: -1 }, outputs: ["z"] }],
    outputs: ["z"],
    ...rest,
  });

/** y = x · w over a symbolic batch, with w as given: inline, or in an external file. */
export const batchModel = (w = float32([3], [1, 10, 100])) => ({
  inputs: { x: float32(["batch", 3]) },
  weights: { w },
  nodes: [node("Mul", ["x", "w"], "y")],
  outputs: { y: float32(["batch", 3]) },
});

export const externalWeight = (external) => ({ ...float32([3]), external });

/** Its input `shape` decides the shape of its output. */
export const reshapeModel = {
  inputs: { x: float32([6]), shape: int64([2]) },
  nodes: [node("Reshape", ["x", "shape"], "y")],
  outputs: { y: float32(["rows", "columns"]) },
};

/** y = x · w, whose weight has no values. */
export const matmulGraph = (rest = {}) =>
  graphFile({
    tensors: [
      input("x", "float32", [64, 128]),
      { name: "w", kind: "variable", dtype: "float32", shape: [128, 128] },
    ],
    ops: [{ op: "matmul", name: "dense", inputs: { lhs: "x", rhs: "w" }, outputs: ["y"] }],
    outputs: ["y"],
    ...rest,
  });

/** Two dense layers over a symbolic batch. */
export function denseModel() {
  const weight = float32([32, 32], Array(1024).fill(0.03125));
  return {
    inputs: { x: float32(["batch", 32]) },
    weights: { v: weight, w: weight },
    nodes: [
      node("MatMul", ["x", "v"], "h", { name: "first" }),
      node("Tanh", ["h"], "t", { name: "squash" }),
      node("MatMul", ["t", "w"], "y", { name: "second" }),
    ],
    outputs: { y: float32(["batch", 32]) },
  };
}
