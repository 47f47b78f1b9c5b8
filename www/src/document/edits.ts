// Every change to a document, as a pure function. None checks shapes or types: people pass through
// wrong states, and the engine reports them.

import type { Mapping, OpSchema, SessionOptions } from "tilescope";
import { clamp, own, withEntry, withKeyRenamed } from "../lib/collections";
import { elementCount } from "../lib/shape";
import {
  allOps,
  GRAPH_ATTRIBUTES,
  mapBodies,
  mapOps,
  mapSources,
  withBody,
  withOp,
} from "./bodies";
import { gradientName, onlyKeys } from "./gradients";
import {
  bodyOf,
  findOp,
  findSource,
  freshName,
  nodeId,
  opNames,
  takenNames,
  tensorNames,
} from "./queries";
import { defaultRecipe, recipeOf } from "./recipes";
import type {
  Body,
  GraphDocument,
  OpEntry,
  PageData,
  Point,
  Recipe,
  SourceEntry,
  StreamEntry,
  Subject,
} from "./types";

type Graph = GraphDocument;

/** Ops that have as many results as one of their attributes says, or lists. */
const COUNTING_ATTRIBUTES: Record<string, string[]> = {
  split_random_seed: ["n"],
  split: ["splits"],
};
const MOST_RESULTS = 256;

const withPageData = (graph: Graph, data: PageData): Graph => ({
  ...graph,
  ui: { ...graph.ui, ...data },
});

const withSource = (graph: Graph, name: string, change: Partial<SourceEntry>) =>
  mapSources(graph, (entry) => (entry.name === name ? { ...entry, ...change } : entry));

/** Rewrites every use of a tensor. `rename` gives its new name, or undefined to drop the use. */
function mapUses(graph: Graph, rename: (tensor: string) => string | undefined): Graph {
  const each = (names: string[]) => names.flatMap((name) => rename(name) ?? []);
  const keys = <T>(record: Record<string, T> = {}) =>
    Object.fromEntries(
      Object.entries(record).flatMap(([name, value]) => each([name]).map((key) => [key, value])),
    );
  const operands = (op: OpEntry) =>
    Object.entries(op.inputs)
      .map(([operand, value]) => [operand, Array.isArray(value) ? each(value) : rename(value)])
      .filter(([, value]) => value !== undefined);
  const { data, show, unfolded, gradients } = graph.ui;
  const mapped = {
    ...mapBodies(graph, ({ ops, outputs }) => ({
      ops: ops.map((op) => ({ ...op, inputs: Object.fromEntries(operands(op)) })),
      outputs: each(outputs),
    })),
    mappings: graph.mappings && keys(graph.mappings),
    ui: {
      ...graph.ui,
      data: keys(data),
      show: show && rename(show),
      unfolded: unfolded && each(unfolded),
    },
  };
  return gradients ? setGradients(mapped, rename(gradients.of)) : mapped;
}

const dropUses = (graph: Graph, gone: string[]) =>
  mapUses(graph, (name) => (gone.includes(name) ? undefined : name));

/** For an op whose results vary in number: how many its attributes ask for, if they say. */
function resultCount(graph: Graph, { op, attrs }: OpEntry, schema: OpSchema | undefined) {
  const attribute = (name: string) =>
    own(attrs, name) ?? schema?.attributes.find((one) => one.name === name)?.default;
  const called = graph.graphs?.find(({ name }) =>
    GRAPH_ATTRIBUTES.some((key) => attribute(key) === name),
  );
  if (called) return called.outputs.length;
  const counter = own(COUNTING_ATTRIBUTES, op)
    ?.map(attribute)
    .find((value) => value != null);
  const count = Array.isArray(counter) ? counter.length : counter;
  return typeof count === "number" ? Math.max(count, 1) : undefined;
}

export function fitResults(graph: Graph, opName: string, schema: OpSchema | undefined): Graph {
  const op = findOp(graph, opName);
  const wanted = op && resultCount(graph, op, schema);
  if (!op || wanted === undefined) return graph;
  const count = clamp(wanted, 0, MOST_RESULTS);
  const taken = takenNames(graph);
  const outputs = op.outputs.slice(0, count);
  while (outputs.length < count) {
    const name = freshName(schema?.outputs.at(-1)?.name ?? op.name, taken);
    taken.add(name);
    outputs.push(name);
  }
  const resized = withOp(graph, opName, () => ({ ...op, outputs }));
  return dropUses(resized, op.outputs.slice(count));
}

/** Ops that used what is removed stay, unwired. */
export function remove(graph: Graph, subject: Subject): Graph {
  const { kind, name } = subject;
  const unplaced = withPageData(graph, {
    positions: withEntry(graph.ui.positions, nodeId(subject)),
  });
  if (kind === "tensor") {
    const without = ({ tensors }: Body) => ({
      tensors: tensors.filter((entry) => entry.name !== name),
    });
    return dropUses(mapBodies(unplaced, without), [name]);
  }
  const without = ({ ops }: Body) => ({
    ops: ops
      .filter((op) => op.name !== name)
      .map((op) => ({ ...op, after: op.after?.filter((other) => other !== name) })),
  });
  const { plans } = graph.session ?? {};
  const unplanned = plans ? setOptions(unplaced, { plans: withEntry(plans, name) }) : unplaced;
  return dropUses(mapBodies(unplanned, without), findOp(graph, name)?.outputs ?? []);
}

/** Derived tensors are named after forward ones, so their mappings and data must follow. */
function renameDerived(graph: Graph, { kind, name }: Subject, to: string): Graph {
  if (!graph.ui.gradients) return graph;
  const forward = new Set(tensorNames(graph));
  const stem = gradientName(name);
  const follows = (tensor: string) =>
    !forward.has(tensor) && (kind === "op" ? tensor.startsWith(`${stem}/`) : tensor === stem);
  return mapUses(graph, (tensor) =>
    follows(tensor) ? gradientName(to) + tensor.slice(stem.length) : tensor,
  );
}

/** An input's default values depend on its name, so they are written down before that changes. */
function withRecipeKept(graph: Graph, { kind, name }: Subject): Graph {
  if (kind === "op") return graph;
  const source = findSource(graph, name);
  const inputs = source?.kind === "input" ? [source] : [];
  const seed = { name: gradientName(name), dtype: "float32" } as const;
  const defaults = [...inputs, ...(name === graph.ui.gradients?.of ? [seed] : [])].map(
    (input) => [input.name, defaultRecipe(input)] as const,
  );
  return withPageData(graph, { data: { ...Object.fromEntries(defaults), ...graph.ui.data } });
}

export function rename(graph: Graph, subject: Subject, to: string): Graph {
  const swap = (name: string) => (name === subject.name ? to : name);
  const [oldId, newId] = [nodeId(subject), nodeId({ ...subject, name: to })];
  const moved = withPageData(renameDerived(withRecipeKept(graph, subject), subject, to), {
    positions: withKeyRenamed(graph.ui.positions, oldId, newId),
  });
  if (subject.kind === "tensor") {
    const made = mapOps(moved, (op) => ({ ...op, outputs: op.outputs.map(swap) }));
    return mapUses(withSource(made, subject.name, { name: to }), swap);
  }
  const swapped = mapOps(moved, (op) => ({
    ...op,
    name: swap(op.name),
    after: op.after?.map(swap),
  }));
  const { plans } = graph.session ?? {};
  const { float16 } = graph.ui;
  // An entry that is also a kind of op goes on holding the others of that kind.
  const followed = ["", "op:"].flatMap((mark) =>
    float16?.keep.includes(mark + subject.name) ? mark + to : [],
  );
  const keep = float16 && followed.length > 0 && [...new Set([...float16.keep, ...followed])];
  const renamed = withPageData(swapped, keep ? { float16: { keep } } : {});
  return plans ? setOptions(renamed, { plans: withKeyRenamed(plans, subject.name, to) }) : renamed;
}

/** Wires a tensor to an operand, or unwires the operand. The caller rules out cycles. */
export const wire = (graph: Graph, opName: string, operand: string, tensor?: string) =>
  withOp(graph, opName, (op) => ({ ...op, inputs: withEntry(op.inputs, operand, tensor) }));

/** `wire` for one place of a variadic operand. Unwiring closes the gap. */
export const wireAt = (
  graph: Graph,
  opName: string,
  operand: string,
  at: number,
  tensor?: string,
) =>
  withOp(graph, opName, (op) => {
    const list = [own(op.inputs, operand) ?? []].flat();
    list.splice(at, 1, ...(tensor === undefined ? [] : [tensor]));
    return { ...op, inputs: withEntry(op.inputs, operand, list) };
  });

export function setAttribute(
  graph: Graph,
  opName: string,
  schema: OpSchema | undefined,
  attribute: string,
  value: unknown,
): Graph {
  const changed = withOp(graph, opName, (op) => ({
    ...op,
    attrs: withEntry(op.attrs, attribute, value),
  }));
  return fitResults(changed, opName, schema);
}

/** The ops that call a subgraph get as many results as it then has. */
export function setIsOutput(graph: Graph, tensor: string, isOutput: boolean): Graph {
  const within = bodyOf(graph, { kind: "tensor", name: tensor })?.name;
  const changed = withBody(graph, within, ({ outputs }) => ({
    outputs: [...outputs.filter((name) => name !== tensor), ...(isOutput ? [tensor] : [])],
  }));
  if (within === undefined) return changed;
  return allOps(changed)
    .filter(({ attrs }) => GRAPH_ATTRIBUTES.some((key) => own(attrs, key) === within))
    .reduce((fitted, { name }) => fitResults(fitted, name, undefined), changed);
}

export const setStream = (graph: Graph, name: string, change: Partial<StreamEntry>): Graph => ({
  ...graph,
  streams: graph.streams?.map((stream) =>
    stream.name === name ? { ...stream, ...change } : stream,
  ),
});

export function setMapping(graph: Graph, tensor: string, mapping: Mapping | undefined): Graph {
  if (!findSource(graph, tensor)) {
    return { ...graph, mappings: withEntry(graph.mappings, tensor, mapping) };
  }
  const mappings = graph.mappings && withEntry(graph.mappings, tensor);
  return withSource({ ...graph, mappings }, tensor, { mapping });
}

export const setMappings = (graph: Graph, mappings: Record<string, Mapping>) =>
  Object.entries(mappings).reduce((mapped, entry) => setMapping(mapped, ...entry), graph);

/** Replaces whatever values the tensor had. */
export function setRecipe(graph: Graph, tensor: string, recipe: Recipe | undefined): Graph {
  const stored = findSource(graph, tensor)?.data !== undefined;
  return withPageData(stored ? withSource(graph, tensor, { data: undefined }) : graph, {
    data: withEntry(graph.ui.data, tensor, recipe),
  });
}

export function setKind(graph: Graph, entry: SourceEntry, kind: SourceEntry["kind"]): Graph {
  const changed = withSource(graph, entry.name, { kind });
  if (kind !== "input" && entry.data !== undefined) return changed;
  const listed = Array.isArray(entry.data) && {
    kind: "values" as const,
    values: entry.data.flat(),
  };
  return setRecipe(changed, entry.name, listed || (recipeOf(graph, entry) ?? defaultRecipe(entry)));
}

export const setType = (graph: Graph, tensor: string, dtype: SourceEntry["dtype"]) =>
  withSource(graph, tensor, { dtype });

/** Stored values that are all the same follow the shape. Others stay, and the engine objects. */
export function setShape(graph: Graph, entry: SourceEntry, shape: number[]): Graph {
  const changed = withSource(graph, entry.name, { shape });
  const { data } = entry;
  if (!Array.isArray(data) || data.length === elementCount(shape)) return changed;
  const [value] = data;
  const uniform = typeof value === "number" && data.every((other) => other === value);
  return uniform ? setRecipe(changed, entry.name, { kind: "constant", value }) : changed;
}

export const setOptions = (graph: Graph, options: SessionOptions): Graph => ({
  ...graph,
  session: { ...graph.session, ...options },
});

/** Undefined returns the graph to the automatic layout. */
export const place = (graph: Graph, positions: Record<string, Point> | undefined) =>
  withPageData(graph, { positions, offsets: undefined });

export const setOffset = (graph: Graph, node: string, by: Point) =>
  withPageData(graph, { offsets: withEntry(graph.ui.offsets, node, by) });

export function setFolded(graph: Graph, weights: string[], folded: boolean): Graph {
  const changed = new Set(weights);
  const others = (graph.ui.unfolded ?? []).filter((name) => !changed.has(name));
  const unfolded = folded ? others : [...others, ...weights];
  return withPageData(graph, { unfolded: unfolded.length > 0 ? unfolded : undefined });
}

/** Undefined takes the gradients away, and with them what was said of the derived tensors. */
export function setGradients(graph: Graph, of: string | undefined): Graph {
  if (of !== undefined) return withPageData(graph, { gradients: { of } });
  const [tensors, ops] = [new Set(tensorNames(graph)), new Set(opNames(graph))];
  const { mappings, session, ui } = graph;
  return {
    ...graph,
    mappings: onlyKeys(mappings, tensors),
    session: session?.plans ? { ...session, plans: onlyKeys(session.plans, ops) } : session,
    ui: { ...ui, gradients: undefined, data: onlyKeys(ui.data, tensors) },
  };
}

/** Hands the graph from its script to the editor. The ops' lines would then point nowhere. */
export const withoutScript = (graph: Graph) =>
  mapOps(
    withPageData(graph, { script: undefined, scriptFiles: undefined, scriptLines: undefined }),
    (op) => ({ ...op, source: undefined }),
  );
