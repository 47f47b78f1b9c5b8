// The ops that run a subgraph. This matches their arguments to its inputs; the engine checks them.

import { entriesOf, expected, isRecord, show } from "./arguments.js";
import { addNamedOp, constant, type OpOptions, type Signature } from "./build.js";
import { currentContext } from "./context.js";
import { TilescopeError } from "./error.js";
import { Graph } from "./graph.js";
import { elementCount } from "./shape.js";
import { nameOf, Tensor } from "./tensor.js";

/** A plain value becomes a constant of the input's type and shape. */
type Argument = Tensor | number | bigint | boolean;

/** Arguments by the graph's input, or by its id. */
type InputsDict = ReadonlyMap<Tensor | string, Argument> | Record<string, Argument>;

export interface CallOptions extends OpOptions {
  /** The inputs that are not given by position. */
  inputsDict?: InputsDict;
  /** The positions of further inputs to pass by reference. */
  modified?: number | readonly number[];
}

export interface ConditionalOptions extends OpOptions {
  thenInputs?: readonly Argument[];
  elseInputs?: readonly Argument[];
  thenInputsDict?: InputsDict;
  elseInputsDict?: InputsDict;
}

type Inputs = (Argument | readonly Argument[])[];
type InputsAndOptions = Inputs | [...Inputs, CallOptions];

/** One call or repeat: how the caller's tensors and those of the called graph belong together. */
export class CallSiteInfo {
  readonly calledGraph: Graph;
  /** The caller's tensors, in the order of the graph's inputs. */
  readonly inputs: readonly Tensor[];
  readonly #op: string;

  /** @internal */
  constructor(calledGraph: Graph, op: string, inputs: Tensor[]) {
    this.calledGraph = calledGraph;
    this.inputs = Object.freeze(inputs);
    this.#op = op;
  }

  /** The results. They grow when `autodiff` gives the graph further outputs. */
  get outputs(): Tensor[] {
    const { stored, ir } = this.calledGraph;
    return stored
      .use((engine) => engine.opOutputs(this.#op))
      .map((id) => ir.mainGraph.getTensor(id));
  }

  parentInput(index: number): Tensor {
    return found(this.inputs[index], `the call has no input ${show(index)}`);
  }

  parentOutput(index: number): Tensor {
    return found(this.outputs[index], `the call has no output ${show(index)}`);
  }

  /** The caller's tensor for an input or output of the graph. */
  graphToParent(tensor: Tensor): Tensor {
    const parent = new Map(this.pairs()).get(tensor);
    return found(
      parent,
      `"${nameOf(tensor)}" is no input or output of graph "${this.calledGraph}"`,
    );
  }

  /** The graph's input or output for one of the caller's tensors. */
  parentToGraph(tensor: Tensor): Tensor {
    const pair = this.pairs().find(([, parent]) => parent === tensor);
    return found(pair?.[0], `"${nameOf(tensor)}" is no input or result of the call`);
  }

  /** Passes one of the call's inputs by reference, so that the graph's writes reach it. */
  setParentInputModified(tensor: Tensor): void {
    const position = this.inputs.indexOf(tensor);
    found(this.inputs[position], `"${nameOf(tensor)}" is no input of the call`);
    this.calledGraph.stored.use((engine) => engine.setModified(this.#op, position));
  }

  /** @internal Each output and then each input of the graph, with the caller's tensor. */
  pairs(): [own: Tensor, parent: Tensor][] {
    const parents = [...this.outputs, ...this.inputs];
    const { inputs, outputs } = this.calledGraph;
    return [...outputs, ...inputs].map((own, at) => [own, parents[at] as Tensor]);
  }
}

function found(tensor: Tensor | undefined, fault: string): Tensor {
  if (tensor) return tensor;
  throw new TilescopeError("unknown_tensor", fault);
}

function checkCallee(op: string, graph: Graph): void {
  if (!(graph instanceof Graph) || graph === graph.ir.mainGraph) {
    throw expected("invalid_graph", `${op}: the graph`, "one from ir.createGraph", graph);
  }
  if (graph.ir === currentContext(op).graph.ir) return;
  throw new TilescopeError("not_in_graph", `${op}: graph "${graph}" belongs to another Ir`, { op });
}

/** One argument for each input of a graph. */
function match(op: string, graph: Graph, listed: unknown, dict: InputsDict = {}): unknown[] {
  checkCallee(op, graph);
  const refusal = (fault: string) => new TilescopeError("invalid_graph", `${op}: ${fault}`, { op });
  if (!Array.isArray(listed)) throw refusal(`inputs must be an array, found ${show(listed)}`);
  const { inputs } = graph;
  const given: unknown[] = listed.flat();
  if (given.length > inputs.length) {
    throw refusal(`graph "${graph}" has ${inputs.length} inputs, but was given ${given.length}`);
  }
  const places = new Map(inputs.map(({ id }, at) => [id, at]));
  const named = dict instanceof Map ? dict : entriesOf(dict, "invalid_graph", `${op}: inputsDict`);
  for (const [key, argument] of named) {
    const at = places.get(nameOf(key));
    if (at === undefined) throw refusal(`"${key}" is no input of graph "${graph}"`);
    if (at in given) throw refusal(`input "${key}" is given twice`);
    given[at] = argument;
  }
  const missing = inputs.find((_, at) => given[at] === undefined);
  if (missing) throw refusal(`input "${missing}" is missing`);
  return inputs.map(({ dtype, shape }, at) => {
    if (!["number", "bigint", "boolean"].includes(typeof given[at])) return given[at];
    const data = new Array(elementCount(shape)).fill(given[at]);
    return constant({ dtype, shape, data });
  });
}

function invoke(
  { op, callee }: Pick<Signature, "op" | "callee">,
  graph: Graph,
  args: unknown[],
  attributes = {},
): CallSiteInfo {
  const last = args.at(-1);
  const hasOptions = isRecord(last) && !(last instanceof Tensor);
  const { inputsDict, ...options }: CallOptions = hasOptions ? last : {};
  const inputs = match(op, graph, hasOptions ? args.slice(0, -1) : args, inputsDict);
  const signature = { op, callee, options: { modified: "modified" }, variadic: "inputs" };
  const { name } = addNamedOp(signature, { inputs }, options, { graph: graph.id, ...attributes });
  return new CallSiteInfo(graph, name, inputs as Tensor[]);
}

/** Runs a graph, and returns all its outputs. All calls of one graph share its code. */
export function call(graph: Graph, ...args: InputsAndOptions): Tensor[] {
  return invoke({ op: "call", callee: call }, graph, args).outputs;
}

/** As `call`, for when the call's tensors must be matched to the graph's, as after `autodiff`. */
export function callWithInfo(graph: Graph, ...args: InputsAndOptions): CallSiteInfo {
  return invoke({ op: "call", callee: callWithInfo }, graph, args);
}

/** Runs a graph `count` times. Its N outputs are the first N inputs of the next pass. */
export function repeat(graph: Graph, count: number, ...args: InputsAndOptions): Tensor[] {
  return invoke({ op: "repeat", callee: repeat }, graph, args, { repeat_count: count }).outputs;
}

export function repeatWithInfo(
  graph: Graph,
  count: number,
  ...args: InputsAndOptions
): CallSiteInfo {
  return invoke({ op: "repeat", callee: repeatWithInfo }, graph, args, { repeat_count: count });
}

/** Runs one of two graphs, as a bool says, and returns that one's outputs. */
export function conditional(
  cond: Tensor,
  thenBranch: Graph,
  elseBranch: Graph,
  options: ConditionalOptions = {},
): Tensor[] {
  const op = "conditional";
  if (!isRecord(options) || options instanceof Tensor) {
    throw expected(
      "invalid_attribute",
      `${op}: the options`,
      "{ thenInputs, elseInputs }",
      options,
    );
  }
  const {
    thenInputs = [],
    elseInputs = [],
    thenInputsDict,
    elseInputsDict,
    ...others
  }: ConditionalOptions = options;
  const inputs = [
    ...match(op, thenBranch, thenInputs, thenInputsDict),
    ...match(op, elseBranch, elseInputs, elseInputsDict),
  ];
  const signature = { op, callee: conditional, options: {}, variadic: "inputs" };
  const branches = { then_branch: thenBranch.id, else_branch: elseBranch.id };
  return addNamedOp(signature, { cond, inputs }, others, branches).results;
}
