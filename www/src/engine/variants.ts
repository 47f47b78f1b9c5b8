// The document's graph before the float16 switch, at other sizes or with other mappings.

import { type Ir, load, type Mapping, withGradients } from "tilescope";
import { setMappings } from "../document/edits";
import { setFloat16 } from "../document/float16";
import { type Imported, sizesOf, withSizes } from "../document/imported";
import type { GraphDocument } from "../document/types";
import { rememberLast } from "../lib/reuse";
import { bytesIn } from "./blobs";
import { irOf } from "./data";
import { loadOptionsOf } from "./files";

interface Variant {
  dims?: Record<string, number>;
  mappings?: Record<string, Mapping>;
}

/** The document has fixed shapes, so other sizes must come from the file that it was read from. */
export function variantsOf(graph: GraphDocument, imported: Imported | undefined) {
  const [file, sizes] = [imported && bytesIn(imported.contents), sizesOf(imported)];
  const options = imported && loadOptionsOf(imported.options);
  // The caller builds the graph to make its inputs, and then the search asks for the same.
  const mapped = rememberLast((mappings: string) =>
    irOf(setMappings(setFloat16(graph, false), JSON.parse(mappings))),
  );
  function build({ dims = {}, mappings = {} }: Variant): Ir {
    const isResized = Object.entries(dims).some(([name, size]) => sizes.get(name) !== size);
    if (!imported || !file || !isResized) return mapped(JSON.stringify(mappings));
    const { shapes } = withSizes(imported, dims).options;
    const forward = load(file, { ...options, shapes, mappings });
    return graph.ui.gradients ? withGradients(forward, graph.ui.gradients) : forward;
  }
  const session = { ...graph.session, target: graph.session?.target ?? ("mk2" as const) };
  return { file, build, session, dims: Object.fromEntries(sizes) };
}
