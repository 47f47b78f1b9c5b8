// Edits that put ops on IPUs and tile sets, and add the copies that this takes.

import { allOps, mapOps, withBody, withOp } from "./bodies";
import { setOptions } from "./edits";
import {
  impliedIpus,
  ipusOf,
  isCopy,
  type Location,
  locationOf,
  MOST_IPUS,
  operandLocation,
  resultLocation,
} from "./placement";
import { bodyOf, findOp, freshName, operandsOf, opNames, takenNames } from "./queries";
import type { GraphDocument as Graph, OpEntry } from "./types";

const isSame = (a: Location, b: Location) => a.ipu === b.ipu && a.isIo === b.isIo;

const labelled = (op: OpEntry, { ipu, isIo }: Location): OpEntry => ({
  ...op,
  ipu: ipu || undefined,
  tile_set: isIo ? "io" : undefined,
});

/** The number that the graph implies is not written down, so that it goes on following the ops. */
export const setIpus = (graph: Graph, count: number) =>
  setOptions(graph, { ipus: count === impliedIpus(graph) ? undefined : count });

const withRoomFor = (graph: Graph, ipu: number) =>
  ipu < ipusOf(graph) ? graph : setIpus(graph, ipu + 1);

export function setLocation(graph: Graph, opName: string, location: Location): Graph {
  const op = findOp(graph, opName);
  return op
    ? withRoomFor(
        withOp(graph, opName, () => labelled(op, location)),
        location.ipu,
      )
    : graph;
}

/** A new op goes where its operand is, and a new `ipu_copy` leads to the next IPU. */
export function placeNewOp(graph: Graph, op: OpEntry): Graph {
  const [operand] = operandsOf(op);
  const from = operand === undefined ? undefined : locationOf(graph, operand);
  if (op.op !== "ipu_copy") {
    const isElsewhere = from && (from.ipu > 0 || from.isIo) && !isCopy(op);
    return isElsewhere ? setLocation(graph, op.name, from) : graph;
  }
  const destination = ((from?.ipu ?? 0) + 1) % MOST_IPUS;
  return withRoomFor(
    withOp(graph, op.name, () => ({ ...op, attrs: { destination } })),
    destination,
  );
}

/** The operands that are not where their op is. */
export function strayOperands(graph: Graph, op: OpEntry): string[] {
  if (isCopy(op)) return [];
  const wanted = operandLocation(graph, op);
  return [...new Set(operandsOf(op))].filter(
    (name) => !isSame(locationOf(graph, name) ?? wanted, wanted),
  );
}

/** The next copy on a tensor's way. Links join compute tiles, so I/O tiles are left first and entered last. */
function nextCopy(tensor: string, from: Location, to: Location) {
  if (from.ipu !== to.ipu && !from.isIo) {
    const attrs = { destination: to.ipu };
    const reached = { ...from, ipu: to.ipu };
    return { op: "ipu_copy", attrs, label: from, reached, result: `${tensor}_c${to.ipu}` };
  }
  const reached = { ...from, isIo: !from.isIo };
  const result = `${tensor}_${reached.isIo ? "io" : "compute"}`;
  return { op: "io_tile_copy", attrs: undefined, label: reached, reached, result };
}

/** Copies a tensor to where `reader` is, by way of the copies that exist already. */
function bringTo(graph: Graph, reader: OpEntry, tensor: string): [Graph, string] {
  const to = operandLocation(graph, reader);
  const from = locationOf(graph, tensor) ?? to;
  if (isSame(from, to)) return [graph, tensor];
  const { op, attrs, label, reached, result } = nextCopy(tensor, from, to);
  const [known] =
    allOps(graph).find(
      (one) =>
        one.op === op && one.inputs.t === tensor && isSame(resultLocation(graph, one), reached),
    )?.outputs ?? [];
  if (known !== undefined) return bringTo(graph, reader, known);

  const { scope } = reader;
  const name = freshName(scope ? `${scope}/${op}` : op, new Set(opNames(graph)));
  const output = freshName(result, takenNames(graph));
  const copy = labelled(
    { op, name, scope, inputs: { t: tensor }, attrs, outputs: [output] },
    label,
  );
  const within = bodyOf(graph, { kind: "op", name: reader.name })?.name;
  const added = withBody(graph, within, ({ ops }) => ({
    ops: ops.flatMap((one) => (one.name === reader.name ? [copy, one] : one)),
  }));
  return bringTo(added, reader, output);
}

export function addMissingCopies(before: Graph, opName: string): Graph {
  const op = findOp(before, opName);
  const strays = op ? strayOperands(before, op) : [];
  if (!op || strays.length === 0) return before;
  let graph = before;
  const brought = new Map<string, string>();
  for (const tensor of strays) {
    const [changed, copy] = bringTo(graph, op, tensor);
    graph = changed;
    brought.set(tensor, copy);
  }
  const near = (name: string) => brought.get(name) ?? name;
  const inputs = Object.entries(op.inputs).map(([operand, given]) => [
    operand,
    Array.isArray(given) ? given.map(near) : near(given),
  ]);
  return withOp(graph, opName, () => ({ ...op, inputs: Object.fromEntries(inputs) }));
}

/** Writes down the IPU that the automatic split gave each op, with the copies between them. */
export function keepSplit(graph: Graph, split: { name: string; ipu: number }[]): Graph {
  const ipus = new Map(split.map(({ name, ipu }) => [name, ipu]));
  const placed = mapOps(graph, (op) => ({ ...op, ipu: ipus.get(op.name) || undefined }));
  return placed.ops.reduce((mended, { name }) => addMissingCopies(mended, name), placed);
}
