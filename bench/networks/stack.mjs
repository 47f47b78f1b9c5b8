// A model of any depth and width: residual blocks of a norm and two linear layers, without weights.

import { encodeModel, float32, node } from "../../scripts/lib/onnx.mjs";

export const OPS_PER_BLOCK = 8;

export function stack({ blocks, tokens, width, hidden }) {
  const [weights, nodes] = [{}, []];
  for (let block = 0; block < blocks; block++) {
    const named = (name) => `block${block}.${name}`;
    const weight = (name, shape) => {
      weights[named(name)] = { ...float32(shape), external: "absent.bin" };
      return named(name);
    };
    const add = (op, inputs, name = named(nodes.length)) => {
      nodes.push(node(op, inputs, name));
      return name;
    };
    const x = `x${block}`;
    const normed = add("LayerNormalization", [
      x,
      weight("gain", [width]),
      weight("shift", [width]),
    ]);
    const up = add("MatMul", [normed, weight("up", [width, hidden])]);
    const biased = add("Add", [up, weight("up bias", [hidden])]);
    const gated = add("Mul", [biased, add("Sigmoid", [biased])]);
    const down = add("MatMul", [gated, weight("down", [hidden, width])]);
    add("Add", [add("Add", [down, weight("down bias", [width])]), x], `x${block + 1}`);
  }
  const shape = float32([tokens, width]);
  return encodeModel({ inputs: { x0: shape }, weights, nodes, outputs: { [`x${blocks}`]: shape } });
}
