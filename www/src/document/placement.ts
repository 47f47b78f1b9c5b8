// Which IPU, and which of its tiles, a document's ops are given.

import { own } from "../lib/collections";
import { rememberLast } from "../lib/reuse";
import { allOps, GRAPH_ATTRIBUTES } from "./bodies";
import { operandsOf, producerOf } from "./queries";
import type { GraphDocument, OpEntry } from "./types";

export const MOST_IPUS = 16;

/** A faulty file may hold anything where an IPU's number should be. */
const asIpu = (value: unknown) =>
  Number.isInteger(value) && (value as number) >= 0 ? (value as number) : undefined;

const destinationOf = ({ op, attrs }: OpEntry) =>
  op === "ipu_copy" ? asIpu(own(attrs, "destination")) : undefined;

/** How many IPUs a session has when its options do not say. */
export function impliedIpus(graph: GraphDocument): number {
  const target = graph.session?.target;
  const built = typeof target === "object" ? (asIpu(target?.ipus) ?? 1) : 1;
  if (built > 1) return built;
  const last = allOps(graph).reduce(
    (most, op) => Math.max(most, asIpu(op.ipu) ?? 0, destinationOf(op) ?? 0),
    0,
  );
  return Math.min(last + 1, MOST_IPUS);
}

export const ipusOf = (graph: GraphDocument) => graph.session?.ipus ?? impliedIpus(graph);

export interface Location {
  ipu: number;
  isIo: boolean;
}

export const isCopy = ({ op }: Pick<OpEntry, "op">) => op === "ipu_copy" || op === "io_tile_copy";

export const labelOf = (op: OpEntry): Location => ({
  ipu: asIpu(op.ipu) ?? 0,
  isIo: op.tile_set === "io",
});

export const isPlacedByHand = (graph: GraphDocument) =>
  allOps(graph).some((op) => isCopy(op) || labelOf(op).ipu > 0);

/** Whether the session chooses each op's IPU, and adds the copies between them. */
export const isSplitAutomatically = (graph: GraphDocument) =>
  ipusOf(graph) > 1 && !isPlacedByHand(graph);

/** The tensor that the automatic split copied to make `name`. */
export const beforeCopy = (name: string) => name.replace(/_c\d+(__t\d+)?$/, "");

const otherSet = (from: Location): Location => ({ ...from, isIo: !from.isIo });

/** Where an op wants its operands. That is also where it puts one that has no place yet. */
export function operandLocation(graph: GraphDocument, op: OpEntry): Location {
  const called = graph.graphs?.find(({ name }) =>
    GRAPH_ATTRIBUTES.some((key) => own(op.attrs, key) === name),
  );
  const label = labelOf(called?.ops[0] ?? op);
  if (op.op === "io_tile_copy") return otherSet(label);
  return op.op === "ipu_copy"
    ? { ...label, ipu: asIpu(own(op.attrs, "source")) ?? label.ipu }
    : label;
}

const firstReaders = rememberLast((graph: GraphDocument) => {
  const uses = allOps(graph).flatMap((op) => operandsOf(op).map((name) => [name, op] as const));
  return new Map(uses.reverse());
});

/** Where an op leaves its results. `seen` ends a cycle, which a faulty file may have. */
export function resultLocation(graph: GraphDocument, op: OpEntry, seen: OpEntry[] = []): Location {
  if (!isCopy(op)) return operandLocation(graph, op);
  const [operand] = seen.includes(op) ? [] : operandsOf(op);
  const placed = operand === undefined ? undefined : locationOf(graph, operand, [...seen, op]);
  const from = placed ?? operandLocation(graph, op);
  return op.op === "ipu_copy" ? { ...from, ipu: destinationOf(op) ?? from.ipu } : otherSet(from);
}

/** An input or a weight is where its first reader is, and nowhere until it has one. */
export function locationOf(graph: GraphDocument, tensor: string, seen?: OpEntry[]) {
  const producer = producerOf(graph, tensor);
  if (producer) return resultLocation(graph, producer, seen);
  const reader = firstReaders(graph).get(tensor);
  return reader && operandLocation(graph, reader);
}
