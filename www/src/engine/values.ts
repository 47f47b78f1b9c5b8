// Turns recipes into values, with the engine's generators and readers.

import { generateTensor, type HostTensorLike, readTensor, writeNpy } from "tilescope";
import { GENERATORS } from "../document/recipes";
import type { DataFile, Recipe, SourceEntry } from "../document/types";
import { MOST_LISTED_VALUES } from "../document/weights";
import { formatCount, formatList, plural } from "../lib/format";
import { byteSize, bytesPerElement, elementCount } from "../lib/shape";
import { bytesIn } from "./blobs";
import { asProblem, EngineFailure, tooLarge } from "./failure";
import { MOST_GENERATED_ELEMENTS } from "./limits";

const LARGEST_FLOAT16 = 65504;
const MOST_REMEMBERED_BYTES = 2 ** 27;

type Spec = Pick<SourceEntry, "name" | "dtype" | "shape">;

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

/** A float tensor gets the file's values unrounded, so that the engine counts those that overflow. */
function fromFile({ dtype, shape }: Spec, file: DataFile) {
  const wide = file.dtype?.startsWith("float") ? file.dtype : "float64";
  const like = { dtype: dtype.startsWith("float") ? wide : dtype, shape };
  const data = remember(
    [file.digest, like],
    () => readTensor(bytesIn(file.contents), { like }).data,
  );
  if (data.length === elementCount(shape)) return data;
  throw new EngineFailure({
    code: "shape_mismatch",
    message: `${file.name} has the shape ${formatList(file.shape)}, with ${plural(data.length, "value")}, and ${formatList(shape)} takes ${formatCount(elementCount(shape))}`,
    place: {},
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
    const cause = message.replace(/^(writeNpy|the tensor): /, "");
    throw new EngineFailure({ code, message: `${name}: ${cause}`, place: { tensor: name } });
  }
}

export const valuesOf = (spec: Spec, recipe: Recipe): HostTensorLike =>
  about(spec, () => ({ dtype: spec.dtype, shape: spec.shape, data: elements(spec, recipe) }));

/** The values in the tensor's own type, as a graph file's base64 holds them. */
function rawBytesOf(spec: Spec, values: HostTensorLike): Uint8Array {
  const npy = about(spec, () => writeNpy(values));
  return npy.subarray(npy.length - values.data.length * bytesPerElement(spec.dtype));
}

/** The reverse of `rawBytesOf`, as a `.npy` file. Undefined if the bytes do not suit the tensor. */
export function npyOf({ dtype, shape }: Spec, bytes: Uint8Array | undefined) {
  if (bytes?.length !== byteSize({ dtype, shape })) return undefined;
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
  if (count > MOST_GENERATED_ELEMENTS && recipe.kind !== "file") {
    throw tooLarge(
      `${entry.name}: the page fills a ${entry.kind} of at most ${formatCount(MOST_GENERATED_ELEMENTS)} elements. Make it an input, or a variable with no data.`,
      { tensor: entry.name },
    );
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
