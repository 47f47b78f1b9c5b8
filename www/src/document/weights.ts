import { isRecord, own } from "../lib/collections";
import { elementCount } from "../lib/shape";
import { allSources } from "./bodies";
import type { GraphDocument, SourceEntry } from "./types";

/** As many as the engine's own files list. */
export const MOST_LISTED_VALUES = 1024;

/** A file of weights is named after its contents, so that a name always means the same bytes. */
export const weightFileName = (digest: string) => `weights-${digest}.bin`;
export const isWeightFileName = (name: string) => /^weights-[\w-]+\.bin$/.test(name);

/** Where a tensor's values lie, if they are kept apart from the document. */
export function placeApart({ data }: SourceEntry) {
  if (!isRecord(data) || typeof data.external !== "string") return undefined;
  const { external: file, offset = 0 } = data;
  return isWeightFileName(file) ? { file, offset: Number(offset) } : undefined;
}

const filesNamedBy = (graph: GraphDocument) => [
  ...new Set(allSources(graph).flatMap((entry) => placeApart(entry)?.file ?? [])),
];

/** The files of weights that the graph uses and has. */
export const weightFilesOf = (graph: GraphDocument): [name: string, contents: Blob][] =>
  filesNamedBy(graph).flatMap((name) => {
    const contents = own(graph.ui.weights, name);
    return contents ? [[name, contents]] : [];
  });

/** Those that it lacks, as it does when it came in a link. */
export const missingWeightFiles = (graph: GraphDocument) =>
  filesNamedBy(graph).filter((name) => !own(graph.ui.weights, name));

export const withWeightFiles = (
  graph: GraphDocument,
  weights: Record<string, Blob> | undefined,
) => ({
  ...graph,
  ui: { ...graph.ui, weights },
});

/** Whether the document itself holds many values for it. */
export const hasLargeData = (entry: SourceEntry) =>
  entry.data !== undefined && !placeApart(entry) && elementCount(entry.shape) > MOST_LISTED_VALUES;

/** For the worker's methods that never read large weights. Sending those takes the page's time. */
export const withoutLargeData = (graph: GraphDocument): GraphDocument => ({
  ...graph,
  tensors: graph.tensors.map((entry) =>
    hasLargeData(entry) ? { ...entry, data: { external: "large" } } : entry,
  ),
  ui: { ...graph.ui, scriptFiles: undefined },
});
