// Tensors on the host, and the way from whatever array a caller has to the one the engine reads.

import { classOf, entriesOf, isList, isRecord, show } from "./arguments.js";
import { TilescopeError } from "./error.js";
import type { DType } from "./generated/types.js";
import { elementCount } from "./shape.js";

const ARRAYS = {
  float16: Float32Array,
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  bool: Uint8Array,
} as const satisfies Record<DType, unknown>;

/** A tensor as the engine gives it: row-major values, float16 as exact float32 values. */
export interface HostTensor<T extends DType = DType> {
  dtype: T;
  shape: number[];
  data: (typeof ARRAYS)[T]["prototype"];
}

/** A tensor as the engine takes it: `data` may be any flat array of its values. */
export interface HostTensorLike {
  dtype: DType;
  shape: readonly number[];
  data: ArrayLike<number | bigint | boolean | string>;
}

/** A float16 tensor as its raw IEEE 754 bits, which are copied with no conversion. */
export interface Float16Bits {
  dtype: "float16";
  shape: readonly number[];
  bits: Uint16Array;
}

export const isDType = (name: unknown): name is DType =>
  typeof name === "string" && Object.hasOwn(ARRAYS, name);

type Refuse = (fault: string) => never;

export function refuser(subject: string, name?: string): Refuse {
  return (fault) => {
    const place = name === undefined ? {} : { tensor: name };
    throw new TilescopeError("invalid_input", `${subject}: ${fault}`, place);
  };
}

/** Strings stand for what JSON cannot hold, as in a graph file. */
const FLOAT_WORDS = new Set<unknown>(["NaN", "Infinity", "-Infinity", "-0"]);
const DIGITS = /^-?\d+$/;

const isNumeric = (value: unknown) =>
  typeof value === "number" || typeof value === "bigint" || typeof value === "boolean";

function toFloats(dtype: DType, values: ArrayLike<unknown>, refuse: Refuse) {
  // The engine rounds float16 from the full value; by way of float32 it would round twice.
  const floats = new (dtype === "float32" ? Float32Array : Float64Array)(values.length);
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (!isNumeric(value) && !FLOAT_WORDS.has(value)) {
      refuse(`data[${i}] must be a number, found ${show(value)}`);
    }
    floats[i] = Number(value);
  }
  return floats;
}

function toInteger(value: unknown): number | bigint | undefined {
  if (typeof value === "boolean") return Number(value);
  if (typeof value === "string" && DIGITS.test(value)) return BigInt(value);
  return typeof value === "bigint" || Number.isInteger(value) ? (value as number) : undefined;
}

function toIntegers(dtype: DType, values: ArrayLike<unknown>, refuse: Refuse) {
  const integers = new ARRAYS[dtype](values.length);
  const convert = integers.BYTES_PER_ELEMENT === 8 ? BigInt : Number;
  for (let i = 0; i < values.length; i++) {
    const value = convert(toInteger(values[i]) ?? refuseValue(i));
    integers[i] = value;
    // A typed array wraps what it cannot hold.
    if (integers[i] !== value || (dtype === "bool" && value > 1)) refuseValue(i);
  }
  return integers;

  function refuseValue(i: number): never {
    return refuse(`data[${i}] is ${show(values[i])}, which ${dtype} cannot hold`);
  }
}

/** Checks a tensor's type, and that `data` has an element for each of its shape's. */
function checkSpec(tensor: Record<string, unknown>, data: unknown, refuse: Refuse) {
  if (!isDType(tensor.dtype)) {
    refuse(`dtype must be one of ${Object.keys(ARRAYS).join(", ")}, found ${show(tensor.dtype)}`);
  }
  const dtype = tensor.dtype;
  if (!isList(tensor.shape)) refuse(`shape must be an array, found ${show(tensor.shape)}`);
  const shape = Array.from(tensor.shape, (size) =>
    Number.isSafeInteger(size) && Number(size) >= 0
      ? Math.abs(size as number)
      : refuse(`shape must hold whole numbers of at least 0, found ${show(size)}`),
  );
  if (!isList(data)) refuse(`data must be an array or a typed array, found ${show(data)}`);
  const count = elementCount(shape);
  if (data.length !== count) {
    refuse(`${dtype}[${shape.join(", ")}] takes ${count} values, found ${data.length}`);
  }
  return { dtype, shape, data };
}

/** Checks a tensor. Data that is already in its type's own array is not copied. */
export function toHostTensor(tensor: unknown, subject: string, name?: string): HostTensor {
  const refuse: Refuse = refuser(subject, name);
  if (!isRecord(tensor)) refuse(`expected { dtype, shape, data }, found ${show(tensor)}`);
  const { dtype, shape, data } = checkSpec(tensor, tensor.data, refuse);
  if (classOf(data) === ARRAYS[dtype].name && dtype !== "bool" && data.length > 0) {
    return { dtype, shape, data } as HostTensor;
  }
  const convert = dtype.startsWith("float") ? toFloats : toIntegers;
  return { dtype, shape, data: convert(dtype, data, refuse) };
}

/** As `toHostTensor`, but float16 may come as bits, which the engine knows by their array. */
export function toEngineTensor(tensor: unknown, subject: string, name: string): HostTensor {
  if (!isRecord(tensor) || tensor.bits === undefined) return toHostTensor(tensor, subject, name);
  const { dtype, bits, data } = tensor;
  const refuse = refuser(subject, name);
  if (data !== undefined) refuse("give data or bits, not both");
  if (dtype !== "float16") refuse(`only float16 can be given as bits, found ${show(dtype)}`);
  if (classOf(bits) !== "Uint16Array") refuse(`bits must be a Uint16Array, found ${show(bits)}`);
  return checkSpec(tensor, bits, refuse) as HostTensor;
}

/** Names the data of the engine's float16 outputs for what it is. */
export function withBitsNamed(tensor: HostTensor): HostTensor | Float16Bits {
  const { dtype, shape, data } = tensor;
  return dtype === "float16" ? { dtype, shape, bits: data as Uint16Array } : tensor;
}

/** Checks an object of tensors, and lists them with their names as the engine takes them. */
export function toNamedTensors(tensors: unknown, role: string) {
  return entriesOf(tensors, "invalid_input", `the ${role}s`).map(([name, tensor]) => ({
    name,
    ...toEngineTensor(tensor, `${role} "${name}"`, name),
  }));
}

/** The dtype whose own array this is. */
export function dtypeOfArray(values: unknown): DType | undefined {
  const dtype = classOf(values)
    .replace(/^Big|(Clamped)?Array$/g, "")
    .toLowerCase();
  return isDType(dtype) ? dtype : undefined;
}
