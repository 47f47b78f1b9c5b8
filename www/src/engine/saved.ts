// The reverse of `completeFile`: from a saved file back to the recipes and the switch behind it.

import { readTensor } from "tilescope";
import { gradientsIn, type ParsedFile } from "../document/adopt";
import { forwardName, gradientName } from "../document/gradients";
import type { DataFile, GraphDocument, SourceEntry } from "../document/types";
import { digestOf, tryFromBase64 } from "../lib/bytes";
import { isRecord, own, withEntry } from "../lib/collections";
import { blobOf } from "./blobs";
import { filled, packAsBase64 } from "./data";
import { asProblem, badFile } from "./failure";

type Ops = NonNullable<ParsedFile["ops"]>;

const isText = (bytes: Uint8Array, name: string) => bytes[0] !== 0x93 && !/\.pb$/i.test(name);

/** Throws if the bytes are not a tensor's. */
export function readDataFile(name: string, bytes: Uint8Array): DataFile {
  const { dtype, shape } = readTensor(bytes);
  return {
    kind: "file",
    name,
    digest: digestOf(bytes),
    dtype: isText(bytes, name) ? undefined : dtype,
    shape,
    contents: blobOf(bytes),
  };
}

function unpacked(tensor: string, recipe: unknown) {
  if (!isRecord(recipe) || recipe.kind !== "file" || typeof recipe.base64 !== "string")
    return recipe;
  try {
    const bytes = tryFromBase64(recipe.base64);
    if (!bytes) throw badFile("it is not base64");
    return readDataFile(typeof recipe.name === "string" ? recipe.name : "a file", bytes);
  } catch (error) {
    const cause = asProblem(error).message;
    throw badFile(`The data of ${tensor}, under ui.data, is damaged: ${cause}`, { tensor });
  }
}

export function unpackFiles(file: ParsedFile): ParsedFile {
  const { ui } = file;
  if (!isRecord(ui) || !isRecord(ui.data)) return file;
  const recipes = Object.entries(ui.data).map(([name, recipe]) => [name, unpacked(name, recipe)]);
  return { ...file, ui: { ...ui, data: Object.fromEntries(recipes) } };
}

function recipeGives(graph: GraphDocument, entry: SourceEntry) {
  try {
    const { data } = filled(graph, { ...entry, data: undefined }, packAsBase64);
    return JSON.stringify(data) === JSON.stringify(entry.data);
  } catch {
    return false;
  }
}

/** A weight goes back to its recipe if that still gives its values. Otherwise the values win. */
export function restoreRecipes(graph: GraphDocument): GraphDocument {
  let { data } = graph.ui;
  const tensors = graph.tensors.map((entry) => {
    if (entry.data === undefined || !own(data, entry.name)) return entry;
    if (recipeGives(graph, entry)) return { ...entry, data: undefined };
    data = withEntry(data, entry.name);
    return entry;
  });
  return { ...graph, tensors, ui: { ...graph.ui, data } };
}

const listOf = <T>(value: T[] | undefined) => (Array.isArray(value) ? value : []);

/**
 * Splits a file that has the gradients switch into its forward graph, the ops that were derived,
 * and the switch. If other ops build on the gradients, all stay as plain ops and the switch goes.
 */
export function foldGradients(file: ParsedFile) {
  const gradients = gradientsIn(file.ui);
  const lists = [file.tensors ?? [], file.ops ?? []];
  const isWellFormed = lists.every((list) => Array.isArray(list) && list.every(isRecord));
  if (!gradients || !isWellFormed || !Array.isArray(file.outputs)) return undefined;
  const plain = { ...file, ui: { ...(file.ui as object), gradients: undefined } };
  const seed = gradientName(gradients.of);
  const [tensors, all] = [listOf(file.tensors), listOf(file.ops)];

  const hasSeed = tensors.some(({ name }) => name === seed);
  const isDerived = ({ scope }: Ops[number]) => hasSeed && forwardName(scope) !== undefined;
  const ops = all.filter(isDerived);
  if (ops.length === 0) return { forward: plain, ops, ui: { gradients } };

  const derived = new Set<unknown>([seed, ...ops.flatMap(({ outputs }) => listOf(outputs))]);
  const rest = all.filter((op) => !isDerived(op));
  const buildsOnThem = rest.some(({ inputs }) =>
    Object.values(inputs ?? {}).some((name) => derived.has(name)),
  );
  if (buildsOnThem) return { forward: plain, ops, ui: { gradients: undefined } };
  const forward: ParsedFile = {
    ...plain,
    tensors: tensors.filter(({ name }) => name !== seed),
    ops: rest,
    outputs: file.outputs.filter((name) => !derived.has(name)),
  };
  const mapping = tensors.find(({ name }) => name === seed)?.mapping;
  if (mapping) forward.mappings = { [seed]: mapping, ...file.mappings };
  return { forward, ops, ui: { gradients } };
}

export function sameOps(a: Ops, b: Ops) {
  const essence = (ops: Ops) =>
    JSON.stringify(ops.map(({ op, inputs, attrs, outputs }) => [op, inputs, attrs, outputs]));
  return essence(a) === essence(b);
}
