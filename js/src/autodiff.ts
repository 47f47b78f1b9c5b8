// PopXL's `transforms.autodiff`, and the object that tells how to call its result.

import { checkOptions, expected, toJson } from "./arguments.js";
import { CallSiteInfo } from "./calls.js";
import { TilescopeError } from "./error.js";
import { Graph } from "./graph.js";
import type { Ir } from "./ir.js";
import type { Tensor } from "./tensor.js";

/** A gradient graph as the engine describes it, by ids. */
interface GradGraphEntry {
  graph: string;
  forward: string;
  provided: string[];
  activations: string[];
  required: string[];
}

/** An input or output of a gradient graph: a forward tensor's value, or its gradient. */
export interface ExpectedConnection {
  fwdTensor: Tensor;
  connectionType: "fwd" | "fwdGrad";
}

export interface AutodiffOptions {
  /** The outputs whose gradients the new graph takes first. By default all floats. */
  gradsProvided?: readonly (Tensor | string)[];
  /** The inputs whose gradients it gives. By default all floats that those outputs depend on. */
  gradsRequired?: readonly (Tensor | string)[];
  /** Gradient graphs to use for the graphs that it calls. */
  calledGraphsGradInfo?: ReadonlyMap<Graph, GradGraphInfo> | readonly GradGraphInfo[];
  /** Gives a Map that also holds the gradient graphs of the graphs that it calls. */
  returnAllGradGraphs?: boolean;
}

export class GradGraphInfo {
  readonly graph: Graph;
  readonly forwardGraph: Graph;
  /** One for each input of `graph`: the provided gradients, and then the forward values. */
  readonly expectedInputs: readonly ExpectedConnection[];
  readonly expectedOutputs: readonly ExpectedConnection[];
  /** @internal */
  readonly entry: GradGraphEntry;

  /** @internal */
  constructor(ir: Ir, entry: GradGraphEntry) {
    this.entry = entry;
    this.graph = ir.graphOf(entry.graph);
    this.forwardGraph = ir.graphOf(entry.forward);
    const connect = (ids: string[], connectionType: ExpectedConnection["connectionType"]) =>
      ids.map((id) => ({ fwdTensor: this.forwardGraph.getTensor(id), connectionType }));
    this.expectedInputs = [
      ...connect(entry.provided, "fwdGrad"),
      ...connect(entry.activations, "fwd"),
    ];
    this.expectedOutputs = connect(entry.required, "fwdGrad");
  }

  /** The forward tensor behind each input of `graph`. */
  get inputs(): Tensor[] {
    return this.expectedInputs.map(({ fwdTensor }) => fwdTensor);
  }

  /** The forward tensor behind each output of `graph`. */
  get outputs(): Tensor[] {
    return this.expectedOutputs.map(({ fwdTensor }) => fwdTensor);
  }

  /** The `inputsDict` that gives `graph` the values of one forward call. */
  inputsDict(forwardCall: CallSiteInfo): Map<Tensor, Tensor> {
    const parents = parentsAt(forwardCall, this.forwardGraph);
    const pairs = zip(this.graph.inputs, this.inputs).slice(this.entry.provided.length);
    return new Map(pairs.map(([input, forward]) => [input, parents.get(forward) as Tensor]));
  }

  /** The gradients that a call of `graph` gives, by the forward graph's input. */
  fwdGraphInsToGradParentOuts(gradientCall: CallSiteInfo): Map<Tensor, Tensor> {
    parentsAt(gradientCall, this.graph);
    return new Map(zip(this.outputs, gradientCall.outputs));
  }

  /** The same, by the tensor that a forward call was given. */
  fwdParentInsToGradParentOuts(
    forwardCall: CallSiteInfo,
    gradientCall: CallSiteInfo,
  ): Map<Tensor, Tensor> {
    const parents = parentsAt(forwardCall, this.forwardGraph);
    const gradients = new Map<Tensor, Tensor>();
    for (const [input, gradient] of this.fwdGraphInsToGradParentOuts(gradientCall)) {
      const parent = parents.get(input) as Tensor;
      if (gradients.has(parent)) {
        const message = `"${parent}" was given for several inputs; add up their gradients from fwdGraphInsToGradParentOuts`;
        throw new TilescopeError("invalid_graph", message, { tensor: parent.id });
      }
      gradients.set(parent, gradient);
    }
    return gradients;
  }
}

const zip = (keys: Tensor[], values: Tensor[]) =>
  keys.map((key, at): [Tensor, Tensor] => [key, values[at] as Tensor]);

/** The caller's tensors by those of the graph, which the call must be one of. */
function parentsAt(site: CallSiteInfo, graph: Graph): Map<Tensor, Tensor> {
  if (site instanceof CallSiteInfo && site.calledGraph === graph) return new Map(site.pairs());
  const found = site instanceof CallSiteInfo ? `a call of ${site.calledGraph}` : site;
  throw expected("invalid_graph", "the call", `what callWithInfo gave for "${graph}"`, found);
}

/**
 * Adds a graph that computes a subgraph's gradients. The forward graph, and each call of it, gains
 * the outputs that those need.
 */
export function autodiff(
  graph: Graph,
  options: AutodiffOptions & { returnAllGradGraphs: true },
): Map<Graph, GradGraphInfo>;
export function autodiff(
  graph: Graph,
  options?: AutodiffOptions & { returnAllGradGraphs?: false },
): GradGraphInfo;
export function autodiff(graph: Graph, options: AutodiffOptions = {}) {
  if (!(graph instanceof Graph)) {
    throw expected("invalid_graph", "the first argument of autodiff", "a subgraph", graph);
  }
  checkOptions(options, "autodiff", [
    "gradsProvided",
    "gradsRequired",
    "calledGraphsGradInfo",
    "returnAllGradGraphs",
  ]);
  const {
    gradsProvided: provided,
    gradsRequired: required,
    calledGraphsGradInfo: given = [],
  } = options;
  const known = (given instanceof Map ? [...given.values()] : [given].flat()).map((info) => {
    if (info instanceof GradGraphInfo && info.graph.ir === graph.ir) return info.entry;
    throw expected(
      "invalid_option",
      "calledGraphsGradInfo",
      "results of autodiff in this Ir",
      info,
    );
  });
  const request = toJson(
    { graph: graph.id, provided, required, known },
    "invalid_option",
    "the options of autodiff",
  );
  const entries: GradGraphEntry[] = graph.stored.withWeights((engine) => engine.autodiff(request));
  const infos = entries.map((entry) => new GradGraphInfo(graph.ir, entry));
  if (!options.returnAllGradGraphs) return infos[0];
  // Calls that want different gradients of one graph each have their own; the fullest stands for all.
  const all = new Map<Graph, GradGraphInfo>();
  for (const info of infos) {
    const other = all.get(info.forwardGraph);
    const isFuller =
      info.forwardGraph !== graph && other && other.outputs.length < info.outputs.length;
    if (!other || isFuller) all.set(info.forwardGraph, info);
  }
  return all;
}
