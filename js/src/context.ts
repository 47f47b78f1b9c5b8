// PopXL's `with` blocks, as callbacks: where a new op goes, and what it is labelled with.

import { expected } from "./arguments.js";
import { TilescopeError } from "./error.js";
import type { TileSet } from "./generated/types.js";
import type { Graph } from "./graph.js";

/** The ops of one graph in an `inSequence` block, by name. */
interface Chain {
  /** What the block's next op must follow. */
  after: string[];
  /** What must be over for the block to be over. */
  last: string[];
}

/** One `inSequence` block. It also orders the graphs that are made inside it, each on its own. */
interface Sequence {
  isOrdered: boolean;
  outer?: Sequence;
  chains: Map<Graph, Chain>;
}

interface Context {
  graph?: Graph;
  scope?: string;
  ipu: number;
  tileSet: TileSet;
  sequence?: Sequence;
}

let context: Context = { ipu: 0, tileSet: "compute" };

function within<T>(subject: string, changes: Partial<Context>, body: () => T): T {
  if (typeof body !== "function") {
    throw expected("invalid_option", `the last argument of ${subject}`, "a function", body);
  }
  const outer = context;
  context = { ...outer, ...changes };
  try {
    const result = body();
    if (!(result instanceof Promise)) return result;
    // The body's own failure, on finding no graph after its first await, would only repeat ours.
    result.catch(() => {});
    throw new TilescopeError("invalid_state", `${subject} takes a function that is not async`);
  } finally {
    context = outer;
  }
}

/** @internal */
export function inGraph<T>(graph: Graph, body: () => T): T {
  if (context.graph && context.graph.ir !== graph.ir) {
    throw new TilescopeError("invalid_state", "graphs of two Irs cannot be nested");
  }
  const isOther = context.graph && context.graph !== graph;
  return within("graph.with", { graph, scope: isOther ? undefined : context.scope }, body);
}

/** @internal */
export function currentContext(subject: string): Omit<Context, "sequence"> & { graph: Graph } {
  const { graph, scope, ipu, tileSet } = context;
  if (graph) return { graph, scope, ipu, tileSet };
  const message = `${subject} needs a current graph: call it inside ir.mainGraph.with(() => …)`;
  throw new TilescopeError("invalid_state", message);
}

function chainOf(sequence: Sequence, graph: Graph): Chain {
  const { chains, outer } = sequence;
  const chain = chains.get(graph) ?? { after: outer ? chainOf(outer, graph).after : [], last: [] };
  chains.set(graph, chain);
  return chain;
}

/** @internal The ops that the current sequence puts before a graph's next one. */
export function precedingOps(graph: Graph): string[] {
  return context.sequence ? chainOf(context.sequence, graph).after : [];
}

/** @internal Adds one op, or the last ops of an inner block, to the current sequence. */
export function addToSequence(graph: Graph, ops: string[]): void {
  const { sequence } = context;
  if (!sequence || ops.length === 0) return;
  const chain = chainOf(sequence, graph);
  if (sequence.isOrdered) chain.after = chain.last = ops;
  else for (const op of ops) chain.last.push(op);
}

/** Prefixes the ids of the tensors and ops that `body` makes. Scopes nest. */
export function nameScope<T>(name: string, body: () => T): T {
  if (typeof name !== "string" || name === "") {
    throw expected("invalid_option", "a scope's name", "a string that is not empty", name);
  }
  return within("nameScope", { scope: context.scope ? `${context.scope}/${name}` : name }, body);
}

/** Puts the ops that `body` makes on an IPU. */
export function ipu<T>(index: number, body: () => T): T {
  if (!Number.isInteger(index) || index < 0) {
    throw expected("invalid_option", "an IPU's index", "a whole number of at least 0", index);
  }
  return within("ipu", { ipu: index }, body);
}

/** Puts the ops that `body` makes on the I/O tiles. */
export function ioTiles<T>(body: () => T): T {
  return within("ioTiles", { tileSet: "io" }, body);
}

/**
 * Orders each op that `body` makes after the one before. Within such a block, one of mode `false`
 * is an unordered group between its neighbours, and one of mode `"pass"` is not ordered at all.
 */
export function inSequence<T>(body: () => T): T;
export function inSequence<T>(mode: boolean | "pass", body: () => T): T;
export function inSequence<T>(first: boolean | "pass" | (() => T), second?: () => T): T {
  const [mode, body] = typeof first === "function" ? [true, first] : [first, second as () => T];
  if (mode === "pass") return within("inSequence", { sequence: undefined }, body);
  if (typeof mode !== "boolean") {
    throw expected("invalid_option", "inSequence's mode", 'true, false or "pass"', mode);
  }
  currentContext("inSequence");
  const sequence: Sequence = { isOrdered: mode, outer: context.sequence, chains: new Map() };
  try {
    return within("inSequence", { sequence }, body);
  } finally {
    for (const [graph, { last }] of sequence.chains) addToSequence(graph, last);
  }
}
