// What the controls do, where that takes more than one edit or one selection.

import type { OpSchema, Problem } from "tilescope";
import * as adding from "../document/adding";
import { allSources, bodyNamed } from "../document/bodies";
import * as edits from "../document/edits";
import { beforeCast, setKept } from "../document/float16";
import { forwardTensorsOf } from "../document/gradients";
import { placeNewOp } from "../document/placing";
import {
  consumersOf,
  downstreamOf,
  findOp,
  has,
  namesOf,
  producerOf,
  tensorsOf,
} from "../document/queries";
import type { GraphDocument, OpEntry, SourceEntry, Subject } from "../document/types";
import { withWeightFiles } from "../document/weights";
import { engine } from "../engine/client";
import { asProblem } from "../engine/failure";
import { isRecord } from "../lib/collections";
import { showAlert } from "./alerts";
import {
  currentDrawnGraph,
  currentGraph,
  currentWholeGraph,
  edit,
  editGraph,
  useDocument,
} from "./document";
import { useResults } from "./results";
import { select, setView, shownTensor, useView } from "./view";

function selectedTensor() {
  const { subject } = useView.getState();
  return subject && shownTensor(currentWholeGraph(), subject);
}

/** Whether a switch or the automatic split made it, so that it cannot be changed by itself. */
export const isDerived = (subject: Subject) =>
  !has(currentGraph(), subject) && has(currentWholeGraph(), subject);

/** Whether it is a cast or a copy that the compile added, which is not drawn. */
export const isInserted = (subject: Subject) =>
  isDerived(subject) && !has(currentDrawnGraph(), subject);

export function isSplitCopy(subject: Subject) {
  const find = subject.kind === "op" ? findOp : producerOf;
  return isInserted(subject) && find(currentWholeGraph(), subject.name)?.op === "ipu_copy";
}

function refusedAsDerived(subject: Subject): boolean {
  if (!isDerived(subject)) return false;
  const details = [
    isSplitCopy(subject)
      ? "The automatic split adds it. To edit the copies, press Keep this split in an op’s inspector."
      : "It follows from the forward graph. Change that, or turn its switch off.",
  ];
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

/** The name of the subgraph that the editor shows, if it shows one. */
const shownSubgraph = () => bodyNamed(currentGraph(), useView.getState().inside).name;

const specOf = (tensor: unknown) =>
  useResults.getState().validation?.tensors.find(({ name }) => name === tensor);

export function addSource(kind: SourceEntry["kind"]) {
  const within = shownSubgraph();
  const added = editGraph((graph) =>
    adding.addSource(graph, kind, specOf(selectedTensor()), within),
  );
  return selectNew("tensor", added && bodyNamed(added, within).tensors.at(-1));
}

/** The new op reads `operand`, or else the selected tensor. */
export function addOp(schema: OpSchema, operand = selectedTensor()) {
  const within = shownSubgraph();
  const read = tensorsOf(bodyNamed(currentGraph(), within)).find((name) => name === operand);
  const added = editGraph((before) => {
    const graph = adding.addOp(before, schema, read, within);
    return placeNewOp(graph, bodyNamed(graph, within).ops.at(-1) as OpEntry);
  });
  return selectNew("op", added && bodyNamed(added, within).ops.at(-1));
}

/** Gives an op a new stream or subgraph that suits its operands. */
export function addFor(op: OpEntry, attribute: string, schema: OpSchema | undefined) {
  const operands = [op.inputs.inputs ?? op.inputs.t ?? []]
    .flat()
    .flatMap((name) => specOf(name) ?? []);
  editGraph((graph) => {
    const added =
      attribute === "stream"
        ? adding.addStream(graph, op.op === "host_load" ? "h2d" : "d2h", operands[0])
        : adding.addSubgraph(graph, operands);
    const name = (attribute === "stream" ? added.streams : added.graphs)?.at(-1)?.name;
    return edits.setAttribute(added, op.name, schema, attribute, name);
  });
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

/** `at` is the place in a variadic operand. */
export function wire(op: string, operand: string, tensor: string | undefined, at?: number) {
  if (refusedAsDerived({ kind: "op", name: op })) return;
  if (tensor !== undefined && refusedAsDerived({ kind: "tensor", name: tensor })) return;
  if (tensor !== undefined && downstreamOf(currentGraph(), op).has(tensor)) {
    const details = [`${tensor} is computed from ${op}, so it cannot also be its operand.`];
    showAlert({ title: "That wire would make a cycle", details });
    return;
  }
  editGraph((before) => {
    const graph = adding.beforeReading(before, tensor);
    return at === undefined
      ? edits.wire(graph, op, operand, tensor)
      : edits.wireAt(graph, op, operand, at, tensor);
  });
}

export function wireNewWeight(op: string, operand: string, at?: number) {
  const [first] = Object.values(findOp(currentGraph(), op)?.inputs ?? {}).flat();
  editGraph((graph) => adding.addWeight(graph, op, operand, specOf(first), at));
}

/** Packed bytes suit one type and no input. So before such a change they become a data file. */
export async function changeSource(
  source: SourceEntry,
  change: (graph: GraphDocument, source: SourceEntry) => GraphDocument,
) {
  if (!isRecord(source.data)) return void editGraph((graph) => change(graph, source));
  // Bytes that do not suit the tensor stay as they are, as the change may be what mends them.
  const file = await engine("unpack", source, currentGraph().ui.weights).catch(() => undefined);
  if (!allSources(currentGraph()).includes(source)) return;
  editGraph((graph) =>
    file
      ? change(edits.setRecipe(graph, source.name, file), { ...source, data: undefined })
      : change(graph, source),
  );
}

/** Under the float16 switch: keeps the ops that make these tensors, or that read them once cast. */
function keepInFloat32(tensors: string[]) {
  const drawn = currentDrawnGraph();
  const ops = tensors.flatMap(
    (name) => producerOf(drawn, name) ?? consumersOf(drawn, beforeCast(name)),
  );
  edit((graph) =>
    setKept(
      graph,
      ops.map(({ name }) => name),
      true,
    ),
  );
}

/** One undo step. A gradient takes its type from the forward graph, so that is what changes. */
export async function computeInFloat32(from: string[]): Promise<void> {
  const graph = currentGraph();
  if (graph.ui.float16) return keepInFloat32(from);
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
    const { weights, ...parts } = changed;
    editGraph(() => withWeightFiles({ ...graph, ...parts }, weights));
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
  return name !== undefined && has(graph, { kind: "tensor", name })
    ? { kind: "tensor", name }
    : undefined;
}
