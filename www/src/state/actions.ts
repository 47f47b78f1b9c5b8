// What the controls do, where that takes more than one edit or one selection.

import type { OpSchema, Problem } from "tilescope";
import * as adding from "../document/adding";
import * as edits from "../document/edits";
import { forwardTensorsOf } from "../document/gradients";
import { downstreamOf, findOp, namesOf, producerOf, tensorNames } from "../document/queries";
import type { GraphDocument, SourceEntry, Subject } from "../document/types";
import { engine } from "../engine/client";
import { asProblem } from "../engine/failure";
import { isRecord } from "../lib/collections";
import { showAlert } from "./alerts";
import { currentGraph, currentWholeGraph, editGraph, useDocument } from "./document";
import { useResults } from "./results";
import { select, setView, shownTensor, useView } from "./view";

function selectedTensor() {
  const { subject } = useView.getState();
  return subject && shownTensor(currentWholeGraph(), subject);
}

/** Whether the gradients switch made it, so that it cannot be changed by itself. */
export const isDerived = ({ kind, name }: Subject) =>
  !namesOf(currentGraph(), kind).includes(name) &&
  namesOf(currentWholeGraph(), kind).includes(name);

function refusedAsDerived(subject: Subject): boolean {
  if (!isDerived(subject)) return false;
  const details = ["It follows from the forward graph. Change that, or turn Gradients off."];
  showAlert({ title: `${subject.name} is derived`, details });
  return true;
}

/** An element or a range is of the shown tensor. When an edit shows another, it must not pass on. */
export const deselectOnEdit = () =>
  useDocument.subscribe(({ graph }, previous) => {
    const { subject } = useView.getState();
    if (shownTensor(graph, subject) === shownTensor(previous.graph, subject)) return;
    setView({ element: undefined, valueRange: undefined });
  });

function selectNew(kind: Subject["kind"], entry: { name: string } | undefined) {
  const subject = entry && { kind, name: entry.name };
  if (subject) select(subject);
  return subject;
}

export function addSource(kind: SourceEntry["kind"]) {
  const selected = selectedTensor();
  const like = useResults.getState().validation?.tensors.find(({ name }) => name === selected);
  const added = editGraph((graph) => adding.addSource(graph, kind, like))?.tensors.at(-1);
  return selectNew("tensor", added);
}

/** The new op reads `operand`, or else the selected tensor. */
export function addOp(schema: OpSchema, operand = selectedTensor()) {
  const read = tensorNames(currentGraph()).find((name) => name === operand);
  const added = editGraph((graph) => adding.addOp(graph, schema, read))?.ops.at(-1);
  return selectNew("op", added);
}

/** Removing a result removes the op that makes it. Returns whether it was removed. */
export function remove(subject: Subject): boolean {
  if (refusedAsDerived(subject)) return false;
  const maker = subject.kind === "tensor" && producerOf(currentGraph(), subject.name);
  const removed: Subject = maker ? { kind: "op", name: maker.name } : subject;
  return editGraph((graph) => edits.remove(graph, removed)) !== undefined;
}

/** Throws an Error that says why `subject` cannot take the name. */
export function parseName(subject: Subject, text: string): string {
  const name = text.trim();
  if (name === "") throw new Error("Enter a name.");
  if (name === subject.name || !namesOf(currentWholeGraph(), subject.kind).includes(name)) {
    return name;
  }
  throw new Error(`Another ${subject.kind} is called ${name}.`);
}

/** Returns whether the name changed. */
export function rename(subject: Subject, name: string): boolean {
  if (name === subject.name || refusedAsDerived(subject)) return false;
  const renamed = editGraph((graph) => edits.rename(graph, subject, name)) !== undefined;
  if (renamed) select({ ...subject, name });
  return renamed;
}

export function wire(op: string, operand: string, tensor: string | undefined) {
  if (refusedAsDerived({ kind: "op", name: op })) return;
  if (tensor !== undefined && refusedAsDerived({ kind: "tensor", name: tensor })) return;
  if (tensor !== undefined && downstreamOf(currentGraph(), op).has(tensor)) {
    const details = [`${tensor} is computed from ${op}, so it cannot also be its operand.`];
    showAlert({ title: "That wire would make a cycle", details });
    return;
  }
  editGraph((graph) => edits.wire(adding.beforeReading(graph, tensor), op, operand, tensor));
}

export function wireNewWeight(op: string, operand: string) {
  const [first] = Object.values(findOp(currentGraph(), op)?.inputs ?? {});
  const like = useResults.getState().validation?.tensors.find(({ name }) => name === first);
  editGraph((graph) => adding.addWeight(graph, op, operand, like));
}

/** Packed bytes suit one type and no input. So before such a change they become a data file. */
export async function changeSource(
  source: SourceEntry,
  change: (graph: GraphDocument, source: SourceEntry) => GraphDocument,
) {
  const base64 = isRecord(source.data) && source.data.base64;
  if (typeof base64 !== "string") return void editGraph((graph) => change(graph, source));
  // Bytes that do not suit the tensor stay as they are, as the change may be what mends them.
  const file = await engine("unpack", source, base64).catch(() => undefined);
  if (!currentGraph().tensors.includes(source)) return;
  editGraph((graph) =>
    file
      ? change(edits.setRecipe(graph, source.name, file), { ...source, data: undefined })
      : change(graph, source),
  );
}

/** One undo step. A gradient takes its type from the forward graph, so that is what changes. */
export async function computeInFloat32(from: string[]): Promise<void> {
  const graph = currentGraph();
  const { opened } = useView.getState();
  const known = useResults.getState().validation?.tensors ?? [];
  const halves = new Set(known.flatMap(({ name, dtype }) => (dtype === "float16" ? name : [])));
  const forward = from.flatMap((name) =>
    isDerived({ kind: "tensor", name })
      ? forwardTensorsOf(graph, currentWholeGraph(), name).filter((one) => halves.has(one))
      : name,
  );
  try {
    const changed = await engine("inFloat32", graph, [...new Set(forward)]);
    if (useView.getState().opened !== opened) return;
    if (currentGraph() !== graph) return computeInFloat32(from);
    editGraph(() => ({ ...graph, ...changed }));
  } catch (error) {
    showAlert({ title: "Could not compute in float32", details: [asProblem(error).message] });
  }
}

/** Where in the graph a problem is, if anywhere. */
export function subjectOf({ place }: Problem, graph: GraphDocument): Subject | undefined {
  const { op, opIndex, tensor, path } = place;
  const [, list, position] = /^(ops|tensors)\[(\d+)\]/.exec(path ?? "") ?? [];
  const entry =
    (op === undefined ? undefined : findOp(graph, op)) ??
    graph.ops[opIndex ?? (list === "ops" ? Number(position) : -1)];
  if (entry) return { kind: "op", name: entry.name };
  const name = tensor ?? graph.tensors[list === "tensors" ? Number(position) : -1]?.name;
  return name !== undefined && tensorNames(graph).includes(name)
    ? { kind: "tensor", name }
    : undefined;
}
