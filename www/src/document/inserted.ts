// The ops that a compile adds: the float16 switch's casts, and the automatic split's copies.

import { beforeCast } from "./float16";
import { beforeCopy, isSplitAutomatically } from "./placement";
import { has } from "./queries";
import type { GraphDocument, OpEntry } from "./types";

/** The document's tensor that was cast or copied to make `name`. */
export const originalOf = (name: string) => beforeCast(beforeCopy(name));

/** `inserted` may be older than the graph. Those that no longer go with it are left out. */
export function withInserted(graph: GraphDocument, inserted: OpEntry[]): GraphDocument {
  if (inserted.length === 0) return graph;
  const isSplit = isSplitAutomatically(graph);
  const kept = inserted.filter(
    ({ op, name, outputs }) =>
      (op === "cast" ? graph.ui.float16 : isSplit) &&
      !has(graph, { kind: "op", name }) &&
      !outputs.some((output) => has(graph, { kind: "tensor", name: output })),
  );
  return kept.length > 0 ? { ...graph, ops: [...graph.ops, ...kept] } : graph;
}
