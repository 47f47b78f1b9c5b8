// Gives a tensor the values of a .npy, .pb or CSV file.

import { runInputs } from "../document/bodies";
import { setRecipe, setShape, setType } from "../document/edits";
import { findFed, findSource } from "../document/queries";
import type { DataFile, GraphDocument, SourceEntry } from "../document/types";
import { engine } from "../engine/client";
import { asProblem } from "../engine/failure";
import { formatList } from "../lib/format";
import { elementCount } from "../lib/shape";
import { showAlert } from "./alerts";
import { currentGraph, currentWholeGraph, editGraph } from "./document";
import { select, useView } from "./view";

/** A table has two axes, so it also suits a tensor whose rows it lists, or all in one line. */
function shapeSuits(file: DataFile, { shape }: SourceEntry): boolean {
  if (file.dtype) return String(file.shape) === String(shape);
  const [rows, columns] = file.shape;
  const width = shape.findLast((size) => size !== 1);
  const isLine = rows === 1 || columns === 1;
  return elementCount(file.shape) === elementCount(shape) && (isLine || columns === width);
}

const typeSuits = (file: DataFile, { dtype }: SourceEntry) => (file.dtype ?? dtype) === dtype;

const describe = ({ dtype, shape }: DataFile | SourceEntry) =>
  `${dtype ?? "a table of"} ${formatList(shape)}`;

/** How a file differs from its tensor, and the offer to make the tensor like it. */
export function mismatchOf(file: DataFile, tensor: SourceEntry, dtype = file.dtype) {
  const shape = shapeSuits(file, tensor) ? tensor.shape : file.shape;
  const wanted = { ...tensor, dtype: dtype ?? tensor.dtype, shape };
  if (describe(wanted) === describe(tensor)) return undefined;
  const adopt = (graph: GraphDocument) => {
    const changed = setType(setShape(graph, tensor, shape), tensor.name, wanted.dtype);
    return setRecipe(changed, tensor.name, file);
  };
  const perform = () => {
    showAlert(undefined);
    if (editGraph(adopt)) select({ kind: "tensor", name: tensor.name });
  };
  return {
    message: `${file.name} holds ${describe(file)}, and ${tensor.name} is ${describe(tensor)}.`,
    // The type and shape of a gradient follow from the forward graph.
    action: findSource(currentGraph(), tensor.name) && {
      label: `Make ${tensor.name} ${describe(wanted)}`,
      perform,
    },
  };
}

/** The input that a file's name points to: its namesake, or the Nth for ONNX's `input_N.pb`. */
export function addressee<T extends { name: string }>(fileName: string, inputs: T[]) {
  const [, position] = /^input_(\d+)\.pb$/i.exec(fileName) ?? [];
  const stem = fileName.replace(/\.[^.]*$/, "");
  return position === undefined
    ? inputs.find(({ name }) => name === stem)
    : inputs[Number(position)];
}

/**
 * Gives inputs the files that are addressed to them and suit them exactly, all in one change.
 * `others` are the files that need a guess or a word to the user.
 */
export async function withInputFiles(before: GraphDocument, files: File[]) {
  let graph = before;
  const others: File[] = [];
  for (const file of files) {
    const input = addressee(file.name, runInputs(graph));
    const data = input && (await engine("readData", file).catch(() => undefined));
    if (data?.dtype === input?.dtype && data && input && shapeSuits(data, input)) {
      graph = setRecipe(graph, input.name, data);
    } else others.push(file);
  }
  return { graph, others };
}

/** The tensor that a file without an address is most likely meant for, if one stands out. */
function tensorFor(file: DataFile): SourceEntry | undefined {
  const { tensors } = currentWholeGraph();
  const { subject } = useView.getState();
  const stem = file.name.replace(/\.[^.]*$/, "");
  const inputs = runInputs(currentWholeGraph());
  const selected = tensors.filter(
    ({ name }) => subject?.kind === "tensor" && subject.name === name,
  );
  const named = tensors.filter(({ name }) => name === stem);
  const fitting = (some: SourceEntry[]) => some.filter((tensor) => shapeSuits(file, tensor));
  const guesses = [
    fitting(named),
    fitting([addressee(file.name, inputs) ?? []].flat()),
    fitting(selected),
    fitting(inputs),
    fitting(inputs).filter((tensor) => typeSuits(file, tensor)),
    named,
    selected,
    inputs,
    inputs.length === 0 ? fitting(tensors) : [],
  ];
  return guesses.find((some) => some.length === 1)?.[0];
}

const WEIGHTS_AS_STORED =
  "Precision counts what an input loses by that, but not what a weight does.";

async function give(file: DataFile, tensor: SourceEntry) {
  const title = `Could not load ${file.name} into ${tensor.name}`;
  const mismatch = mismatchOf(file, tensor);
  if (mismatch && !shapeSuits(file, tensor)) {
    // The tensor's ops expect its float type, so only the shape is offered.
    const keepsType = [file, tensor].every(({ dtype }) => dtype?.startsWith("float"));
    const { action } = mismatchOf(file, tensor, keepsType ? tensor.dtype : file.dtype) ?? {};
    return showAlert({ title, details: [mismatch.message], action });
  }
  try {
    await engine("checkData", tensor, file);
  } catch (error) {
    const { action } = mismatchOf(file, tensor, file.dtype ?? "float32") ?? {};
    return showAlert({ title, details: [asProblem(error).message], action });
  }
  showAlert(
    mismatch && {
      title: `${file.name} was converted to ${tensor.dtype}`,
      details: [mismatch.message, ...(tensor.kind === "input" ? [] : [WEIGHTS_AS_STORED])],
      isNotice: true,
      action: mismatch.action,
    },
  );
  if (
    editGraph((graph) => setRecipe(graph, tensor.name, file)) &&
    findSource(currentWholeGraph(), tensor.name)
  ) {
    select({ kind: "tensor", name: tensor.name });
  }
}

/** An archive's array of the tensor's name, or its only one. */
async function loadFromArchive(archive: File, tensor: string) {
  try {
    const arrays = await engine("unzip", archive);
    const array =
      arrays.length === 1 ? arrays[0] : arrays.find(({ name }) => name === `${tensor}.npy`);
    if (!array) throw new Error(`It has no array called ${tensor}.`);
    await loadInputFile(array, tensor);
  } catch (error) {
    showAlert({ title: `Could not load ${archive.name}`, details: [asProblem(error).message] });
  }
}

/** Without a `tensor`, the file goes to its namesake, the selected tensor or the input it fits. */
export async function loadInputFile(file: File, tensor?: string): Promise<void> {
  if (/\.npz$/i.test(file.name) && tensor !== undefined) return loadFromArchive(file, tensor);
  const title = `Could not load ${file.name}`;
  let data: DataFile;
  try {
    data = await engine("readData", file);
  } catch (error) {
    return showAlert({ title, details: [asProblem(error).message] });
  }
  const target = tensor === undefined ? tensorFor(data) : findFed(currentWholeGraph(), tensor);
  if (target) return give(data, target);
  const advice = "Select the input, variable or constant that it is for, and load it again.";
  showAlert({ title, details: [`It holds ${describe(data)}. ${advice}`] });
}
