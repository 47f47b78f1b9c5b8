import type { EngineIr } from "../../pkg/tilescope.js";
import { expected } from "./arguments.js";
import { inGraph } from "./context.js";
import { call } from "./engine.js";
import type { Mapping, NamedSpec, SessionOptions, TensorInfo, TileSet } from "./generated/types.js";
import { StoredGraph } from "./store.js";
import { nameOf, Tensor } from "./tensor.js";

/** A graph file, as docs/graph-file.md specifies it. */
export interface GraphFile {
  format: "tilescope-graph";
  version: 1;
  tensors: (NamedSpec & {
    kind: "input" | "variable" | "constant";
    mapping?: Mapping;
    data?: (number | string)[] | { base64: string } | { external: string; offset?: number };
  })[];
  ops: {
    op: string;
    name?: string;
    inputs: Record<string, string>;
    attrs?: Record<string, unknown>;
    outputs?: string[];
    scope?: string;
    ipu?: number;
    tile_set?: TileSet;
    after?: string[];
    source?: string;
  }[];
  outputs: string[];
  mappings?: Record<string, Mapping>;
  session?: SessionOptions;
  ui?: unknown;
}

/** What ops are added to. */
export class Graph {
  /** @internal */
  readonly stored: StoredGraph;

  /** @internal */
  constructor(stored: StoredGraph) {
    this.stored = stored;
  }

  /** Makes this the current graph while `body` runs, and returns what `body` does. */
  with<T>(body: () => T): T {
    return inGraph(this, body);
  }

  getTensor(id: string): Tensor {
    const info = this.stored.use((graph) => graph.tensor(nameOf(id)));
    return new Tensor(this, info);
  }
}

/** A program: built with `ops`, or read by `load`. It needs no disposing. */
export class Ir {
  #mainGraph = emptyGraph();

  /** @internal */
  static adopt(graph: EngineIr): Ir {
    const ir = new Ir();
    ir.#mainGraph = new Graph(new StoredGraph(graph));
    return ir;
  }

  get mainGraph(): Graph {
    return this.#mainGraph;
  }

  get inputs(): NamedSpec[] {
    return this.#mainGraph.stored.use((graph) => graph.inputs());
  }

  get outputs(): NamedSpec[] {
    return this.#mainGraph.stored.use((graph) => graph.outputs());
  }

  /** Every tensor, each after those that it is computed from. */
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

const emptyGraph = () => call((engine) => new Graph(new StoredGraph(new engine.EngineIr())));

/** @internal */
export function storedGraphOf(ir: Ir, subject: string): StoredGraph {
  if (ir instanceof Ir) return ir.mainGraph.stored;
  throw expected("invalid_graph", `the first argument of ${subject}`, "an Ir (see load)", ir);
}
