import { own } from "../lib/collections";
import { GENERATORS, recipeOf } from "./recipes";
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

/** Whether the page makes up a tensor's values. For `<of>.grad`, pass the whole graph. */
export function isGenerated(graph: GraphDocument, tensor: string): boolean {
  const source = findSource(graph, tensor);
  const recipe = source && recipeOf(graph, source);
  return recipe !== undefined && Object.hasOwn(GENERATORS, recipe.kind);
}

/** The weights that can be drawn inside an op: those that one operand reads, and nothing else. */
export function foldableWeights(graph: GraphDocument): Set<string> {
  const uses = Map.groupBy(graph.ops.flatMap(operandsOf), (name) => name);
  const outputs = new Set(graph.outputs);
  const weights = graph.tensors.filter(
    ({ name, kind }) => kind !== "input" && uses.get(name)?.length === 1 && !outputs.has(name),
  );
  return new Set(weights.map(({ name }) => name));
}

export function foldedWeights(graph: GraphDocument): Set<string> {
  const weights = foldableWeights(graph);
  for (const name of graph.ui.unfolded ?? []) weights.delete(name);
  return weights;
}

/** `stem`, or else the first of `stem_1`, `stem_2`, … that is free. */
export function freshName(stem: string, taken: ReadonlySet<string>): string {
  let name = stem;
  for (let count = 1; taken.has(name); count++) name = `${stem}_${count}`;
  return name;
}

/** The tensors that cannot be operands of an op, because they are made by it or after it. */
export function downstreamOf(graph: GraphDocument, opName: string): Set<string> {
  const needs = graph.ops.flatMap((op) => [
    ...operandsOf(op).map((name) => ({ op, on: nodeId({ kind: "tensor", name }) })),
    ...(op.after ?? []).map((name) => ({ op, on: nodeId({ kind: "op", name }) })),
  ]);
  const waiting = Map.groupBy(needs, ({ on }) => on);
  const later = new Set(graph.ops.filter(({ name }) => name === opName));
  // Iterating a set also visits what is added on the way.
  for (const { name, outputs } of later) {
    const made = outputs.map((output) => nodeId({ kind: "tensor", name: output }));
    for (const id of [nodeId({ kind: "op", name }), ...made]) {
      for (const { op } of waiting.get(id) ?? []) later.add(op);
    }
  }
  return new Set([...later].flatMap((op) => op.outputs));
}

/** The ops that cannot read a tensor, because it is made by them or after them. */
export function upstreamOf(graph: GraphDocument, tensor: string): Set<string> {
  const byName = new Map(graph.ops.map((op) => [op.name, op]));
  const makers = new Map(graph.ops.flatMap((op) => op.outputs.map((name) => [name, op.name])));
  const earlier = new Set([makers.get(tensor) ?? []].flat());
  for (const name of earlier) {
    const op = byName.get(name);
    const needed = op
      ? [...operandsOf(op).map((read) => makers.get(read)), ...(op.after ?? [])]
      : [];
    for (const other of needed) if (other !== undefined) earlier.add(other);
  }
  return earlier;
}
