// A run's inputs: from the user's files, or else made up.

import { generateTensor, type HostTensor, type Ir, type NamedSpec, readTensor } from "../index.js";
import { aboutFile, CliError } from "./failure.js";
import { readBytes } from "./files.js";
import type { InputFile } from "./flags.js";
import { isFloat, type Model, type Tensors } from "./model.js";
import { isArchive, readArchive } from "./npz.js";

const parse = (place: string, bytes: Uint8Array) => aboutFile(place, () => readTensor(bytes));

export const readTensorFile = (file: string): HostTensor => parse(file, readBytes(file));

function readFile({ name, file }: InputFile, model: Model): [string, HostTensor][] {
  const bytes = readBytes(file);
  if (name !== undefined && !isArchive(bytes)) return [[name, parse(file, bytes)]];
  const arrays = [...readArchive(file, bytes)];
  const chosen = arrays.filter(
    ([key]) => name === undefined || key === name || arrays.length === 1,
  );
  if (chosen.length === 0) {
    const keys = arrays.map(([key]) => key).join(", ");
    throw new CliError("invalid_input", `${file} has no array "${name}"; its arrays are ${keys}`);
  }
  // numpy.savez numbers the arrays that it is given without names.
  const inputOf = (key: string) =>
    model.inputs.find((input) => input.name === key) ??
    model.inputs.find((_, position) => key === `arr_${position}`);
  return chosen.map(([key, npy]) => [
    name ?? inputOf(key)?.name ?? key,
    parse(`${file}, array "${key}"`, npy),
  ]);
}

export function readInputs(model: Model, files: InputFile[] = []): Tensors {
  const tensors: Tensors = new Map();
  for (const given of files) {
    for (const [name, tensor] of readFile(given, model)) {
      if (tensors.has(name)) {
        throw new CliError("invalid_input", `input "${name}" is given again in ${given.file}`);
      }
      tensors.set(name, tensor);
    }
  }
  return tensors;
}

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
