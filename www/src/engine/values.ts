// Turns recipes into values, with the engine's generators and readers.

import { generateTensor, type HostTensorLike, readTensor, writeNpy } from "tilescope";
import { GENERATORS } from "../document/recipes";
import type { DataFile, Recipe, SourceEntry } from "../document/types";
import { MOST_LISTED_VALUES } from "../document/weights";
import { formatBytes, formatCount, formatList, plural } from "../lib/format";
import { bytesPerElement, elementCount } from "../lib/shape";
import { asProblem, EngineFailure } from "./failure";

declare const FileReaderSync: new () => {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
  readAsDataURL(blob: Blob): string;
};

/** A weight's values are written into the graph file, which must stay a workable size. */
export const LARGEST_GENERATED_WEIGHT = 2 ** 22;
const LARGEST_FLOAT16 = 65504;
const MOST_REMEMBERED_BYTES = 2 ** 27;

type Spec = Pick<SourceEntry, "name" | "dtype" | "shape">;

export function bytesIn(blob: Blob) {
  try {
    return new Uint8Array(new FileReaderSync().readAsArrayBuffer(blob));
  } catch {
    const message = `The browser could not read a file of ${formatBytes(blob.size)}. It may have been moved or changed, or be too large.`;
    throw new EngineFailure({ code: "invalid_file", message, place: {} });
  }
}

export function base64Of(blob: Blob) {
  const address = new FileReaderSync().readAsDataURL(blob);
  return blob.size === 0 ? "" : address.slice(address.indexOf(",") + 1);
}

const remembered = new Map<string, ArrayBufferView>();

/** Spares each edit the reading of a file or the filling of a weight. The oldest are forgotten. */
function remember<T extends ArrayBufferView>(key: unknown, make: () => T): T {
  const text = JSON.stringify(key);
  const array = (remembered.get(text) as T | undefined) ?? make();
  remembered.delete(text);
  let bytes = [...remembered.values()].reduce((sum, old) => sum + old.byteLength, array.byteLength);
  for (const [oldKey, old] of remembered) {
    if (bytes <= MOST_REMEMBERED_BYTES && remembered.size < 1024) break;
    remembered.delete(oldKey);
    bytes -= old.byteLength;
  }
  remembered.set(text, array);
  return array;
}

/** A float16 rounds to infinity from here on. */
const FLOAT16_OVERFLOW = 65520;

/** The first index at which a float16 tensor has a value that `test` picks, or -1. */
function findInFloat16({ dtype, data }: HostTensorLike, test: (magnitude: number) => boolean) {
  if (dtype !== "float16") return -1;
  for (let at = 0; at < data.length; at++) {
    if (test(Math.abs(Number(data[at])))) return at;
  }
  return -1;
}

function fromFile({ name, shape }: Spec, file: DataFile) {
  const [held, wanted] = [elementCount(file.shape), elementCount(shape)];
  if (held === wanted) return remember(file.digest, () => readTensor(bytesIn(file.contents)).data);
  throw new EngineFailure({
    code: "shape_mismatch",
    message: `${file.name} has the shape ${formatList(file.shape)}, with ${plural(held, "value")}, and ${formatList(shape)} takes ${formatCount(wanted)}`,
    place: { tensor: name },
  });
}

function elements(spec: Spec, recipe: Recipe): HostTensorLike["data"] {
  const { dtype, shape } = spec;
  if (recipe.kind === "file") return fromFile(spec, recipe);
  if (recipe.kind === "values") {
    const wide = dtype.endsWith("int64");
    return recipe.values.map((value) =>
      wide && /^-?\d+$/.test(String(value)) ? BigInt(value) : Number(value),
    );
  }
  const full = { ...GENERATORS[recipe.kind], ...recipe };
  const rounded = generateTensor({ dtype, shape }, full);
  // Given the values before rounding, the engine counts those that overflow on conversion.
  return findInFloat16(rounded, (size) => size >= LARGEST_FLOAT16) >= 0
    ? generateTensor({ dtype: "float64", shape }, full).data
    : rounded.data;
}

/** Runs `action`, and blames the tensor for a refusal. */
function about<T>({ name }: Spec, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const { code, message } = asProblem(error);
    const cause = message.replace(/^writeNpy: /, "");
    throw new EngineFailure({ code, message: `${name}: ${cause}`, place: { tensor: name } });
  }
}

export const valuesOf = (spec: Spec, recipe: Recipe): HostTensorLike =>
  about(spec, () => ({ dtype: spec.dtype, shape: spec.shape, data: elements(spec, recipe) }));

/** The values in the tensor's own type, as a graph file's base64 holds them. */
export function rawBytesOf(spec: Spec, values: HostTensorLike): Uint8Array {
  const npy = about(spec, () => writeNpy(values));
  return npy.subarray(npy.length - values.data.length * bytesPerElement(spec.dtype));
}

/** The reverse of `rawBytesOf`, as a `.npy` file. Undefined if the bytes do not suit the tensor. */
export function npyOf({ dtype, shape }: Spec, bytes: Uint8Array | undefined) {
  if (bytes?.length !== elementCount(shape) * bytesPerElement(dtype)) return undefined;
  const npy = writeNpy(generateTensor({ dtype, shape }, { kind: "constant", value: 0 }));
  npy.set(bytes, npy.length - bytes.length);
  return npy;
}

function asListed(value: HostTensorLike["data"][number]): number | string {
  if (Object.is(value, -0)) return "-0";
  const exact = typeof value === "bigint" ? Number.isSafeInteger : Number.isFinite;
  return exact(Number(value)) ? Number(value) : String(value);
}

/** A weight's values: a list if they are few, and otherwise bytes. */
export function weightOf(entry: SourceEntry, recipe: Recipe): (number | string)[] | Uint8Array {
  if (recipe.kind === "values") return recipe.values;
  const count = elementCount(entry.shape);
  if (count > LARGEST_GENERATED_WEIGHT && recipe.kind !== "file") {
    throw new EngineFailure({
      code: "too_large",
      message: `${entry.name}: the page fills a ${entry.kind} of at most ${formatCount(LARGEST_GENERATED_WEIGHT)} elements. Make it an input, or a variable with no data.`,
      place: { tensor: entry.name },
    });
  }
  if (count <= MOST_LISTED_VALUES) return Array.from(valuesOf(entry, recipe).data, asListed);
  return remember([entry.dtype, entry.shape, recipe], () => {
    const values = valuesOf(entry, recipe);
    // The engine refuses such a value in a list, but in bytes it would already be infinite.
    const at = findInFloat16(values, (size) => size >= FLOAT16_OVERFLOW && Number.isFinite(size));
    if (at < 0) return rawBytesOf(entry, values);
    throw new EngineFailure({
      code: "type_mismatch",
      message: `${entry.name}: data[${at}] is ${values.data[at]}, which is too large for float16`,
      place: { tensor: entry.name },
    });
  });
}
