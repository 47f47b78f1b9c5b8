// Edits that add to a document, with the names, types and data that a user would most likely give.

import type { OpSchema } from "tilescope";
import { fitResults, setIsOutput, setRecipe, wire } from "./edits";
import { consumersOf, findOp, freshName, opNames, producerOf, tensorNames } from "./queries";
import { defaultRecipe, recipeOf } from "./recipes";
import type { GraphDocument as Graph, Recipe, SourceEntry } from "./types";

type Spec = Pick<SourceEntry, "dtype" | "shape">;

/** A default seed follows from the name, which a renamed tensor may have had before. */
function unusedRecipe(graph: Graph, entry: SourceEntry): Recipe {
  const seedOf = (recipe?: Recipe) => (recipe && "seed" in recipe ? recipe.seed : undefined);
  const taken = new Set(graph.tensors.map((other) => seedOf(recipeOf(graph, other))));
  const recipe = defaultRecipe(entry);
  let seed = seedOf(recipe) ?? 0;
  while (taken.has(seed)) seed++;
  return { ...recipe, seed } as Recipe;
}

function withNewSource(
  graph: Graph,
  stem: string,
  rest: Omit<SourceEntry, "name">,
  value?: number,
) {
  const entry = { name: freshName(stem, new Set(tensorNames(graph))), ...rest };
  const recipe: Recipe =
    value === undefined ? unusedRecipe(graph, entry) : { kind: "constant", value };
  return setRecipe({ ...graph, tensors: [...graph.tensors, entry] }, entry.name, recipe);
}

/** The new tensor is the last of `tensors`. It starts out like `like`, so that the two combine. */
export function addSource(graph: Graph, kind: SourceEntry["kind"], like?: Spec) {
  const stem = { input: "x", variable: "w", constant: "c" }[kind];
  const dtype = (like ?? graph.tensors.at(-1))?.dtype ?? "float32";
  const spec = { kind, dtype, shape: like?.shape ?? [16, 64] };
  return withNewSource(graph, stem, spec, kind === "constant" ? 1 : undefined);
}

/** Wires a new variable to an operand, in a shape that suits the op's first operand. */
export function addWeight(graph: Graph, opName: string, operand: string, first?: Spec): Graph {
  const { dtype = graph.tensors.at(-1)?.dtype ?? "float32", shape = [16, 64] } = first ?? {};
  const identity = operand === "weight" ? 1 : operand === "bias" ? 0 : undefined;
  const width = shape.at(-1) ?? 1;
  const fitting =
    identity !== undefined
      ? shape.slice(1, 2)
      : findOp(graph, opName)?.op === "matmul"
        ? [width, width]
        : shape;
  const stem = identity === undefined ? "w" : operand;
  const added = withNewSource(graph, stem, { kind: "variable", dtype, shape: fitting }, identity);
  return wire(added, opName, operand, added.tensors.at(-1)?.name);
}

/**
 * A new op's result is an output only while it ends the graph, as outputs cost memory and cycles.
 * One that the user has named, or marked though it is read, stays.
 */
export function beforeReading(graph: Graph, tensor: string | undefined): Graph {
  const isProvisional =
    tensor !== undefined &&
    /_out(_\d+)?$/.test(tensor) &&
    tensor !== graph.ui.gradients?.of &&
    producerOf(graph, tensor) !== undefined &&
    consumersOf(graph, tensor).length === 0;
  return isProvisional ? setIsOutput(graph, tensor, false) : graph;
}

/** The new op is the last of `ops`. Its first result becomes an output. */
export function addOp(before: Graph, schema: OpSchema, firstOperand?: string): Graph {
  const graph = beforeReading(before, firstOperand);
  const name = freshName(schema.name, new Set(opNames(graph)));
  const taken = new Set(tensorNames(graph));
  // PopXL names the results of a layer norm after the group norm that it is made of.
  const outputs = schema.outputs.map((output) =>
    freshName(output.name.replace(/^group_norm/, schema.name), taken),
  );
  const operand = schema.operands[0]?.name;
  const inputs = operand && firstOperand !== undefined ? { [operand]: firstOperand } : {};
  const added = {
    ...graph,
    ops: [...graph.ops, { op: schema.name, name, inputs, outputs }],
    outputs: [...graph.outputs, ...outputs.slice(0, 1)],
  };
  return fitResults(added, name, schema);
}
