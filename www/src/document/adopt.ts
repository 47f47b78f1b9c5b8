import type { Validation } from "tilescope";
import { isRecord } from "../lib/collections";
import { freshName, operandsOf, tensorNames } from "./queries";
import { GENERATORS } from "./recipes";
import {
  EMPTY_DOCUMENT,
  type GraphDocument,
  type OpEntry,
  type PageData,
  type Point,
  type Recipe,
} from "./types";

/** A graph file whose structure the engine has accepted, though not perhaps its meaning. */
export type ParsedFile = Partial<Omit<GraphDocument, "ops" | "ui">> & {
  ops?: (Partial<OpEntry> & { op: string })[];
  ui?: unknown;
};

const text = (value: unknown) => (typeof value === "string" ? value : undefined);

const texts = (value: unknown) =>
  Array.isArray(value) ? value.flatMap((one) => text(one) ?? []) : undefined;

const position = (value: unknown) =>
  Number.isSafeInteger(value) && Number(value) >= 0 ? Number(value) : undefined;

const isNumbers = (value: unknown) => Array.isArray(value) && value.every(Number.isFinite);

/** Browsers cannot draw much further out. */
const FARTHEST_PIXEL = 2 ** 24;

const isPoint = (value: unknown): value is Point =>
  isRecord(value) &&
  [value.x, value.y].every((part) => typeof part === "number" && Math.abs(part) <= FARTHEST_PIXEL);

const isElement = (value: unknown) => ["number", "string", "boolean"].includes(typeof value);

function isRecipe(value: unknown): value is Recipe {
  if (!isRecord(value)) return false;
  const { kind, ...parameters } = value;
  if (kind === "values")
    return Array.isArray(parameters.values) && parameters.values.every(isElement);
  if (kind === "file") return parameters.contents instanceof Blob;
  return (
    typeof kind === "string" &&
    Object.hasOwn(GENERATORS, kind) &&
    Object.values(parameters).every(Number.isFinite)
  );
}

const entriesThat = <T>(record: unknown, pass: (value: unknown) => value is T) =>
  isRecord(record)
    ? Object.fromEntries(Object.entries(record).filter((e): e is [string, T] => pass(e[1])))
    : undefined;

export function gradientsIn(ui: unknown): PageData["gradients"] {
  const of = isRecord(ui) && isRecord(ui.gradients) ? text(ui.gradients.of) : undefined;
  return of === undefined ? undefined : { of };
}

/** The engine never looks at `ui`, so it may hold anything. */
function readPageData(ui: unknown): PageData {
  if (!isRecord(ui)) return {};
  return {
    ...ui,
    title: text(ui.title),
    note: text(ui.note),
    suggest: texts(ui.suggest),
    show: text(ui.show),
    mode: (["mapping", "values", "error"] as const).find((mode) => mode === ui.mode),
    histogram: ui.histogram === true || undefined,
    report: text(ui.report),
    tile: position(ui.tile),
    step: position(ui.step),
    compare: isRecord(ui.compare) ? ui.compare : undefined,
    script: text(ui.script),
    scriptFiles: entriesThat(ui.scriptFiles, (value) => typeof value === "string"),
    scriptLines: entriesThat(ui.scriptLines, (line): line is number => Boolean(position(line))),
    gradients: gradientsIn(ui),
    unfolded: texts(ui.unfolded),
    positions: entriesThat(ui.positions, isPoint),
    data: entriesThat(ui.data, isRecipe),
  };
}

/** Whether the inspector has fields for it. It may still be wrong for its tensor. */
function hasForm(mapping: unknown): boolean {
  if (!isRecord(mapping)) return false;
  const { kind, splits, tiles } = mapping;
  const isRanges = (ranges: unknown) => Array.isArray(ranges) && ranges.every(isNumbers);
  if (kind === "intervals") return Array.isArray(tiles) && tiles.every(isRanges);
  return kind === "grid" ? isNumbers(splits) : kind === "linear" || kind === "tile";
}

/** Whether the editor can show all of a faulty graph, so that its controls can mend it. */
export function canBeMended(graph: GraphDocument): boolean {
  const names = tensorNames(graph);
  const known = new Set(names);
  const mappings = [
    ...graph.tensors.flatMap(({ mapping }) => mapping ?? []),
    ...Object.values(graph.mappings ?? {}),
  ];
  // With gradients on, a mapping may be that of a derived tensor.
  const mapped = graph.ui.gradients ? [] : Object.keys(graph.mappings ?? {});
  return (
    known.size === names.length &&
    [...graph.outputs, ...mapped].every((name) => known.has(name)) &&
    graph.ops.flatMap(operandsOf).every((operand) => typeof operand === "string") &&
    mappings.every(hasForm)
  );
}

/** The engine takes an optional key that is null as absent. */
const withoutNulls = <T extends object>(entry: T) =>
  Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== null)) as T;

/** Makes a document of a file by writing down the names that the engine gave to ops and results. */
export function adopt(file: ParsedFile, validation: Validation): GraphDocument {
  const taken = new Set<string>();
  const ops = (file.ops ?? []).map(withoutNulls).map((op, index): OpEntry => {
    const known = validation.ops[index];
    const name = freshName(known?.name ?? op.op, taken);
    taken.add(name);
    // The engine names no result of an op that it refused.
    const named = known?.outputs.length ? known.outputs : op.outputs?.length ? op.outputs : [""];
    const outputs = named.map((output, at) => output || `${name}_out${at || ""}`);
    return { ...op, name, inputs: withoutNulls(op.inputs ?? {}), outputs };
  });
  return {
    ...EMPTY_DOCUMENT,
    ...withoutNulls(file),
    tensors: (file.tensors ?? []).map(withoutNulls),
    ops,
    session: file.session ? withoutNulls(file.session) : undefined,
    ui: readPageData(file.ui),
  };
}
