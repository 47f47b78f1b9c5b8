// A benchmark's graph in another type or at another size.

import { encodeModel, node } from "../../scripts/lib/onnx.mjs";

const ONNX_FLOAT16 = 10;

/** Every float32 tensor becomes float16, inputs and outputs too. */
export function inFloat16({ model, shape }) {
  const { inputs = {}, weights = {}, outputs, nodes, ...rest } = model(shape);
  const halved = (tensor) =>
    tensor.dtype === "float32" ? { ...tensor, dtype: "float16" } : tensor;
  const retyped = (named) =>
    Object.fromEntries(Object.entries(named).map(([name, tensor]) => [name, halved(tensor)]));
  const { attribute: dtype } = node("", [], "", { ints: { dtype: ONNX_FLOAT16 } });
  return encodeModel({
    ...rest,
    inputs: retyped(inputs),
    weights: retyped(weights),
    outputs: retyped(outputs),
    nodes: nodes.map((op) =>
      op.opType === "RandomNormal" ? { ...op, attribute: [...op.attribute, ...dtype] } : op,
    ),
  });
}

/** The first axis grows by a factor. */
export const enlarged = ({ model, shape: [first, ...others] }, factor) =>
  encodeModel(model([first * factor, ...others]));
