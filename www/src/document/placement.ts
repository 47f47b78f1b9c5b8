// Which IPU, and which of its tiles, a document's ops are given.

import { own } from "../lib/collections";
import { allOps } from "./bodies";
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
