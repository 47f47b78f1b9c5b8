import { toJson } from "./arguments.js";
import type { Misfit } from "./generated/types.js";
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
export function toFloat32(
  ir: Ir,
  options: {
    from: readonly (Tensor | string)[];
    /** @internal Casts a weight that would otherwise be converted, which saves the searches memory. */
    keepWeights?: boolean;
  },
): Ir {
  const request = toJson(options, "invalid_option", "the options of toFloat32");
  return storedGraphOf(ir, "toFloat32").withWeights((graph) => Ir.adopt(graph.toFloat32(request)));
}

/**
 * A new Ir in float16 where it was float32, but for its inputs and for the ops that `keepFloat32`
 * gives by name, kind or scope. Names stay. `misfits` has the values that float16 cannot hold.
 */
export function toFloat16(
  ir: Ir,
  options: { keepFloat32?: readonly string[] } = {},
): Ir & { readonly misfits: Misfit[] } {
  const request = toJson(options, "invalid_option", "the options of toFloat16");
  const misfits: Misfit[] = [];
  const stored = storedGraphOf(ir, "toFloat16");
  const converted = stored.withWeights((graph) => Ir.adopt(graph.toFloat16(request, misfits)));
  return Object.assign(converted, { misfits });
}
