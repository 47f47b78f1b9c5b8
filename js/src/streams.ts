// Host streams: what a run loads and stores while it goes.

import { checkOptions, expected, toJson } from "./arguments.js";
import { addNamedOp, type OpOptions } from "./build.js";
import { currentContext } from "./context.js";
import { TilescopeError } from "./error.js";
import type { DType, NamedSpec, StreamKind } from "./generated/types.js";
import type { Ir } from "./ir.js";
import type { Tensor, TensorSpec } from "./tensor.js";

/** `dtype` and `shape` are those of one transfer. Any graph of its Ir may use it. */
export class HostStream {
  readonly ir: Ir;
  /** Its name among a run's inputs or outputs. */
  readonly id: string;
  readonly kind: StreamKind;
  readonly dtype: DType;
  readonly shape: readonly number[];

  /** @internal */
  constructor(ir: Ir, { name, kind, dtype, shape }: NamedSpec & { kind: StreamKind }) {
    this.ir = ir;
    this.id = name;
    this.kind = kind;
    this.dtype = dtype;
    this.shape = Object.freeze(shape);
    Object.freeze(this);
  }

  get spec(): TensorSpec {
    return { dtype: this.dtype, shape: this.shape };
  }

  /** Its id, so that a stream can be a key of a run's inputs and outputs. */
  toString(): string {
    return this.id;
  }

  toJSON(): string {
    return this.id;
  }
}

interface StreamOptions {
  /** The stream's id is this, under the open scopes, made unique. */
  name?: string;
}

function addStream(
  kind: StreamKind,
  shape: readonly number[],
  dtype: DType,
  options: StreamOptions,
) {
  const subject = `${kind}Stream`;
  checkOptions(options, subject, ["name"]);
  const { graph, scope } = currentContext(subject);
  const { name = `${kind}_stream` } = options;
  const scoped = scope ? `${scope}/${name}` : name;
  const request = toJson({ name: scoped, kind, dtype, shape }, "invalid_graph", subject);
  const id = graph.stored.use((engine) => engine.addStream(request));
  return new HostStream(graph.ir, { name: id, kind, dtype, shape: Array.from(shape) });
}

/** A stream from the host, which `ops.hostLoad` reads. */
export function h2dStream(
  shape: readonly number[],
  dtype: DType = "float32",
  options: StreamOptions = {},
): HostStream {
  return addStream("h2d", shape, dtype, options);
}

/** A stream to the host, which `ops.hostStore` writes. */
export function d2hStream(
  shape: readonly number[],
  dtype: DType = "float32",
  options: StreamOptions = {},
): HostStream {
  return addStream("d2h", shape, dtype, options);
}

function attributesFor(op: string, stream: HostStream) {
  if (!(stream instanceof HostStream)) {
    throw expected("type_mismatch", `${op}: the stream`, "one from h2dStream or d2hStream", stream);
  }
  if (stream.ir === currentContext(op).graph.ir) return { stream: stream.id };
  throw new TilescopeError("not_in_graph", `${op}: stream "${stream.id}" belongs to another Ir`, {
    op,
  });
}

/** Takes the next slice of a stream from the host. */
export function hostLoad(stream: HostStream, options: OpOptions = {}): Tensor {
  const signature = { op: "host_load", callee: hostLoad, options: {} };
  return addNamedOp(signature, {}, options, attributesFor(signature.op, stream))
    .results[0] as Tensor;
}

/** Sends a tensor to the host, as the next slice of a stream. */
export function hostStore(stream: HostStream, t: Tensor, options: OpOptions = {}): void {
  const signature = { op: "host_store", callee: hostStore, options: {} };
  addNamedOp(signature, { t }, options, attributesFor(signature.op, stream));
}
