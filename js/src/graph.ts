import { inGraph } from "./context.js";
import type { TensorInfo } from "./generated/types.js";
import type { Ir } from "./ir.js";
import type { StoredGraph } from "./store.js";
import { nameOf, Tensor } from "./tensor.js";

/** What ops are added to: an Ir's main graph, or a subgraph. */
export class Graph {
  readonly ir: Ir;
  /** Its name in files, and the prefix of its tensors' ids. The main graph's is empty. */
  readonly id: string;
  /** @internal */
  readonly stored: StoredGraph;
  /** One object for each tensor, so that tensors can be compared and be the keys of a Map. */
  readonly #tensors = new Map<string, Tensor>();

  /** @internal */
  constructor(ir: Ir, id: string, stored: StoredGraph) {
    this.ir = ir;
    this.id = id;
    this.stored = stored;
  }

  /** Makes this the current graph while `body` runs, and returns what `body` does. */
  with<T>(body: () => T): T {
    return inGraph(this, body);
  }

  get inputs(): Tensor[] {
    return this.stored.use((engine) => engine.graphInputs(this.id)).map((id) => this.getTensor(id));
  }

  get outputs(): Tensor[] {
    const ids = this.stored.use((engine) => engine.graphOutputs(this.id));
    return ids.map((id) => this.getTensor(id));
  }

  /** Ids are unique in an Ir, so this also finds the tensors of its other graphs. */
  getTensor(id: string): Tensor {
    const known = this.#tensors.get(id);
    if (known) return known;
    const info: TensorInfo = this.stored.use((engine) => engine.tensor(nameOf(id)));
    return this.ir.graphOf(info.graph).adopt(info);
  }

  /** @internal */
  adopt(info: TensorInfo): Tensor {
    const tensor = this.#tensors.get(info.name) ?? new Tensor(this, info);
    this.#tensors.set(info.name, tensor);
    return tensor;
  }

  toString(): string {
    return this.id;
  }
}
