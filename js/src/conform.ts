// Gives a tensor from a file the type and shape of the input that it is for, where nothing is lost.

import { call } from "./engine.js";
import type { DType } from "./generated/types.js";
import { type HostTensor, isDType, refuser, toHostTensor } from "./host.js";
import { elementCount } from "./shape.js";

/** The input that a file is read for. A size may be a symbol, as `describeModel` gives them. */
export interface Like {
  name?: string;
  dtype: DType;
  shape?: readonly (number | string)[];
}

type Notify = (text: string) => void;

/** From these magnitudes on, a value rounds to infinity. */
const OVERFLOW: Partial<Record<DType, number>> = { float16: 65520, float32: 2 ** 128 - 2 ** 103 };

const subjectOf = ({ name }: Like) => (name === undefined ? "the tensor" : `input "${name}"`);

const refuse = (like: Like, fault: string): never => refuser(subjectOf(like), like.name)(fault);

export const isLike = (like: Like) => isDType(like?.dtype) && Array.isArray(like.shape ?? []);

/** It comes before the conversion, which may take eight times the file's bytes. */
export function checkShape({ shape }: HostTensor, like: Like): void {
  // A lone ? may stand for an open rank too.
  const wanted = String(like.shape) === "?" ? shape : (like.shape ?? shape);
  const agrees = (size: number | string, axis: number) =>
    typeof size === "string" || size === shape[axis];
  if (wanted.length === shape.length && wanted.every(agrees)) return;
  refuse(like, `expected the shape [${wanted.join(", ")}], found [${shape.join(", ")}]`);
}

function refuseFrom(limit: number, { data }: HostTensor, like: Like, reason: string): void {
  for (let at = 0; at < data.length; at++) {
    const size = Math.abs(Number(data[at]));
    if (size >= limit && size < Infinity) refuse(like, `data[${at}] is ${data[at]}, ${reason}`);
  }
}

export function withType(tensor: HostTensor, like: Like, notify?: Notify): HostTensor {
  const { dtype } = like;
  if (tensor.dtype === dtype) return tensor;
  const overflow = OVERFLOW[dtype];
  if (overflow) refuseFrom(overflow, tensor, like, `which is too large for ${dtype}`);
  if (dtype.endsWith("int64") && tensor.dtype === "float64") {
    refuseFrom(2 ** 53, tensor, like, `and may have lost digits; save it as a .npy of ${dtype}`);
  }
  const converted = toHostTensor({ ...tensor, dtype }, subjectOf(like), like.name);
  notify?.(`${subjectOf(like)} was converted from ${tensor.dtype} to ${dtype}`);
  // Only the engine rounds to float16.
  if (dtype !== "float16") return converted;
  return call((engine) => engine.readTensor(engine.writeNpy(converted)));
}

/** The shape, with its one symbol, if it has any, as large as `count` elements make it. */
function filledIn(shape: NonNullable<Like["shape"]>, count: number): number[] | undefined {
  const known = shape.filter((size) => typeof size === "number");
  const rest = count / elementCount(known);
  const symbols = shape.length - known.length;
  if (symbols === 0 ? rest !== 1 : symbols > 1 || !Number.isInteger(rest)) return undefined;
  return shape.map((size) => (typeof size === "number" ? size : rest));
}

/** A table's rows must be the tensor's, so that a transposed one is not read amiss. */
function reshaped(table: HostTensor, like: Like): HostTensor | undefined {
  const columns = table.shape[1];
  const shape = filledIn(like.shape ?? table.shape, table.data.length);
  const isRow = (axis: number) => elementCount(shape?.slice(axis) ?? []) === columns;
  return shape && (columns === 1 || [...shape.keys()].some(isRow))
    ? { ...table, shape }
    : undefined;
}

/** A CSV file's `[rows, columns]`, in the shape of the input. */
export function withShape(table: HostTensor, like: Like, notify?: Notify): HostTensor {
  const [rows = 0, columns = 0] = table.shape;
  const hasSymbols = like.shape?.some((size) => typeof size === "string");
  const whole = reshaped(table, like) ?? (hasSymbols && like.shape?.length === 2 && table);
  // pandas writes numbers above the columns that have no names.
  const isNumbered = table.data.subarray(0, columns).every((value, at) => value === at);
  if (whole && hasSymbols && isNumbered && columns > 1) {
    notify?.(`${subjectOf(like)}: the table's first row, 0, 1, …, was taken for data`);
  }
  if (whole) return whole;
  const below = { ...table, shape: [rows - 1, columns], data: table.data.slice(columns) };
  const body = isNumbered && reshaped(below, like);
  if (!body) {
    const found = `found a table of ${rows} × ${columns} values`;
    const isOneColumn = columns === 2 && like.shape && filledIn(like.shape, rows);
    const advice = isOneColumn ? "; in a single column, write decimal points for commas" : "";
    return refuse(like, `expected the shape [${like.shape?.join(", ")}], ${found}${advice}`);
  }
  notify?.(`${subjectOf(like)}: the table's first row was taken for the columns' numbers`);
  return body;
}
