// With the float16 switch on, the document stays in float32 and each compile converts it.

import { allOps } from "./bodies";
import { DEEPEST_SCOPE, type GraphDocument, type OpEntry } from "./types";

/** The scope and each of those around it, outermost first. */
export function scopesOf({ scope = "" }: Pick<OpEntry, "scope">): string[] {
  const parts = scope.split("/", DEEPEST_SCOPE);
  return parts.flatMap((part, at) => (part === "" ? [] : parts.slice(0, at + 1).join("/")));
}

/** The entries of `keep` that would hold an op in float32. */
export const waysToKeep = (op: OpEntry) => [op.name, `op:${op.name}`, op.op, ...scopesOf(op)];

/** An entry outlives the op that it names, as an undo may bring that back. The engine refuses it. */
export function keptInFloat32(graph: GraphDocument): string[] {
  const known = new Set(allOps(graph).flatMap(waysToKeep));
  return (graph.ui.float16?.keep ?? []).filter((entry) => known.has(entry));
}

export const setFloat16 = (graph: GraphDocument, isOn: boolean): GraphDocument => ({
  ...graph,
  ui: { ...graph.ui, float16: isOn ? { keep: [] } : undefined },
});

export function setKept(graph: GraphDocument, entries: string[], isKept: boolean): GraphDocument {
  const others = (graph.ui.float16?.keep ?? []).filter((entry) => !entries.includes(entry));
  const keep = isKept ? [...others, ...new Set(entries)] : others;
  return { ...graph, ui: { ...graph.ui, float16: { keep } } };
}

/** The tensor that the conversion cast to make `name`. */
export const beforeCast = (name: string) => name.replace(/\.float(16|32)(__t\d+)?$/, "");
