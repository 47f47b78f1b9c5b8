// Models that do not fit, or do not survive float16, each for a reason of its own.

import { generateTensor } from "tilescope";
import { encodeModel, float32, node } from "../../../scripts/lib/onnx.mjs";
import { graphFile, input } from "./graphs.js";

/** Two tensors, each whole on a tile that is too small for it. */
export const crowdedGraph = graphFile({
  tensors: ["a", "b"].map((name, tile) =>
    input(name, "float32", [200_000], { mapping: { kind: "tile", tile } }),
  ),
  ops: [{ op: "add", inputs: { lhs: "a", rhs: "b" }, outputs: ["y"] }],
  outputs: ["y"],
  session: { tiles: 16 },
});

/** Layers of one width over a symbolic batch, with no data for their weights. */
export function stackModel(layers, width) {
  const names = Array.from({ length: layers }, (_, layer) => `w${layer}`);
  const weight = { ...float32([width, width]), external: "absent.bin" };
  return encodeModel({
    inputs: { h0: float32(["batch", width]) },
    weights: Object.fromEntries(names.map((name) => [name, weight])),
    nodes: names.map((name, layer) => node("MatMul", [`h${layer}`, name], `h${layer + 1}`)),
    outputs: { [`h${layers}`]: float32(["batch", width]) },
  });
}

/** Three faults of float16 that have nothing to do with each other, beside ops that are harmless. */
export function faultyModel() {
  const step = (op, inputs, name) => node(op, inputs, `${name}.out`, { name });
  const rows = float32(["batch", 32]);
  return encodeModel({
    inputs: { x: rows },
    weights: { big: float32([], [400]), tiny: float32([], [1e-5]), offset: float32([], [3000]) },
    nodes: [
      step("Mul", ["x", "big"], "grow"),
      step("Mul", ["grow.out", "grow.out"], "square"),
      step("Sqrt", ["square.out"], "root"),
      step("Add", ["x", "offset"], "add"),
      step("Sub", ["add.out", "offset"], "sub"),
      step("Mul", ["x", "tiny"], "shrink"),
      step("Mul", ["shrink.out", "tiny"], "vanish"),
      step("Log", ["vanish.out"], "log"),
      step("Tanh", ["x"], "calm"),
      step("Add", ["calm.out", "x"], "harmless"),
    ],
    outputs: Object.fromEntries(
      ["root", "sub", "log", "harmless"].map((name) => [`${name}.out`, rows]),
    ),
  });
}

export const faultyInputs = (batch, seed) => ({
  x: generateTensor(float32([batch, 32]), { kind: "uniform", low: 0.5, high: 2, seed }),
});
