import type { Recipe as GeneratedValues } from "tilescope";
import { own } from "../lib/collections";
import type { GraphDocument, Recipe, SourceEntry } from "./types";

/** Each generator's parameters, with their defaults. */
export const GENERATORS = {
  normal: { mean: 0, std: 1, seed: 0 },
  uniform: { low: 0, high: 1, seed: 0 },
  ramp: { start: 0, step: 1 },
  constant: { value: 1 },
} as const;

export const isGenerator = (recipe: Recipe | undefined): recipe is GeneratedValues =>
  recipe !== undefined && Object.hasOwn(GENERATORS, recipe.kind);

/** Differs between names, so that two inputs of one shape do not get the same values. */
export const seedFor = (name: string) =>
  [...name].reduce((hash, letter) => (hash * 31 + (letter.codePointAt(0) ?? 0)) % 9973, 0);

export function defaultRecipe({ name, dtype }: Pick<SourceEntry, "name" | "dtype">): Recipe {
  const seed = seedFor(name);
  if (dtype.startsWith("float")) return { kind: "normal", seed };
  // Integers avoid zero, as they may be divisors.
  return dtype === "bool" ? { kind: "uniform", seed } : { kind: "uniform", low: 1, high: 9, seed };
}

/** Undefined if the file holds the values, or if it is a weight that has none. */
export function recipeOf(graph: GraphDocument, tensor: SourceEntry): Recipe | undefined {
  const chosen = own(graph.ui.data, tensor.name);
  if (tensor.kind === "input") return chosen ?? defaultRecipe(tensor);
  return tensor.data === undefined ? chosen : undefined;
}
