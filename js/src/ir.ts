import type { EngineIr } from "../../pkg/tilescope.js";
import { expected, toJson } from "./arguments.js";
import { call } from "./engine.js";
import type { NamedSpec, StreamKind, TensorInfo } from "./generated/types.js";
import { Graph } from "./graph.js";
import type { GraphFile } from "./graph-file.js";
import { StoredGraph } from "./store.js";
import { HostStream } from "./streams.js";
import { type GraphArguments, type GraphBuilder, traceGraph } from "./subgraphs.js";

/** A program: built with `ops`, or read by `load`. It needs no disposing. */
export class Ir {
  #mainGraph = new Graph(
    this,
    "",
    call((engine) => new StoredGraph(new engine.EngineIr())),
  );
  readonly #subgraphs = new Map<string, Graph>();

  /** @internal */
  static adopt(graph: EngineIr): Ir {
    const ir = new Ir();
    ir.#mainGraph = new Graph(ir, "", new StoredGraph(graph));
    return ir;
  }

  get mainGraph(): Graph {
    return this.#mainGraph;
  }

  /** The subgraphs. */
  get graphs(): Graph[] {
    return this.#mainGraph.stored.use((engine) => engine.graphs()).map((id) => this.graphOf(id));
  }

  /** @internal */
  graphOf(id = ""): Graph {
    if (id === "") return this.#mainGraph;
    const graph = this.#subgraphs.get(id) ?? new Graph(this, id, this.#mainGraph.stored);
    this.#subgraphs.set(id, graph);
    return graph;
  }

  /**
   * Runs `builder` once to make a subgraph. Arguments that are tensors or specs, or arrays of those,
   * become its inputs, and the tensors that it returns its outputs.
   */
  createGraph<A extends unknown[]>(builder: GraphBuilder<A>, ...args: GraphArguments<A>): Graph {
    return traceGraph(this, builder as GraphBuilder<unknown[]>, args);
  }

  /** A subgraph to fill inside its `with`, using `graphInput` and `graphOutput`. */
  createEmptyGraph(name = "graph"): Graph {
    if (typeof name !== "string")
      throw expected("invalid_graph", "a graph's name", "a string", name);
    return this.graphOf(this.#mainGraph.stored.use((engine) => engine.addGraph(name)));
  }

  get streams(): HostStream[] {
    const streams: (NamedSpec & { kind: StreamKind })[] = this.#mainGraph.stored.use((engine) =>
      engine.streams(),
    );
    return streams.map((stream) => new HostStream(this, stream));
  }

  /** The slices that the host's array has for each stream. It makes no loop. */
  get numHostTransfers(): number {
    return this.#mainGraph.stored.use((engine) => engine.hostTransfers());
  }

  set numHostTransfers(count: number) {
    const json = toJson(count, "invalid_graph", "numHostTransfers");
    this.#mainGraph.stored.use((engine) => engine.setHostTransfers(json));
  }

  /** What a run takes: the main graph's inputs, and then the streams that are loaded. */
  get inputs(): NamedSpec[] {
    return this.#mainGraph.stored.use((graph) => graph.inputs());
  }

  /** What a run gives: the main graph's outputs, and then the streams that are stored. */
  get outputs(): NamedSpec[] {
    return this.#mainGraph.stored.use((graph) => graph.outputs());
  }

  /** Every tensor of every graph, each after those that it is computed from. */
  get tensors(): TensorInfo[] {
    return this.#mainGraph.stored.use((graph) => graph.tensors());
  }

  /** What loading had to assume or leave out. */
  get notices(): string[] {
    return this.#mainGraph.stored.use((graph) => graph.notices());
  }

  /** The graph file, so that `JSON.stringify(ir)` is its text. */
  toJSON(): GraphFile {
    return JSON.parse(this.#mainGraph.stored.withWeights((graph) => graph.text()));
  }
}

/** @internal */
export function storedGraphOf(ir: Ir, subject: string): StoredGraph {
  if (ir instanceof Ir) return ir.mainGraph.stored;
  throw expected("invalid_graph", `the first argument of ${subject}`, "an Ir (see load)", ir);
}
