// Gives a tensor the values of a .npy, .pb or CSV file.

import { runInputs } from "../document/bodies";
import { setRecipe, setShape, setType } from "../document/edits";
import { findFed, findSource } from "../document/queries";
import type { DataFile, GraphDocument, SourceEntry } from "../document/types";
import { engine } from "../engine/client";
import { asProblem } from "../engine/failure";
import { formatList } from "../lib/format";
import { isSameName, withoutEnding } from "../lib/paths";
import { elementCount } from "../lib/shape";
import { showAlert } from "./alerts";
import { currentGraph, currentWholeGraph, editGraph } from "./document";
import { select, useView } from "./view";

/** For a table this is only a guess. The library's reader has the last word. */
const shapeSuits = (file: DataFile, { shape }: SourceEntry) =>
  file.dtype
    ? String(file.shape) === String(shape)
    : elementCount(file.shape) === elementCount(shape);

const typeSuits = (file: DataFile, { dtype }: SourceEntry) => (file.dtype ?? dtype) === dtype;

const describe = ({ dtype, shape }: DataFile | SourceEntry) =>
  `${dtype ?? "a table of"} ${formatList(shape)}`;

/** How a file differs from its tensor, and the offer to make the tensor like it. */
export function mismatchOf(
  file: DataFile,
  tensor: SourceEntry,
  { dtype = file.dtype, shape = shapeSuits(file, tensor) ? tensor.shape : file.shape } = {},
) {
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

const namesakesOf = <T extends { name: string }>(fileName: string, tensors: T[]) =>
  tensors.filter(({ name }) => isSameName(name, withoutEnding(fileName)));

/** The input that a file's name points to: its namesake, or the Nth for ONNX's `input_N.pb` and NumPy's `arr_N`. */
export function addressee<T extends { name: string }>(fileName: string, inputs: T[]) {
  const at = (pattern: RegExp) => inputs[Number(pattern.exec(fileName)?.[1])];
  return at(/^input_(\d+)\.pb$/i) ?? namesakesOf(fileName, inputs)[0] ?? at(/^arr_(\d+)\.npy$/);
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
  const inputs = runInputs(currentWholeGraph());
  const selected = tensors.filter(
    ({ name }) => subject?.kind === "tensor" && subject.name === name,
  );
  const named = namesakesOf(file.name, tensors);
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

/** Why the tensor cannot take the file's values, if it cannot. */
const refusalOf = (file: DataFile, tensor: SourceEntry) =>
  engine("checkData", tensor, file).then(
    () => undefined,
    (error) => asProblem(error).message,
  );

async function give(file: DataFile, tensor: SourceEntry) {
  const title = `Could not load ${file.name} into ${tensor.name}`;
  // The tensor's ops expect its float type, so only the shape is offered.
  const keepsType = [file, tensor].every(({ dtype }) => dtype?.startsWith("float"));
  const reshaping = mismatchOf(file, tensor, {
    dtype: keepsType ? tensor.dtype : file.dtype,
    shape: file.shape,
  });
  // Any value suits float64, so a table that is refused as that has the wrong shape.
  const misshapen = file.dtype
    ? !shapeSuits(file, tensor) && reshaping?.message
    : await refusalOf(file, { ...tensor, dtype: "float64" });
  if (misshapen) return showAlert({ title, details: [misshapen], action: reshaping?.action });
  const { shape } = tensor;
  const refusal = await refusalOf(file, tensor);
  if (refusal) {
    const { action } = mismatchOf(file, tensor, { dtype: file.dtype ?? "float32", shape }) ?? {};
    return showAlert({ title, details: [refusal], action });
  }
  const mismatch = mismatchOf(file, tensor, { shape });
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
    const arrays = await engine("readArrays", archive);
    const fed = [...runInputs(currentWholeGraph()), { name: tensor }];
    const array =
      arrays.length === 1
        ? arrays[0]
        : arrays.find(({ name }) => addressee(name, fed)?.name === tensor);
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
