// A run's inputs: from the user's files, or else made up.

import { type Like, withType } from "../conform.js";
import { checkFile } from "../files.js";
import { type HostTensor, type Ir, readTensor } from "../index.js";
import { arraysOf, readArrays, readTensors } from "../npz.js";
import { isZip } from "../zip.js";
import { aboutFile, CliError } from "./failure.js";
import type { InputFile, ModelFlags } from "./flags.js";
import { makeUpInputs } from "./made-up.js";
import type { Model, Tensors } from "./model.js";
import { remark } from "./print.js";
import { readBytes } from "./reading.js";

type Input = Like & { name: string };

const note = (text: string) => remark("note", text);

export const readTensorFile = (file: string): HostTensor =>
  aboutFile(file, () => readTensor(readBytes(file)));

function readFile({ name, file }: InputFile, inputs: Input[]): [string, HostTensor][] {
  const bytes = readBytes(file, (opening, size) => isZip(opening) || checkFile(opening, size));
  const onNotice = (text: string) => note(`${file}: ${text}`);
  if (name === undefined) return Object.entries(readTensors(bytes, { like: inputs, onNotice }));
  const like = inputs.find((input) => input.name === name);
  if (!isZip(bytes)) return [[name, readTensor(bytes, { like, onNotice })]];
  const arrays = arraysOf(bytes);
  const entry = arrays.size === 1 ? [...arrays.values()][0] : arrays.get(name);
  if (entry) return readArrays(bytes, [[name, entry, like]], onNotice);
  const keys = [...arrays.keys()].join(", ");
  throw new CliError("invalid_input", `${file} has no array "${name}"; its arrays are ${keys}`);
}

/** The files of `--input`, each in its input's type. */
export function readInputs(model: Model, { input = [], shape, dim }: ModelFlags): Tensors {
  const sized = (size: number | string) => (typeof size === "string" && dim?.get(size)) || size;
  const inputs = model.inputs.map(({ name, dtype, shape: declared }) => ({
    name,
    dtype,
    shape: shape?.get(name) ?? declared.map(sized),
  }));
  const tensors: Tensors = new Map();
  for (const given of input) {
    for (const [name, tensor] of aboutFile(given.file, () => readFile(given, inputs))) {
      if (tensors.has(name)) {
        throw new CliError("invalid_input", `input "${name}" is given again in ${given.file}`);
      }
      tensors.set(name, tensor);
    }
  }
  return tensors;
}

/** A value for each of the graph's inputs, and the names of those that were made up. */
export function completeInputs(ir: Ir, given: Tensors): { inputs: Tensors; madeUp: string[] } {
  const { tensors, note: kinds } = makeUpInputs(ir, given);
  const madeUp = [...tensors.keys()];
  if (madeUp.length > 0) note(kinds);
  for (const input of ir.inputs) {
    const tensor = given.get(input.name);
    // The type of a gradient's input is not known until the graph is built.
    if (tensor) tensors.set(input.name, withType(tensor, input, note));
  }
  return { inputs: tensors, madeUp };
}
