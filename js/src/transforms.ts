import { toJson } from "./arguments.js";
import { Ir, storedGraphOf } from "./ir.js";
import type { Tensor } from "./tensor.js";

/**
 * A new Ir with the further input `<of>.grad`, and an output `<name>.grad` for each of `wrt`: by
 * default every float input and variable that `of` depends on.
 */
export function withGradients(
  ir: Ir,
  options: { of: Tensor | string; wrt?: readonly (Tensor | string)[] },
): Ir {
  const request = toJson(options, "invalid_option", "the options of withGradients");
  const stored = storedGraphOf(ir, "withGradients");
  return stored.withWeights((graph) => Ir.adopt(graph.withGradients(request)));
}

/**
 * A new Ir in which the tensors of `from`, and all that follows from them, are float32 where they
 * were float16. Names stay, and a float16 operand is cast to a tensor `<name>.float32`.
 */
export function toFloat32(ir: Ir, options: { from: readonly (Tensor | string)[] }): Ir {
  const request = toJson(options, "invalid_option", "the options of toFloat32");
  return storedGraphOf(ir, "toFloat32").withWeights((graph) => Ir.adopt(graph.toFloat32(request)));
}
