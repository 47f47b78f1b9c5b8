import { own } from "../lib/collections";
import { allOps, allSources, bodiesOf, runInputs } from "./bodies";
import { isGenerator, recipeOf } from "./recipes";
import {
  type Body,
  type GraphDocument,
  type OpEntry,
  type SourceEntry,
  STRUCTURE,
  type Subject,
} from "./types";

export const nodeId = ({ kind, name }: { kind: string; name: string }) => `${kind}:${name}`;

export const hasSameStructure = (a: GraphDocument, b: GraphDocument) =>
  STRUCTURE.every((part) => a[part] === b[part]);

/** Moving a node or changing a caption changes no result. */
export const computesTheSame = (a: GraphDocument, b: GraphDocument) =>
  a.ui.data === b.ui.data &&
  a.ui.float16 === b.ui.float16 &&
  a.ui.weights === b.ui.weights &&
  a.ui.gradients?.of === b.ui.gradients?.of &&
  a.session === b.session &&
  hasSameStructure(a, b);

/** A list's entries by name. A document never changes, so each index is made once. */
function indexBy<T>(namesOf: (entry: T) => string[]) {
  const made = new WeakMap<T[], Map<string, T>>();
  return (entries: T[]) => {
    let index = made.get(entries);
    if (!index) {
      index = new Map();
      for (const entry of entries.toReversed()) {
        for (const name of namesOf(entry)) index.set(name, entry);
      }
      made.set(entries, index);
    }
    return index;
  };
}

const sourcesByName = indexBy(({ name }: SourceEntry) => [name]);
const opsByName = indexBy(({ name }: OpEntry) => [name]);
const opsByResult = indexBy(({ outputs }: OpEntry) => outputs);

function inAnyBody<T>(graph: GraphDocument, find: (body: Body) => T | undefined) {
  return bodiesOf(graph).reduce<T | undefined>((found, body) => found ?? find(body), undefined);
}

export const findSource = (graph: GraphDocument, name: string) =>
  inAnyBody(graph, ({ tensors }) => sourcesByName(tensors).get(name));

export const findOp = (graph: GraphDocument, name: string) =>
  inAnyBody(graph, ({ ops }) => opsByName(ops).get(name));

export const operandsOf = (op: OpEntry) => Object.values(op.inputs).flat();

export const producerOf = (graph: GraphDocument, tensor: string) =>
  inAnyBody(graph, ({ ops }) => opsByResult(ops).get(tensor));

/** The main graph or the subgraph that an op or tensor belongs to. */
export const bodyOf = (graph: GraphDocument, { kind, name }: Subject) =>
  bodiesOf(graph).find(({ ops, tensors }) =>
    kind === "op"
      ? opsByName(ops).has(name)
      : sourcesByName(tensors).has(name) || opsByResult(ops).has(name),
  );

export const has = (graph: GraphDocument, subject: Subject) => bodyOf(graph, subject) !== undefined;

export const consumersOf = (graph: GraphDocument, tensor: string) =>
  allOps(graph).filter((op) => operandsOf(op).includes(tensor));

export const tensorsOf = ({ tensors, ops }: Body) => [
  ...tensors.map((tensor) => tensor.name),
  ...ops.flatMap((op) => op.outputs),
];

export const tensorNames = (graph: GraphDocument) => bodiesOf(graph).flatMap(tensorsOf);

/** The names that a new tensor or stream cannot have. */
export const takenNames = (graph: GraphDocument) =>
  new Set([...tensorNames(graph), ...(graph.streams ?? []).map(({ name }) => name)]);

export const opNames = (graph: GraphDocument) => allOps(graph).map((op) => op.name);

export const namesOf = (graph: GraphDocument, kind: Subject["kind"]) =>
  kind === "op" ? opNames(graph) : tensorNames(graph);

export const mappingOf = (graph: GraphDocument, tensor: string) =>
  own(graph.mappings, tensor) ?? findSource(graph, tensor)?.mapping;

/** The tensor or stream of that name, if the user can give it values. */
export function findFed(graph: GraphDocument, name: string): SourceEntry | undefined {
  const source = findSource(graph, name);
  return source && source.kind !== "input"
    ? source
    : runInputs(graph).find((input) => input.name === name);
}

/** Whether the page makes up a tensor's values. For `<of>.grad`, pass the whole graph. */
export function isGenerated(graph: GraphDocument, tensor: string): boolean {
  const source = findFed(graph, tensor);
  return isGenerator(source && recipeOf(graph, source));
}

/** The weights that can be drawn inside an op: those that one operand reads, and nothing else. */
export function foldableWeights(graph: GraphDocument): Set<string> {
  const uses = Map.groupBy(allOps(graph).flatMap(operandsOf), (name) => name);
  const outputs = new Set(bodiesOf(graph).flatMap((body) => body.outputs));
  const weights = allSources(graph).filter(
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

/** Names that are only ever added to. It finds a fresh one at once, however many share a stem. */
export class Names {
  readonly #taken: Set<string>;
  readonly #counts = new Map<string, number>();

  constructor(taken: Iterable<string> = []) {
    this.#taken = new Set(taken);
  }

  /** As `freshName`. */
  fresh(stem: string): string {
    const nameAt = (count: number) => (count === 0 ? stem : `${stem}_${count}`);
    let count = this.#counts.get(stem) ?? 0;
    while (this.#taken.has(nameAt(count))) count++;
    this.#counts.set(stem, count);
    return nameAt(count);
  }

  add(name: string): string {
    this.#taken.add(name);
    return name;
  }
}

/** The tensors that cannot be operands of an op, because they are made by it or after it. */
export function downstreamOf(graph: GraphDocument, opName: string): Set<string> {
  const needs = allOps(graph).flatMap((op) => [
    ...operandsOf(op).map((name) => ({ op, on: nodeId({ kind: "tensor", name }) })),
    ...(op.after ?? []).map((name) => ({ op, on: nodeId({ kind: "op", name }) })),
  ]);
  const waiting = Map.groupBy(needs, ({ on }) => on);
  const later = new Set(allOps(graph).filter(({ name }) => name === opName));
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
  const maker = (name: string) => producerOf(graph, name)?.name;
  const earlier = new Set([maker(tensor) ?? []].flat());
  for (const name of earlier) {
    const op = findOp(graph, name);
    const needed = op ? [...operandsOf(op).map(maker), ...(op.after ?? [])] : [];
    for (const other of needed) if (other !== undefined) earlier.add(other);
  }
  return earlier;
}
