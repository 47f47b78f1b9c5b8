// Turns recipes into values, with the engine's generators.

import { generateTensor, type HostTensorLike } from "tilescope";
import { GENERATORS, recipeOf } from "../document/recipes";
import type { GraphDocument, Recipe, SourceEntry } from "../document/types";
import { withEntry } from "../lib/collections";
import { formatCount } from "../lib/format";
import { elementCount } from "../lib/shape";
import { asProblem, EngineFailure } from "./failure";

/** A weight's values are written into the graph file, which must stay a workable size. */
const LARGEST_GENERATED_WEIGHT = 2 ** 22;

function make({ name, dtype, shape }: SourceEntry, recipe: Recipe): HostTensorLike {
  try {
    if (recipe.kind !== "values") {
      return generateTensor({ dtype, shape }, { ...GENERATORS[recipe.kind], ...recipe });
    }
    const wide = dtype.endsWith("int64");
    const exact = (value: number | string) =>
      wide && /^-?\d+$/.test(String(value)) ? BigInt(value) : Number(value);
    return { dtype, shape, data: recipe.values.map(exact) };
  } catch (error) {
    const { code, message } = asProblem(error);
    throw new EngineFailure({ code, message: `${name}: ${message}`, place: { tensor: name } });
  }
}

export function inputsFor(graph: GraphDocument): Record<string, HostTensorLike> {
  const inputs = graph.tensors.flatMap((entry) => {
    const recipe = entry.kind === "input" && recipeOf(graph, entry);
    return recipe ? [[entry.name, make(entry, recipe)]] : [];
  });
  return Object.fromEntries(inputs);
}

function storedValues(entry: SourceEntry, recipe: Recipe): (number | string)[] {
  if (recipe.kind === "values") return recipe.values;
  if (elementCount(entry.shape) > LARGEST_GENERATED_WEIGHT) {
    const most = formatCount(LARGEST_GENERATED_WEIGHT);
    throw new EngineFailure({
      code: "too_large",
      message: `${entry.name}: the page fills a ${entry.kind} of at most ${most} elements. Make it an input, or a variable with no data.`,
      place: { tensor: entry.name },
    });
  }
  const values = make(entry, recipe).data;
  return Array.from(values, (value) => (Number.isFinite(value) ? Number(value) : String(value)));
}

/** The document as a complete graph file: weights hold their values, not recipes for them. */
export function withWeights(graph: GraphDocument): GraphDocument {
  let recipes = graph.ui.data;
  const tensors = graph.tensors.map((entry) => {
    const recipe = entry.kind !== "input" && recipeOf(graph, entry);
    if (!recipe) return entry;
    recipes = withEntry(recipes, entry.name);
    return { ...entry, data: storedValues(entry, recipe) };
  });
  return { ...graph, tensors, ui: { ...graph.ui, data: recipes } };
}
