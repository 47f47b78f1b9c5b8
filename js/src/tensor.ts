import { expected, toJson } from "./arguments.js";
import type { DType, Mapping, TensorInfo } from "./generated/types.js";
import type { Graph } from "./graph.js";

export interface TensorSpec {
  dtype: DType;
  shape: readonly number[];
}

/** A value in a graph. Ops, `input`, `variable` and `constant` make them. */
export class Tensor {
  readonly graph: Graph;
  /** Its name in files, in a run's inputs and outputs, and in reports. */
  readonly id: string;
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly kind: TensorInfo["kind"];

  /** @internal */
  constructor(graph: Graph, { name, dtype, shape, kind }: TensorInfo) {
    this.graph = graph;
    this.id = name;
    this.dtype = dtype;
    this.shape = Object.freeze(shape);
    this.kind = kind;
    Object.freeze(this);
  }

  get spec(): TensorSpec {
    return { dtype: this.dtype, shape: this.shape };
  }

  /** Fixes the tiles that its elements live on. */
  setMapping(mapping: Mapping): this {
    const json = toJson(mapping, "invalid_mapping", "a mapping");
    this.graph.stored.use((graph) => graph.setMapping(this.id, json));
    return this;
  }

  /** Its id, so that a tensor can stand wherever a name can. */
  toString(): string {
    return this.id;
  }

  toJSON(): string {
    return this.id;
  }
}

/** @internal */
export function nameOf(tensor: Tensor | string): string {
  if (tensor instanceof Tensor || typeof tensor === "string") return String(tensor);
  throw expected("unknown_tensor", "the tensor", "a name or a Tensor", tensor);
}
