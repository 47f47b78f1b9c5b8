// Values for the inputs that the user did not give.

import { generateTensor, type HostTensor, type Ir, type NamedSpec } from "../index.js";
import { isFloat, type Tensors } from "./model.js";

const RANDOM = "seeded random values";

/** Language models have inputs that random numbers would make nonsense of, under these names. */
function kindOf(input: NamedSpec) {
  const { name } = input;
  if (/attention_mask/i.test(name)) return "ones";
  if (isFloat(input)) return RANDOM;
  if (/padding_mask|token_type|segment_ids/i.test(name)) return "zeros";
  if (/mask/i.test(name)) return "ones";
  return /position_ids|cache_position/i.test(name) ? "positions from 0" : RANDOM;
}

function makeUp(input: NamedSpec, seed: number): HostTensor {
  const kind = kindOf(input);
  if (kind === "ones" || kind === "zeros") {
    return generateTensor(input, { kind: "constant", value: Number(kind === "ones") });
  }
  if (kind === "positions from 0") {
    const tensor = generateTensor(input, { kind: "ramp" });
    const length = input.shape.at(-1) ?? 1;
    for (let at = length; at < tensor.data.length; at += length)
      tensor.data.copyWithin(at, 0, length);
    return tensor;
  }
  if (isFloat(input)) return generateTensor(input, { kind: "normal", seed });
  // Small positive integers suit every integer type, are safe divisors, and lie in any vocabulary.
  const [low, high] = input.dtype === "bool" ? [0, 1] : [1, 9];
  return generateTensor(input, { kind: "uniform", low, high, seed });
}

/**
 * Values for the inputs that were not given, and a note that says so. An input's seed is its
 * position, so giving one input leaves the others as they were.
 */
export function makeUpInputs(ir: Ir, given: Tensors): { tensors: Tensors; note: string } {
  const tensors: Tensors = new Map();
  const byKind = new Map<string, string[]>();
  for (const [seed, input] of ir.inputs.entries()) {
    if (given.has(input.name)) continue;
    tensors.set(input.name, makeUp(input, seed));
    byKind.set(kindOf(input), [...(byKind.get(kindOf(input)) ?? []), input.name]);
  }
  const note = [...byKind].map(([kind, names]) => `${kind} for ${names.join(", ")}`).join("; ");
  return { tensors, note };
}
