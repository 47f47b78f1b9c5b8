import { elementCount } from "../lib/shape";
import type { GraphDocument, SourceEntry } from "./types";

/** As many as the engine's own files list. */
export const MOST_LISTED_VALUES = 1024;

export const hasLargeData = ({ shape, data }: SourceEntry) =>
  data !== undefined && elementCount(shape) > MOST_LISTED_VALUES;

/** For the worker's methods that never read large weights. Sending those takes the page's time. */
export const withoutLargeData = (graph: GraphDocument): GraphDocument => ({
  ...graph,
  tensors: graph.tensors.map((entry) =>
    hasLargeData(entry) ? { ...entry, data: { external: "large" } } : entry,
  ),
  ui: { ...graph.ui, scriptFiles: undefined },
});
