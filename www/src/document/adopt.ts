import type { Validation } from "tilescope";
import { isRecord } from "../lib/collections";
import { allOps, allSources, bodiesOf } from "./bodies";
import { Names, operandsOf, tensorNames } from "./queries";
import { GENERATORS } from "./recipes";
import {
  type Body,
  DTYPES,
  EMPTY_DOCUMENT,
  type GraphDocument,
  type OpEntry,
  type PageData,
  type Point,
  type Recipe,
} from "./types";

type ParsedBody = Partial<Omit<Body, "ops">> & { ops?: (Partial<OpEntry> & { op: string })[] };

/** A graph file whose structure the engine has accepted, though not perhaps its meaning. */
export type ParsedFile = Partial<Omit<GraphDocument, "ops" | "graphs" | "ui">> &
  ParsedBody & {
    graphs?: ParsedBody[];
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

const isDataFile = ({ name, digest, dtype, shape, contents }: Record<string, unknown>) =>
  [name, digest].every((part) => typeof part === "string") &&
  (dtype === undefined || DTYPES.some((known) => known === dtype)) &&
  isNumbers(shape) &&
  contents instanceof Blob;

function isRecipe(value: unknown): value is Recipe {
  if (!isRecord(value)) return false;
  const { kind, ...parameters } = value;
  if (kind === "values")
    return Array.isArray(parameters.values) && parameters.values.every(isElement);
  if (kind === "file") return isDataFile(parameters);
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
    float16: isRecord(ui.float16) ? { keep: texts(ui.float16.keep) ?? [] } : undefined,
    weights: entriesThat(ui.weights, (value) => value instanceof Blob),
    unfolded: texts(ui.unfolded),
    positions: entriesThat(ui.positions, isPoint),
    offsets: entriesThat(ui.offsets, isPoint),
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
    ...allSources(graph).flatMap(({ mapping }) => mapping ?? []),
    ...Object.values(graph.mappings ?? {}),
  ];
  // With gradients on, a mapping may be that of a derived tensor.
  const mapped = graph.ui.gradients ? [] : Object.keys(graph.mappings ?? {});
  return (
    known.size === names.length &&
    [...bodiesOf(graph).flatMap(({ outputs }) => outputs), ...mapped].every((name) =>
      known.has(name),
    ) &&
    allOps(graph)
      .flatMap(operandsOf)
      .every((operand) => typeof operand === "string") &&
    mappings.every(hasForm)
  );
}

/** The engine takes an optional key that is null as absent. */
const withoutNulls = <T extends object>(entry: T) =>
  Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== null)) as T;

const MAY_HAVE_NO_RESULT = ["call", "conditional", "host_store", "repeat"];

function adoptBody(body: ParsedBody, checked: Validation["ops"], taken: Names): Body {
  const ops = (body.ops ?? []).map(withoutNulls).map((op, index): OpEntry => {
    const known = checked[index];
    const name = taken.add(taken.fresh(known?.name ?? op.op));
    // The engine names no result of an op that it refused.
    const listed = op.outputs?.length ? op.outputs : MAY_HAVE_NO_RESULT.includes(op.op) ? [] : [""];
    const named = known?.outputs.length ? known.outputs : listed;
    const outputs = named.map((output, at) => output || `${name}_out${at || ""}`);
    return { ...op, name, inputs: withoutNulls(op.inputs ?? {}), outputs };
  });
  const tensors = (body.tensors ?? []).map(withoutNulls);
  return { ...withoutNulls(body), tensors, ops, outputs: body.outputs ?? [] };
}

/** Makes a document of a file by writing down the names that the engine gave to ops and results. */
export function adopt(file: ParsedFile, validation: Validation): GraphDocument {
  const taken = new Names();
  const main = adoptBody(file, validation.ops, taken);
  const graphs = file.graphs?.map((body) => {
    const checked = validation.graphs?.find(({ name }) => name === body.name);
    return adoptBody(body, checked?.ops ?? [], taken);
  });
  return {
    ...EMPTY_DOCUMENT,
    ...main,
    graphs,
    session: file.session ? withoutNulls(file.session) : undefined,
    ui: readPageData(file.ui),
  };
}
