// The worker's methods for edits that need the engine.

import { load, transforms } from "tilescope";
import { onlyKeys } from "../document/gradients";
import { tensorNames } from "../document/queries";
import { withTypesOf } from "../document/retype";
import type { DataFile, GraphDocument, PageData, SourceEntry } from "../document/types";
import { isRecord } from "../lib/collections";
import { bytesIn, checkedBytesIn } from "./blobs";
import { readDataFile } from "./saved";
import { npyOf, valuesOf } from "./values";
import { externalDataOf, packedBytesOf, setApart, weightFile } from "./weights";

/** Lists and recipes suit any float type as they are. Only packed bytes must be converted. */
const withPackedDataOnly = (entry: SourceEntry): SourceEntry =>
  entry.kind === "input" || isRecord(entry.data)
    ? entry
    : { ...entry, kind: "variable", data: undefined };

export const graphApi = {
  readData: (file: File) => readDataFile(file.name, checkedBytesIn(file)),

  /** A weight's packed bytes as a `.npy` file. */
  unpack(entry: SourceEntry, weights: PageData["weights"]) {
    const npy = npyOf(entry, packedBytesOf(entry, weights));
    return npy && readDataFile(`${entry.name}.npy`, npy);
  },

  /** The name that a graph would know a file of weights by, and a copy that outlives the file. */
  readWeights: (file: Blob) => weightFile(bytesIn(file)),

  /** Throws if the file's values do not suit the tensor. */
  checkData(tensor: Pick<SourceEntry, "name" | "dtype" | "shape">, file: DataFile) {
    valuesOf(tensor, file);
  },

  /** The parts of the document that change when the forward tensors `from` become float32. */
  inFloat32(graph: GraphDocument, from: string[]) {
    const tensors = graph.tensors.map(withPackedDataOnly);
    const mappings = onlyKeys(graph.mappings, new Set(tensorNames(graph)));
    const ir = load(
      { ...graph, tensors, mappings, ui: undefined },
      { externalData: externalDataOf(graph) },
    );
    const parts = withTypesOf(graph, ir.toJSON(), transforms.toFloat32(ir, { from }).toJSON());
    const widened = setApart({ ...graph, ...parts });
    return { tensors: widened.tensors, ops: widened.ops, weights: widened.ui.weights };
  },
};
