import { own } from "../lib/collections";
import type { GraphDocument, OpEntry, Subject } from "./types";

export const nodeId = ({ kind, name }: Subject) => `${kind}:${name}`;

export const findSource = (graph: GraphDocument, name: string) =>
  graph.tensors.find((tensor) => tensor.name === name);

export const findOp = (graph: GraphDocument, name: string) =>
  graph.ops.find((op) => op.name === name);

export const operandsOf = (op: OpEntry) => Object.values(op.inputs).flat();

export const producerOf = (graph: GraphDocument, tensor: string) =>
  graph.ops.find((op) => op.outputs.includes(tensor));

export const consumersOf = (graph: GraphDocument, tensor: string) =>
  graph.ops.filter((op) => operandsOf(op).includes(tensor));

export const tensorNames = (graph: GraphDocument) => [
  ...graph.tensors.map((tensor) => tensor.name),
  ...graph.ops.flatMap((op) => op.outputs),
];

export const opNames = (graph: GraphDocument) => graph.ops.map((op) => op.name);

export const namesOf = (graph: GraphDocument, kind: Subject["kind"]) =>
  kind === "op" ? opNames(graph) : tensorNames(graph);

export const mappingOf = (graph: GraphDocument, tensor: string) =>
  own(graph.mappings, tensor) ?? findSource(graph, tensor)?.mapping;

/** `stem`, or else the first of `stem_1`, `stem_2`, … that is free. */
export function freshName(stem: string, taken: ReadonlySet<string>): string {
  let name = stem;
  for (let count = 1; taken.has(name); count++) name = `${stem}_${count}`;
  return name;
}

/** For each op, the ops that must come before it. */
function prerequisites(ops: readonly OpEntry[]): Map<OpEntry, OpEntry[]> {
  const byName = new Map(ops.map((op) => [op.name, op]));
  const byResult = new Map(ops.flatMap((op) => op.outputs.map((name) => [name, op] as const)));
  return new Map(
    ops.map((op) => [
      op,
      [
        ...operandsOf(op).flatMap((name) => byResult.get(name) ?? []),
        ...(op.after ?? []).flatMap((name) => byName.get(name) ?? []),
      ],
    ]),
  );
}

/** The ops in an order that a file may have, changed no more than needed. */
export function inDependencyOrder(ops: readonly OpEntry[]): OpEntry[] {
  const before = prerequisites(ops);
  const ordered: OpEntry[] = [];
  const entered = new Set<OpEntry>();
  const visit = (op: OpEntry) => {
    if (entered.has(op)) return;
    entered.add(op);
    before.get(op)?.forEach(visit);
    ordered.push(op);
  };
  ops.forEach(visit);
  return ordered;
}

/** The tensors that cannot be operands of an op, because they are made by it or after it. */
export function downstreamOf(graph: GraphDocument, opName: string): Set<string> {
  const before = prerequisites(graph.ops);
  const later = new Set<OpEntry>();
  for (const op of inDependencyOrder(graph.ops)) {
    if (op.name === opName || before.get(op)?.some((other) => later.has(other))) later.add(op);
  }
  return new Set([...later].flatMap((op) => op.outputs));
}
