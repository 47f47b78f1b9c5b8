// Makes a subgraph by running a function on tensors that stand for its arguments.

import { expected, isRecord } from "./arguments.js";
import { graphInput, graphOutput } from "./build.js";
import { TilescopeError } from "./error.js";
import type { Graph } from "./graph.js";
import type { Ir } from "./ir.js";
import { Tensor, type TensorSpec } from "./tensor.js";

/** An argument of `createGraph` that becomes an input, with the options of `graphInput`. */
type InputSpec = TensorSpec & { name?: string; byRef?: boolean };

/** A function, or like PopXL's `Module` an object with a `build` method. */
export type GraphBuilder<A extends unknown[]> =
  ((...args: A) => unknown) | { build(...args: A): unknown };

export type GraphArguments<A extends unknown[]> = {
  [K in keyof A]: A[K] extends Tensor
    ? InputSpec
    : A[K] extends readonly Tensor[]
      ? readonly InputSpec[]
      : A[K];
};

const isSpec = (value: unknown): value is InputSpec =>
  value instanceof Tensor ||
  (isRecord(value) && "dtype" in value && "shape" in value && !("data" in value));

/** An input is named after the tensor that it is made from, without that one's graph and scopes. */
function inputSpecOf(spec: InputSpec): InputSpec {
  if (!(spec instanceof Tensor)) return spec;
  return { ...spec.spec, name: spec.id.slice(spec.id.lastIndexOf("/") + 1) || undefined };
}

/** Marks an argument of `createGraph`, so that the graph's writes to it reach each caller's tensor. */
export function byRef(tensor: TensorSpec): InputSpec {
  if (isSpec(tensor)) return { ...inputSpecOf(tensor), byRef: true };
  throw expected("type_mismatch", "the argument of byRef", "a Tensor or its spec", tensor);
}

function toParameter(argument: unknown): unknown {
  if (isSpec(argument)) {
    const { shape, dtype, name, byRef } = inputSpecOf(argument);
    return graphInput(shape, dtype, { name, byRef });
  }
  if (!Array.isArray(argument) || !argument.some(isSpec)) return argument;
  if (argument.every(isSpec)) return argument.map(toParameter);
  throw new TilescopeError("type_mismatch", "createGraph: an array mixes tensors and other values");
}

/** @internal */
export function traceGraph(ir: Ir, builder: GraphBuilder<unknown[]>, args: unknown[]): Graph {
  const isFunction = typeof builder === "function";
  if (!isFunction && typeof builder?.build !== "function") {
    const wanted = "a function, or an object with a build method";
    throw expected("invalid_graph", "the first argument of createGraph", wanted, builder);
  }
  const graph = ir.createEmptyGraph(
    (isFunction ? builder : builder.constructor)?.name || undefined,
  );
  graph.with(() => {
    const parameters = args.map(toParameter);
    const result = (isFunction ? builder(...parameters) : builder.build(...parameters)) ?? [];
    // `with` refuses a promise in its own words.
    if (result instanceof Promise) return result;
    for (const output of Array.isArray(result) ? result : [result]) {
      if (output instanceof Tensor) graphOutput(output);
      else throw expected("type_mismatch", `each result of ${graph}`, "a Tensor", output);
    }
    return undefined;
  });
  return graph;
}
