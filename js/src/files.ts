// Models and tensors from bytes, and tensors to bytes. Reading and writing files is the caller's job.
// `.npz` archives are read by npz.ts.

import {
  asBytes,
  checkOptions,
  entriesOf,
  expected,
  isRecord,
  toBytes,
  toJson,
} from "./arguments.js";
import { checkShape, isLike, type Like, withShape, withType } from "./conform.js";
import { call } from "./engine.js";
import type { TilescopeError } from "./error.js";
import type { DType, Mapping, ModelDescription, Recipe, Validation } from "./generated/types.js";
import type { GraphFile } from "./graph-file.js";
import { type HostTensor, type HostTensorLike, toHostTensor, toNamedTensors } from "./host.js";
import { Ir, storedGraphOf } from "./ir.js";

type Bytes = ArrayBufferView | ArrayBuffer;

/** A graph file as an object, text or bytes, or the bytes of an ONNX model. */
export type ModelSource = string | Bytes | object;

export interface LoadOptions {
  /** Shapes by input name, for symbolic sizes. */
  shapes?: Record<string, readonly number[]>;
  /** Sizes by symbol, such as `{ batch: 8 }`. */
  dims?: Record<string, number>;
  /** Values by input name. These inputs become constants, as those that decide a shape must. */
  constants?: Record<string, HostTensorLike>;
  /** Mappings by tensor name, which override the file's. */
  mappings?: Record<string, Mapping>;
  /** The bytes of the files that hold the model's weights, by name. */
  externalData?: Record<string, Bytes>;
}

export interface ReadTensorOptions {
  /** The input that the file is for. The tensor gets its type, and a CSV table its shape too. */
  like?: Like;
  /** Told of each conversion. */
  onNotice?: (text: string) => void;
}

/** @internal As much of a file as `checkFile` looks at. */
export const OPENING_BYTES = 512;

const identify = (opening: Uint8Array, size = opening.length) => ({
  isTable: call((engine) => engine.identifyFile(opening.subarray(0, OPENING_BYTES), size)),
});

/**
 * Refuses what `load` and `readTensor` would refuse by its first 512 bytes and its size: a foreign
 * file, or too large a one. So such a file need never be read whole.
 */
export function checkFile(opening: Bytes, size: number): void {
  if (!Number.isSafeInteger(size) || size < 0) {
    throw expected("invalid_option", "checkFile: the size", "a number of bytes", size);
  }
  identify(toBytes(opening, "a file's opening"), size);
}

/** @internal */
export function toSource(source: unknown, kind = "graph"): string | Uint8Array {
  if (typeof source === "string") return source;
  if (isRecord(source)) return toJson(source, "invalid_file", `the ${kind}`);
  const bytes = asBytes(source);
  if (bytes) {
    identify(bytes);
    return bytes;
  }
  throw expected(
    "invalid_file",
    kind === "graph" ? "a model" : `a ${kind}`,
    `a ${kind} object, text or bytes`,
    source,
  );
}

/** Reads a graph file or imports an ONNX model. */
export function load(source: ModelSource, options: LoadOptions = {}): Ir {
  checkOptions(options, "load", ["shapes", "dims", "constants", "mappings", "externalData"]);
  const { constants = {}, externalData = {}, ...plain } = options;
  const files = entriesOf(externalData, "invalid_option", "externalData");
  return call((engine) =>
    Ir.adopt(
      engine.EngineIr.load(
        toSource(source),
        toJson(plain, "invalid_option", "the options of load"),
        toNamedTensors(constants, "constant"),
        files.map(([name]) => name),
        files.map(([name, bytes]) => toBytes(bytes, `externalData "${name}"`)),
      ),
    ),
  );
}

/**
 * An Ir's graph file, with the tensors of more than `maxInlineElements` in one external file.
 * `load(graph, { externalData })` reads the two back.
 */
export function save(
  ir: Ir,
  options: { external?: string; maxInlineElements?: number } = {},
): { graph: GraphFile; externalData: Record<string, Uint8Array> } {
  checkOptions(options, "save", ["external", "maxInlineElements"]);
  const { external = "weights.bin", maxInlineElements = 1024 } = options;
  if (typeof external !== "string" || external === "") {
    throw expected("invalid_option", "save: external", "a file's name", external);
  }
  if (typeof maxInlineElements !== "number" || !(maxInlineElements >= 0)) {
    throw expected(
      "invalid_option",
      "save: maxInlineElements",
      "a number of at least 0",
      maxInlineElements,
    );
  }
  const [text, bytes] = storedGraphOf(ir, "save").withWeights((engine) =>
    engine.textAndWeights(external, maxInlineElements),
  );
  return { graph: JSON.parse(text), externalData: bytes.length > 0 ? { [external]: bytes } : {} };
}

/** A model's inputs and external files: what `load` may need to be told. */
export function describeModel(source: ModelSource): ModelDescription {
  return call((engine) => engine.describeModel(toSource(source)));
}

/** Checks a graph file, going on past a bad op. It never throws. */
export function validate(graph: ModelSource): Validation {
  try {
    return call((engine) => engine.validate(toSource(graph)));
  } catch (error) {
    const { code, message, place } = error as TilescopeError;
    return { tensors: [], ops: [], graphs: [], problems: [{ code, message, place }] };
  }
}

/** Reads a `.npy` file, a CSV file or an ONNX `TensorProto`. */
export function readTensor(bytes: Bytes, options: ReadTensorOptions = {}): HostTensor {
  checkOptions(options, "readTensor", ["like", "onNotice"]);
  const { like, onNotice } = options;
  if (like !== undefined && !isLike(like)) {
    throw expected("invalid_option", "readTensor: like", "{ dtype, shape }", like);
  }
  if (onNotice !== undefined && typeof onNotice !== "function") {
    throw expected("invalid_option", "readTensor: onNotice", "a function", onNotice);
  }
  const file = toBytes(bytes, "a tensor's file");
  const { isTable } = identify(file);
  const tensor: HostTensor = call((engine) => engine.readTensor(file));
  if (!like) return tensor;
  const shaped = isTable ? withShape(tensor, like, onNotice) : tensor;
  checkShape(shaped, like);
  return withType(shaped, like, onNotice);
}

/** The bytes of a `.npy` file. */
export function writeNpy(tensor: HostTensorLike): Uint8Array {
  return call((engine) => engine.writeNpy(toHostTensor(tensor, "writeNpy")));
}

/** Made-up values, the same on every host. */
export function generateTensor<T extends DType>(
  spec: { dtype: T; shape: readonly number[] },
  recipe: Recipe,
): HostTensor<T> {
  const specJson = toJson(
    { dtype: spec?.dtype, shape: spec?.shape },
    "invalid_option",
    "the tensor",
  );
  const recipeJson = toJson(recipe, "invalid_option", "the recipe");
  return call((engine) => engine.generateTensor(specJson, recipeJson));
}
