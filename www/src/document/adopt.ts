import type { Validation } from "tilescope";
import { isRecord } from "../lib/collections";
import { freshName } from "./queries";
import { GENERATORS } from "./recipes";
import type { GraphDocument, OpEntry, PageData, Point, Recipe } from "./types";

/** A graph file whose structure the engine has accepted, though not perhaps its meaning. */
export type ParsedFile = Partial<Omit<GraphDocument, "ops" | "ui">> & {
  ops?: (Partial<OpEntry> & { op: string })[];
  ui?: unknown;
};

const text = (value: unknown) => (typeof value === "string" ? value : undefined);

const isPoint = (value: unknown): value is Point =>
  isRecord(value) && Number.isFinite(value.x) && Number.isFinite(value.y);

function isRecipe(value: unknown): value is Recipe {
  if (!isRecord(value)) return false;
  const { kind, ...parameters } = value;
  if (kind === "values") return Array.isArray(parameters.values);
  return (
    Object.hasOwn(GENERATORS, String(kind)) && Object.values(parameters).every(Number.isFinite)
  );
}

const entriesThat = <T>(record: unknown, pass: (value: unknown) => value is T) =>
  isRecord(record)
    ? Object.fromEntries(Object.entries(record).filter((e): e is [string, T] => pass(e[1])))
    : undefined;

/** The engine never looks at `ui`, so it may hold anything. */
function readPageData(ui: unknown): PageData {
  if (!isRecord(ui)) return {};
  return {
    ...ui,
    title: text(ui.title),
    note: text(ui.note),
    suggest: Array.isArray(ui.suggest) ? ui.suggest.flatMap((name) => text(name) ?? []) : undefined,
    show: text(ui.show),
    mode: ui.mode === "values" || ui.mode === "mapping" ? ui.mode : undefined,
    positions: entriesThat(ui.positions, isPoint),
    data: entriesThat(ui.data, isRecipe),
  };
}

/** Makes a document of a file by writing down the names that the engine gave to ops and results. */
export function adopt(file: ParsedFile, validation: Validation): GraphDocument {
  const named = new Map(validation.ops.map((op) => [op.index, op]));
  const taken = new Set<string>();
  const ops = (file.ops ?? []).map((op, index): OpEntry => {
    const known = named.get(index);
    const name = freshName(op.name ?? known?.name ?? op.op, taken);
    taken.add(name);
    const given = op.outputs ?? [];
    const outputs = [...given, ...(known?.outputs.slice(given.length) ?? [])];
    return { ...op, name, inputs: op.inputs ?? {}, outputs };
  });
  return {
    format: "tilescope-graph",
    version: 1,
    ...file,
    tensors: file.tensors ?? [],
    ops,
    outputs: file.outputs ?? [],
    ui: readPageData(file.ui),
  };
}
