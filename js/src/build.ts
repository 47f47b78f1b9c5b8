// Adds tensors and ops to the current graph. The engine infers and checks; this only hands over.

import { checkOptions, entriesOf, expected, isList, isRecord, show, toJson } from "./arguments.js";
import { addToSequence, currentContext, precedingOps } from "./context.js";
import { didYouMean } from "./engine.js";
import { TilescopeError } from "./error.js";
import type { DType, ErrorCode, Mapping, TensorInfo } from "./generated/types.js";
import type { Graph } from "./graph.js";
import { dtypeOfArray, type HostTensor, type HostTensorLike, toHostTensor } from "./host.js";
import { callerOf } from "./source.js";
import { Tensor } from "./tensor.js";

export interface TensorOptions {
  /** The tensor's id is this, under the open scopes, made unique. `t` by default. */
  name?: string;
  mapping?: Mapping;
}

export interface ValueOptions extends TensorOptions {
  /** By default a tensor's or typed array's own type, and otherwise float32. */
  dtype?: DType;
  /** By default the shape that the values have. */
  shape?: readonly number[];
}

type Nested = number | bigint | boolean | ArrayLike<Nested>;

/** A number, a typed array, nested arrays, or `{ dtype, shape, data }`. */
export type Values = Nested | HostTensorLike;

/** What every op takes beside its attributes. */
export interface OpOptions {
  /** The op's name in profiles and `plans`. */
  name?: string;
  /** Exact ids for the op's leading outputs. */
  outputs?: readonly string[];
  /** The names of earlier ops that must run first. */
  after?: readonly string[];
}

const COMMON_OPTIONS = ["name", "outputs", "after"];

function addTensor(
  kind: TensorInfo["kind"],
  { dtype, shape }: { dtype?: DType; shape?: readonly number[] },
  { name = "t", mapping, byRef }: TensorOptions & { byRef?: boolean },
  values?: HostTensor,
): Tensor {
  const { graph, scope } = currentContext(kind);
  const request = toJson(
    { graph: graph.id, name, scope, kind, dtype, shape, mapping, byRef },
    "invalid_graph",
    kind,
  );
  const bytes = values?.data.byteLength;
  const info = graph.stored.withWeights((engine) => engine.addTensor(request, values), bytes);
  return graph.adopt(info);
}

/** Beyond any rank that the engine takes; it stops an array that contains itself. */
const DEEPEST_NESTING = 64;

/** Flattens nested arrays, which must be rectangular. */
function flatten(
  values: unknown,
  subject: string,
  depth = 0,
): { shape: number[]; data: ArrayLike<unknown> } {
  if (!isList(values)) return { shape: [], data: [values] };
  if (!isList(values[0])) return { shape: [values.length], data: values };
  if (depth > DEEPEST_NESTING) throw new TilescopeError("too_large", `${subject} nests too deeply`);
  const rows = Array.from(values, (row) => flatten(row, subject, depth + 1));
  const shape = rows[0]?.shape ?? [];
  const odd = rows.find((row) => String(row.shape) !== String(shape));
  if (odd) {
    const message = `${subject}: its rows differ in shape, [${shape}] and [${odd.shape}]`;
    throw new TilescopeError("shape_mismatch", message);
  }
  return { shape: [rows.length, ...shape], data: rows.flatMap((row) => Array.from(row.data)) };
}

function addValues(kind: "variable" | "constant", values: Values | null, options: ValueOptions) {
  checkOptions(options, kind, ["name", "mapping", "dtype", "shape"]);
  if (values === null && kind === "variable") {
    return addTensor(kind, { dtype: options.dtype ?? "float32", shape: options.shape }, options);
  }
  const subject = `${kind} ${show(options.name ?? "t")}`;
  const given: Record<string, unknown> = isRecord(values)
    ? values
    : { dtype: dtypeOfArray(values) ?? "float32", ...flatten(values, subject) };
  const { dtype = given.dtype, shape = given.shape } = options;
  const tensor = toHostTensor({ dtype, shape, data: given.data }, subject, options.name);
  return addTensor(kind, tensor, options, tensor);
}

/** A tensor whose values each run is given, or in a subgraph each call. */
export function input(
  shape: readonly number[],
  dtype: DType = "float32",
  options: TensorOptions = {},
): Tensor {
  checkOptions(options, "input", ["name", "mapping"]);
  return addTensor("input", { dtype, shape }, options);
}

/** The next input of the current subgraph. With `byRef`, writes to it reach the caller's tensor. */
export function graphInput(
  shape: readonly number[],
  dtype: DType = "float32",
  options: TensorOptions & { byRef?: boolean } = {},
): Tensor {
  checkOptions(options, "graphInput", ["name", "mapping", "byRef"]);
  checkInSubgraph("graphInput", "input");
  return addTensor("input", { dtype, shape }, options);
}

function checkInSubgraph(subject: string, other: string): void {
  const { graph } = currentContext(subject);
  if (graph !== graph.ir.mainGraph) return;
  throw new TilescopeError(
    "invalid_graph",
    `${subject} is for subgraphs; the main graph uses ${other}`,
  );
}

/** A tensor that keeps its value from one run to the next. With `null` it can only be compiled. */
export function variable(values: Values | null, options: ValueOptions = {}): Tensor {
  return addValues("variable", values, options);
}

/** A tensor that never changes. */
export function constant(values: Values, options: ValueOptions = {}): Tensor {
  return addValues("constant", values, options);
}

/** The engine is told only that a tensor of another Ir is foreign. */
const referTo = (tensor: Tensor, graph: Graph) => (tensor.graph.ir === graph.ir ? tensor.id : null);

/** Makes a tensor one of those that a run returns, under its id. */
export function output(tensor: Tensor): Tensor {
  const { graph } = currentContext("output");
  if (!(tensor instanceof Tensor)) throw expected("type_mismatch", "an output", "a Tensor", tensor);
  graph.stored.use((engine) => engine.addOutput(graph.id, referTo(tensor, graph)));
  return tensor;
}

/** Makes a tensor the next output of the current subgraph. */
export function graphOutput(tensor: Tensor): Tensor {
  checkInSubgraph("graphOutput", "output");
  return output(tensor);
}

/** @internal How a function of `ops` maps to an op. */
export interface Signature {
  op: string;
  /** The function itself, whose caller is the op's source. */
  callee: (...args: never[]) => unknown;
  /** Each option's name in the op's schema. A Tensor is given as an operand, all else as attributes. */
  options: Record<string, string>;
  /** The operand that is a list of tensors. */
  variadic?: string;
}

/** @internal */
export function addOp(signature: Signature, operands: Record<string, unknown>, options?: unknown) {
  return addNamedOp(signature, operands, options).results as [Tensor, ...Tensor[]];
}

/** @internal `fixed` are attributes that no option stands for. */
export function addNamedOp(
  signature: Signature,
  operands: Record<string, unknown>,
  options: unknown = {},
  fixed: Record<string, unknown> = {},
): { name: string; results: Tensor[] } {
  const { op, callee } = signature;
  const { graph, ...labels } = currentContext(op);
  const source = callerOf(callee);
  const subject = source ? `${op} at ${source}` : op;
  const refusal = (code: ErrorCode, fault: string) =>
    new TilescopeError(code, `${subject}: ${fault}`, { op, source });

  const listed = Object.entries(operands).flatMap(([name, given]): [string, unknown][] =>
    name === signature.variadic && Array.isArray(given)
      ? given.map((tensor) => [name, tensor])
      : [[name, given]],
  );
  const inputs = listed.map(([name, tensor]) => {
    if (tensor instanceof Tensor) return [name, referTo(tensor, graph)];
    const advice = typeof tensor === "number" ? `; write constant(${tensor}, { dtype })` : "";
    throw refusal(
      "type_mismatch",
      `operand ${name} must be a Tensor, found ${show(tensor)}${advice}`,
    );
  });
  if (options instanceof Tensor) throw refusal("invalid_graph", "it was given too many operands");
  const attrs = { ...fixed };
  for (const [key, value] of entriesOf(options, "invalid_attribute", `${subject}: the options`)) {
    if (COMMON_OPTIONS.includes(key)) continue;
    if (!Object.hasOwn(signature.options, key)) {
      const known = [...Object.keys(signature.options), ...COMMON_OPTIONS];
      const fault = `unknown option "${key}"${didYouMean(key, known)}`;
      throw refusal("invalid_attribute", `${fault}; the options are: ${known.join(", ")}`);
    }
    const name = signature.options[key] as string;
    if (value instanceof Tensor) inputs.push([name, referTo(value, graph)]);
    else attrs[name] = value;
  }

  const { name, outputs, after: earlier = [] } = options as OpOptions;
  if (!Array.isArray(earlier)) {
    throw refusal("invalid_graph", `after must be an array of op names, found ${show(earlier)}`);
  }
  const after = [...new Set([...precedingOps(graph), ...earlier])];
  const prefix = [graph.id, labels.scope].filter(Boolean).join("/");
  const scopedName = name && prefix ? `${prefix}/${name}` : name;
  const request = { op, inputs, attrs, outputs, name: scopedName, ...labels, after, source };
  const json = toJson(
    { ...request, graph: graph.id },
    "invalid_attribute",
    `${subject}: the options`,
  );
  const [added, results]: [string, TensorInfo[]] = graph.stored.use((engine) => engine.addOp(json));
  addToSequence(graph, [added]);
  return { name: added, results: results.map((info) => graph.adopt(info)) };
}
