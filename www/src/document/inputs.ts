// What an imported model's inputs most likely hold, going by their names and by what reads them.

import { own } from "../lib/collections";
import { consumersOf, findSource } from "./queries";
import { seedFor } from "./recipes";
import type { GraphDocument, Recipe, SourceEntry } from "./types";

/** Ops that hand on their first operand's values. */
const PASSING = ["cast", "reshape", "transpose", "slice"];

/** The rows of the smallest table in which a tensor's values are looked up. */
function rowsIndexedBy(graph: GraphDocument, tensor: string): number {
  const counts = consumersOf(graph, tensor).map(({ op, inputs, attrs, outputs }) => {
    if (PASSING.includes(op) && outputs[0]) return rowsIndexedBy(graph, outputs[0]);
    const table = op === "gather" ? findSource(graph, String(inputs.t)) : undefined;
    return table?.shape.at(Number(own(attrs, "axis") ?? 0)) || Infinity;
  });
  return counts.reduce((least, count) => Math.min(least, count), Infinity);
}

function likelyRecipe(graph: GraphDocument, { name, dtype }: SourceEntry): Recipe | undefined {
  if (/mask/i.test(name)) return { kind: "constant", value: 1 };
  if (!dtype.includes("int")) return undefined;
  if (/token_type|segment/i.test(name)) return { kind: "constant", value: 0 };
  const rows = rowsIndexedBy(graph, name);
  if (!Number.isFinite(rows)) return undefined;
  return { kind: "uniform", low: 0, high: rows - 1, seed: seedFor(name) };
}

/** Masks let everything through, and token ids range over their vocabulary. */
export function withLikelyInputs(graph: GraphDocument): GraphDocument {
  const recipes = graph.tensors.flatMap((entry) => {
    const recipe = entry.kind === "input" && likelyRecipe(graph, entry);
    return recipe ? [[entry.name, recipe] as const] : [];
  });
  if (recipes.length === 0) return graph;
  return {
    ...graph,
    ui: { ...graph.ui, data: { ...Object.fromEntries(recipes), ...graph.ui.data } },
  };
}
