// Edits that add to a document, with the names, types and data that a user would most likely give.

import type { OpSchema } from "tilescope";
import { bodyNamed, withBody } from "./bodies";
import { fitResults, setIsOutput, setRecipe, wire, wireAt } from "./edits";
import { bodyOf, consumersOf, findOp, freshName, opNames, producerOf, takenNames } from "./queries";
import { defaultRecipe, recipeOf } from "./recipes";
import type { GraphDocument as Graph, OpEntry, Recipe, SourceEntry, StreamEntry } from "./types";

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
  { value, within }: { value?: number; within?: string },
) {
  const entry = { name: freshName(stem, takenNames(graph)), ...rest };
  const recipe: Recipe =
    value === undefined ? unusedRecipe(graph, entry) : { kind: "constant", value };
  const added = withBody(graph, within, ({ tensors }) => ({ tensors: [...tensors, entry] }));
  // A subgraph's inputs come from the op that calls it.
  return within !== undefined && entry.kind === "input"
    ? added
    : setRecipe(added, entry.name, recipe);
}

/** The new tensor is the last of its graph's `tensors`. It starts out like `like`, so that the two combine. */
export function addSource(graph: Graph, kind: SourceEntry["kind"], like?: Spec, within?: string) {
  const stem = { input: "x", variable: "w", constant: "c" }[kind];
  const dtype = (like ?? graph.tensors.at(-1))?.dtype ?? "float32";
  const spec = { kind, dtype, shape: like?.shape ?? [16, 64] };
  return withNewSource(graph, stem, spec, { value: kind === "constant" ? 1 : undefined, within });
}

/** Wires a new variable to an operand, in a shape that suits the op's first operand. */
export function addWeight(
  graph: Graph,
  opName: string,
  operand: string,
  first?: Spec,
  at?: number,
): Graph {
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
  const within = bodyOf(graph, { kind: "op", name: opName })?.name;
  const kind = within === undefined ? "variable" : "constant";
  const added = withNewSource(
    graph,
    stem,
    { kind, dtype, shape: fitting },
    { value: identity, within },
  );
  const name = bodyNamed(added, within).tensors.at(-1)?.name;
  return at === undefined
    ? wire(added, opName, operand, name)
    : wireAt(added, opName, operand, at, name);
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
    graph.ops.includes(producerOf(graph, tensor) as OpEntry) &&
    consumersOf(graph, tensor).length === 0;
  return isProvisional ? setIsOutput(graph, tensor, false) : graph;
}

/** The new op is the last of its graph's `ops`. In the main graph its first result becomes an output. */
export function addOp(
  before: Graph,
  schema: OpSchema,
  firstOperand?: string,
  within?: string,
): Graph {
  const graph = beforeReading(before, firstOperand);
  const name = freshName(schema.name, new Set(opNames(graph)));
  const taken = takenNames(graph);
  // PopXL names the results of a layer norm after the group norm that it is made of.
  const results = schema.outputs.map((output) =>
    freshName(output.name.replace(/^group_norm/, schema.name), taken),
  );
  const [operand] = schema.operands;
  const inputs =
    operand && firstOperand !== undefined
      ? { [operand.name]: operand.variadic ? [firstOperand] : firstOperand }
      : {};
  const added = withBody(graph, within, ({ ops, outputs }) => ({
    ops: [...ops, { op: schema.name, name, inputs, outputs: results }],
    outputs: within === undefined ? [...outputs, ...results.slice(0, 1)] : outputs,
  }));
  return fitResults(added, name, schema);
}

/** The new stream is the last of `streams`. */
export function addStream(graph: Graph, kind: StreamEntry["kind"], like?: Spec): Graph {
  const { dtype = "float32", shape = [16, 64] } = like ?? {};
  const name = freshName(`${kind}_stream`, takenNames(graph));
  return { ...graph, streams: [...(graph.streams ?? []), { name, kind, dtype, shape }] };
}

/** The new subgraph is the last of `graphs`. It hands back inputs like `operands`. */
export function addSubgraph(graph: Graph, operands: Spec[]): Graph {
  const name = freshName("subgraph", new Set(graph.graphs?.map((body) => body.name ?? "")));
  const empty = {
    ...graph,
    graphs: [...(graph.graphs ?? []), { name, tensors: [], ops: [], outputs: [] }],
  };
  const fed = operands.reduce(
    (before, like) => addSource(before, "input", like, name),
    empty as Graph,
  );
  return withBody(fed, name, ({ tensors }) => ({ outputs: tensors.map((input) => input.name) }));
}
