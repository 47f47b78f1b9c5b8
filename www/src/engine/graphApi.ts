// The worker's methods for edits that need the engine.

import { generateTensor, load, transforms, writeNpy } from "tilescope";
import { onlyKeys } from "../document/gradients";
import { tensorNames } from "../document/queries";
import { withTypesOf } from "../document/retype";
import type { DataFile, GraphDocument, SourceEntry } from "../document/types";
import { bytesOf, fromBase64 } from "../lib/bytes";
import { isRecord } from "../lib/collections";
import { bytesPerElement, elementCount } from "../lib/shape";
import { EngineFailure } from "./failure";
import { readDataFile } from "./saved";
import { rawBytesOf, valuesOf } from "./values";

/** Lists and recipes suit any float type as they are. Only packed bytes must be converted. */
const withPackedDataOnly = (entry: SourceEntry): SourceEntry =>
  entry.kind === "input" || isRecord(entry.data)
    ? entry
    : { ...entry, kind: "variable", data: undefined };

export const graphApi = {
  async readData(file: File) {
    const bytes = await bytesOf(file).catch(() => {
      const message = "The browser could not read it. It may have been moved or changed.";
      throw new EngineFailure({ code: "invalid_file", message, place: {} });
    });
    return readDataFile(file.name, bytes);
  },

  /** A weight's packed bytes as a `.npy` file. */
  unpack({ name, dtype, shape }: SourceEntry, base64: string) {
    const npy = writeNpy(generateTensor({ dtype, shape }, { kind: "constant", value: 0 }));
    const bytes = fromBase64(base64);
    if (bytes.length !== elementCount(shape) * bytesPerElement(dtype)) return undefined;
    npy.set(bytes, npy.length - bytes.length);
    return readDataFile(`${name}.npy`, npy);
  },

  /** Throws if the tensor's type cannot hold the file's values. */
  checkData(tensor: Pick<SourceEntry, "name" | "dtype" | "shape">, file: DataFile) {
    if (!tensor.dtype.startsWith("float")) rawBytesOf(tensor, valuesOf(tensor, file));
  },

  /** The parts of the document that change when the forward tensors `from` become float32. */
  inFloat32(graph: GraphDocument, from: string[]) {
    const tensors = graph.tensors.map(withPackedDataOnly);
    const mappings = onlyKeys(graph.mappings, new Set(tensorNames(graph)));
    const ir = load({ ...graph, tensors, mappings, ui: undefined });
    return withTypesOf(graph, ir.toJSON(), transforms.toFloat32(ir, { from }).toJSON());
  },
};
