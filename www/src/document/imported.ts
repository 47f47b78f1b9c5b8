// The ONNX file behind a document, for as long as the two are the same graph.

import type { LoadOptions, ModelDescription } from "tilescope";
import { own } from "../lib/collections";
import { hasSameStructure } from "./queries";
import type { GraphDocument } from "./types";

/** As `load` takes them, but with external data as files, which cross threads uncopied. */
export type OpenOptions = Omit<LoadOptions, "externalData"> & { files?: Record<string, Blob> };

export interface Imported {
  contents: Blob;
  options: OpenOptions;
  /** Those whose shapes the file leaves open. */
  inputs: ModelDescription["inputs"];
}

/** By the document's list of ops, so that an undo finds its file again. */
const imports = new WeakMap<object, { graph: GraphDocument; imported: Imported }>();

export const rememberImport = (graph: GraphDocument, imported: Imported) =>
  imports.set(graph.ops, { graph, imported });

export function importOf(graph: GraphDocument): Imported | undefined {
  const known = imports.get(graph.ops);
  return known && hasSameStructure(known.graph, graph) ? known.imported : undefined;
}

/** The size that each symbolic dimension was given. */
export function sizesOf(imported: Imported | undefined): Map<string, number> {
  const pairs = imported?.inputs.flatMap(({ name, shape }) =>
    (own(imported.options.shapes, name) ?? []).flatMap((size, axis) => {
      const symbol = shape[axis];
      return typeof symbol === "string" && symbol !== "?" ? [[symbol, size] as const] : [];
    }),
  );
  return new Map(pairs);
}

export function withSizes(imported: Imported, dims: Record<string, number>): Imported {
  const shapes = Object.entries(imported.options.shapes ?? {}).map(([name, sizes]) => {
    const { shape = [] } = imported.inputs.find((input) => input.name === name) ?? {};
    const sizeOf = (symbol: unknown) =>
      typeof symbol === "string" ? own(dims, symbol) : undefined;
    return [name, sizes.map((size, axis) => sizeOf(shape[axis]) ?? size)];
  });
  return { ...imported, options: { ...imported.options, shapes: Object.fromEntries(shapes) } };
}
