// With gradients on, the document holds the forward graph alone and the engine derives the rest.

import { findOp, operandsOf, opNames, producerOf, tensorNames } from "./queries";
import type { Derived, GraphDocument } from "./types";

const SUFFIX = ".grad";

/** The name of a tensor's gradient, and the scope of the ops that differentiate an op. */
export const gradientName = (name: string) => name + SUFFIX;

/** The reverse of `gradientName`. */
export const forwardName = (name: unknown) =>
  typeof name === "string" && name.endsWith(SUFFIX) ? name.slice(0, -SUFFIX.length) : undefined;

export function onlyKeys<T>(record: Record<string, T> | undefined, keys: ReadonlySet<string>) {
  const entries = Object.entries(record ?? {});
  const kept = entries.filter(([key]) => keys.has(key));
  return kept.length === entries.length ? record : Object.fromEntries(kept);
}

/** `derived` may be older than the graph. It is left out if the two no longer go together. */
export function withDerived(graph: GraphDocument, derived: Derived | undefined): GraphDocument {
  if (!derived || derived.of !== graph.ui.gradients?.of) return graph;
  const whole = {
    ...graph,
    tensors: [...graph.tensors, ...derived.tensors],
    ops: [...graph.ops, ...derived.ops],
    outputs: [...graph.outputs, ...derived.outputs],
    graphs: derived.graphs?.length ? [...(graph.graphs ?? []), ...derived.graphs] : graph.graphs,
  };
  const unique = (names: string[]) => new Set(names).size === names.length;
  return unique(tensorNames(whole)) && unique(opNames(whole)) ? whole : graph;
}

/** The forward tensors whose types decide that of a tensor, derived or not. */
export function forwardTensorsOf(graph: GraphDocument, whole: GraphDocument, tensor: string) {
  const forward = tensorNames(graph);
  if (forward.includes(tensor)) return [tensor];
  const stem = forwardName(producerOf(whole, tensor)?.scope ?? tensor) ?? "";
  const op = findOp(graph, stem);
  return op ? [...operandsOf(op), ...op.outputs] : forward.filter((name) => name === stem);
}
