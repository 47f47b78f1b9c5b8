// Helpers for tests of ONNX import.

import { generateTensor, load } from "tilescope";
import { encodeModel, float32, int64, node } from "../../../scripts/lib/onnx.mjs";
import { open } from "./api.js";

export const random = (shape, seed) =>
  generateTensor({ dtype: "float32", shape }, { kind: "normal", seed });

/** A model whose inputs are all weights, and whose outputs are declared loosely. */
export function model(opset, weights, nodes, outputs = ["y"], rest = {}) {
  const declared = Object.fromEntries(outputs.map((name) => [name, float32(["any"])]));
  return encodeModel({ opset, weights, nodes, outputs: declared, ...rest });
}

export const run = (bytes, options) => open(load(bytes, options)).run();

export const constant = (name, value) => node("Constant", [], name, { tensors: { value } });

export const list = (...values) => int64([values.length], values);

/** The ops of an imported model, as its graph file has them. */
export const opsOf = (ir) => JSON.parse(JSON.stringify(ir)).ops;

export const kindsOf = (ir) => opsOf(ir).map(({ op }) => op);
