// Large weights lie in files beside the document, and only the worker ever reads them.

import { type Ir, save } from "tilescope";
import type { ParsedFile } from "../document/adopt";
import { mapSources } from "../document/bodies";
import type { GraphDocument, PageData, SourceEntry } from "../document/types";
import { placeApart, weightFileName, weightFilesOf } from "../document/weights";
import { digestOf, tryFromBase64 } from "../lib/bytes";
import { isRecord, own } from "../lib/collections";
import { byteSize } from "../lib/shape";
import { blobOf, bytesIn } from "./blobs";

/** Weights of up to this many bytes in all stay in the document. */
const MOST_BYTES_WITHIN = 2 ** 20;

/** The bytes of the files last used. Every compile needs them. */
let held = new Map<string, Uint8Array>();

/** What `load` must be given for the graph's weights. */
export function externalDataOf(graph: GraphDocument): Record<string, Uint8Array> {
  const files = weightFilesOf(graph).map(
    ([name, file]) => [name, held.get(name) ?? bytesIn(file)] as const,
  );
  if (files.length > 0) held = new Map(files);
  return Object.fromEntries(files);
}

/** The bytes of a tensor whose values are packed, in the document or apart from it. */
export function packedBytesOf(entry: SourceEntry, weights: PageData["weights"]) {
  const { data } = entry;
  if (isRecord(data) && typeof data.base64 === "string") return tryFromBase64(data.base64);
  const place = placeApart(entry);
  const file = place && own(weights, place.file);
  return file && bytesIn(file.slice(place.offset, place.offset + byteSize(entry)));
}

/** A file of weights under its name. */
export function weightFile(bytes: Uint8Array): [name: string, contents: Blob] {
  return [weightFileName(digestOf(bytes)), blobOf(bytes)];
}

/** Moves the document's base64 data to a file, if there is much of it. */
export function setApart(graph: GraphDocument): GraphDocument {
  const packed = graph.tensors.filter(({ data }) => isRecord(data) && "base64" in data);
  const total = packed.reduce((bytes, entry) => bytes + byteSize(entry), 0);
  if (total <= MOST_BYTES_WITHIN) return graph;
  const bytes = new Uint8Array(total);
  const offsets = new Map<SourceEntry, number>();
  let end = 0;
  for (const entry of packed) {
    bytes.set(packedBytesOf(entry, undefined) ?? [], end);
    offsets.set(entry, end);
    end += byteSize(entry);
  }
  const [external, contents] = weightFile(bytes);
  const tensors = graph.tensors.map((entry) =>
    offsets.has(entry) ? { ...entry, data: { external, offset: offsets.get(entry) } } : entry,
  );
  return {
    ...graph,
    tensors,
    ui: { ...graph.ui, weights: { ...graph.ui.weights, [external]: contents } },
  };
}

/** Beside large weights even these go to their file, which keeps the graph short enough for a link. */
const MOST_VALUES_WITHIN = 16;

/** The graph file of a model. Large weights go to a file under its `ui`. */
export function fileOf(ir: Ir): ParsedFile {
  const weights = ir.tensors.filter(({ kind }) => kind === "variable" || kind === "constant");
  const total = weights.reduce((bytes, tensor) => bytes + byteSize(tensor), 0);
  if (total <= MOST_BYTES_WITHIN) return ir.toJSON() as ParsedFile;
  const { graph, externalData } = save(ir, { maxInlineElements: MOST_VALUES_WITHIN });
  const [bytes] = Object.values(externalData);
  if (!bytes) return graph as ParsedFile;
  const [external, contents] = weightFile(bytes);
  held = new Map([[external, bytes]]);
  const named = mapSources(graph as GraphDocument, (entry) =>
    isRecord(entry.data) && "external" in entry.data
      ? { ...entry, data: { ...entry.data, external } }
      : entry,
  );
  return {
    ...named,
    ui: { ...(isRecord(graph.ui) && graph.ui), weights: { [external]: contents } },
  };
}
