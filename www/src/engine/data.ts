// From the document to what the engine is given: weights filled in, gradients added, inputs made.

import {
  type HostTensorLike,
  type Ir,
  load,
  type Misfit,
  type Problem,
  transforms,
  type Validation,
  validate,
  withGradients,
} from "tilescope";
import { allSources, bodyNamed, mapSources, runInputs } from "../document/bodies";
import { keptInFloat32 } from "../document/float16";
import { onlyKeys, withDerived } from "../document/gradients";
import { opNames, tensorNames } from "../document/queries";
import { isGenerator, recipeOf } from "../document/recipes";
import type { Body, Derived, GraphDocument, Recipe, SourceEntry } from "../document/types";
import { MOST_LISTED_VALUES } from "../document/weights";
import { own } from "../lib/collections";
import { formatBytes } from "../lib/format";
import { rememberLast } from "../lib/reuse";
import { bytesPerElement, elementCount } from "../lib/shape";
import { base64Of, blobOf } from "./blobs";
import { asProblem, tooLarge } from "./failure";
import { MOST_GENERATED_BYTES, MOST_GENERATED_ELEMENTS } from "./limits";
import { valuesOf, weightOf } from "./values";
import { externalDataOf } from "./weights";

type Pack = (bytes: Uint8Array) => object;

export const packAsBase64: Pack = (bytes) => ({
  base64: base64Of(blobOf(bytes)),
});

/** What a value takes in a list, as a number and then as text. */
const LISTED_VALUE_BYTES = 32;

/** A weight that is too large by itself is refused by name, and does not count. */
const generatedBytesOf = rememberLast((graph: GraphDocument) =>
  allSources(graph).reduce((bytes, { name, kind, dtype, shape }) => {
    const [recipe, count] = [own(graph.ui.data, name), elementCount(shape)];
    if (kind === "input" || !isGenerator(recipe) || count > MOST_GENERATED_ELEMENTS) return bytes;
    return (
      bytes + count * (count > MOST_LISTED_VALUES ? bytesPerElement(dtype) : LISTED_VALUE_BYTES)
    );
  }, 0),
);

/** A tensor with the `data` that its recipe gives, if it is a weight that has one. */
export function filled(graph: GraphDocument, entry: SourceEntry, pack: Pack): SourceEntry {
  const recipe = entry.kind !== "input" && recipeOf(graph, entry);
  if (!recipe) return entry;
  if (isGenerator(recipe) && generatedBytesOf(graph) > MOST_GENERATED_BYTES) {
    throw tooLarge(
      `The page generates at most ${formatBytes(MOST_GENERATED_BYTES)} of weights, and these take ${formatBytes(generatedBytesOf(graph))}. Make some of them inputs, or variables with no data.`,
    );
  }
  const values = weightOf(entry, recipe);
  return { ...entry, data: Array.isArray(values) ? values : pack(values) };
}

/** A mapping outlives a derived tensor that an edit took away, as the next may bring it back. */
function withoutStrayMappings(graph: GraphDocument): GraphDocument {
  if (!graph.ui.gradients) return graph;
  return { ...graph, mappings: onlyKeys(graph.mappings, new Set(tensorNames(graph))) };
}

/** Hands large weights to the engine as bytes, which is much quicker than as JSON. */
function loadAsItStands(graph: GraphDocument): Ir {
  const files: Uint8Array[] = [];
  const pack: Pack = (bytes) => ({ external: `#${files.push(bytes) - 1}` });
  const whole = mapSources(graph, (entry) => filled(graph, entry, pack));
  const made = Object.fromEntries(files.map((bytes, index) => [`#${index}`, bytes]));
  const externalData = { ...externalDataOf(graph), ...made };
  return load({ ...withoutStrayMappings(whole), ui: undefined }, { externalData });
}

/** The engine checks the rest of a weight whose values are in a file that it was not given. */
const ELSEWHERE = { external: "elsewhere" };

/** Fills the weights that can be filled, and says why the others cannot. */
function fillWeights(graph: GraphDocument, pack: Pack, unfilled?: object) {
  const problems = new Map<string, Problem>();
  const whole = mapSources(graph, (entry) => {
    try {
      return filled(graph, entry, pack);
    } catch (error) {
      const problem = asProblem(error);
      if (problem.code === "internal") throw error;
      problems.set(problem.message, problem);
      return { ...entry, data: unfilled };
    }
  });
  return { whole, problems: [...problems.values()] };
}

/** The engine's check, which is spared the bytes of large weights, with the faults of recipes. */
function validateFilled(graph: GraphDocument): Validation {
  const { whole, problems } = fillWeights(graph, () => ELSEWHERE, ELSEWHERE);
  const validation = validate({ ...withoutStrayMappings(whole), ui: undefined });
  return { ...validation, problems: [...validation.problems, ...problems] };
}

let lastDerived: { key: string; derived: Derived } | undefined;

/** What the gradients switch adds. Throws if the forward graph is faulty or has no gradient. */
function derive(graph: GraphDocument): Derived | undefined {
  const { gradients } = graph.ui;
  if (!gradients) return undefined;
  const specs = graph.tensors.map(({ name, kind, dtype, shape }) => ({ name, kind, dtype, shape }));
  const key = JSON.stringify([gradients, specs, graph.ops, graph.outputs, graph.graphs]);
  if (lastDerived?.key === key) return lastDerived.derived;

  // Only a constant must have values, and no value changes what is derived.
  const tensors = graph.tensors.map((entry) =>
    entry.kind === "variable" ? { ...entry, data: undefined } : entry,
  );
  const constants = new Set(specs.flatMap(({ name, kind }) => (kind === "constant" ? name : [])));
  const ui = { data: onlyKeys(graph.ui.data, constants), weights: graph.ui.weights };
  const ir = loadAsItStands({ ...graph, tensors, mappings: undefined, ui });
  const file = withGradients(ir, gradients).toJSON();
  const [known, ops] = [new Set(tensorNames(graph)), new Set(opNames(graph))];
  const derived = {
    ...gradients,
    graphs: (file.graphs as Body[] | undefined)?.filter(
      ({ name }) => bodyNamed(graph, name) === graph,
    ),
    tensors: file.tensors.filter(({ name }) => !known.has(name)),
    ops: (file.ops as Derived["ops"]).filter(({ name }) => !ops.has(name)),
    outputs: file.outputs.filter((name) => !known.has(name)),
  };
  lastDerived = { key, derived };
  return derived;
}

/** The engine's check of the whole graph, with what the gradients add if they can be derived. */
export function checkGraph(graph: GraphDocument): Validation & { derived?: Derived } {
  const forward = validateFilled(graph);
  if (forward.problems.length > 0 || !graph.ui.gradients) return forward;
  try {
    const derived = derive(graph);
    return { ...validateFilled(withDerived(graph, derived)), derived };
  } catch (error) {
    const problem = asProblem(error);
    if (problem.code === "internal") throw error;
    const derived = { ...graph.ui.gradients, tensors: [], ops: [], outputs: [] };
    const message = `Gradients: ${problem.message}`;
    return { ...forward, problems: [{ ...problem, message }], derived };
  }
}

export const wholeOf = (graph: GraphDocument) => withDerived(graph, derive(graph));

/** `misfits` are the constants that the float16 switch, if it is on, cannot convert. */
export function irOf(graph: GraphDocument): Ir & { misfits?: Misfit[] } {
  const whole = wholeOf(graph);
  const ir = loadAsItStands(whole);
  return graph.ui.float16 ? transforms.toFloat16(ir, { keepFloat32: keptInFloat32(whole) }) : ir;
}

function packed(recipe: Recipe) {
  if (recipe.kind !== "file") return recipe;
  return { kind: recipe.kind, name: recipe.name, base64: base64Of(recipe.contents) };
}

/** The graph file that the CLI can run. Its `ui` keeps the recipes, with files' bytes as base64. */
export function completeFile(graph: GraphDocument): GraphDocument {
  let whole = graph;
  try {
    whole = withoutStrayMappings(wholeOf(graph));
  } catch (error) {
    // A faulty graph can be saved too, with the switch and without what it would add.
    if (asProblem(error).code === "internal") throw error;
  }
  const recipes = Object.entries(graph.ui.data ?? {}).map(([name, one]) => [name, packed(one)]);
  const data = graph.ui.data && Object.fromEntries(recipes);
  return {
    ...fillWeights(whole, packAsBase64).whole,
    ui: { ...graph.ui, data, weights: undefined },
  };
}

/** Values for each input of `ir`, which must be `irOf(graph)`. */
export function inputsFor(graph: GraphDocument, ir?: Ir): Record<string, HostTensorLike> {
  const specs = ir?.inputs ?? runInputs(wholeOf(graph));
  const inputs = specs.flatMap((spec) => {
    const recipe = recipeOf(graph, { ...spec, kind: "input" });
    return recipe ? [[spec.name, valuesOf(spec, recipe)]] : [];
  });
  return Object.fromEntries(inputs);
}
