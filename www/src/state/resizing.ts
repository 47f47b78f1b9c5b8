// Edits that also give a model's symbolic dimensions other sizes.

import { importOf, rememberImport, withSizes } from "../document/imported";
import { isGenerator } from "../document/recipes";
import type { GraphDocument } from "../document/types";
import { engine } from "../engine/client";
import { asProblem, isCancellation } from "../engine/failure";
import { showAlert } from "./alerts";
import { currentGraph, edit } from "./document";
import { whileOpening } from "./opening";

/** The document's model, read again with other sizes. What the user has set around it stays. */
async function resized(graph: GraphDocument, dims: Record<string, number>) {
  const before = importOf(graph);
  if (!before) throw new Error("The graph is no longer the model as it was opened.");
  const imported = withSizes(before, dims);
  const { graph: fresh } = await whileOpening(graph.ui.title ?? "the model", () =>
    engine("open", imported.contents, imported.options),
  );
  rememberImport(fresh, imported);
  // Given values have the old shapes; generated ones suit any.
  const recipes = Object.entries(graph.ui.data ?? {}).filter(([, recipe]) => isGenerator(recipe));
  const data = { ...fresh.ui.data, ...Object.fromEntries(recipes) };
  return { ...fresh, session: graph.session, ui: { ...graph.ui, weights: fresh.ui.weights, data } };
}

/** One undo step. */
export async function editResized(
  dims: Record<string, number> | undefined,
  change: (graph: GraphDocument) => GraphDocument,
) {
  const graph = currentGraph();
  try {
    const sized = dims ? await resized(graph, dims) : graph;
    // A later edit, or a later click, has the last word.
    if (currentGraph() === graph) edit(() => change(sized));
  } catch (error) {
    if (isCancellation(error)) return;
    showAlert({ title: "Could not apply these settings", details: [asProblem(error).message] });
  }
}
