// The document's graph before the float16 switch, at other sizes or with other mappings.

import { type Ir, load, type Mapping, withGradients } from "tilescope";
import { setMappings } from "../document/edits";
import { setFloat16 } from "../document/float16";
import { type Imported, sizesOf, withSizes } from "../document/imported";
import type { GraphDocument } from "../document/types";
import { irOf } from "./data";
import { loadOptionsOf } from "./files";
import { bytesIn } from "./values";

interface Variant {
  dims?: Record<string, number>;
  mappings?: Record<string, Mapping>;
}

/** The document has fixed shapes, so other sizes must come from the file that it was read from. */
export function variantsOf(graph: GraphDocument, imported: Imported | undefined) {
  const [file, sizes] = [imported && bytesIn(imported.contents), sizesOf(imported)];
  const options = imported && loadOptionsOf(imported.options);
  function build({ dims = {}, mappings = {} }: Variant): Ir {
    const isResized = Object.entries(dims).some(([name, size]) => sizes.get(name) !== size);
    if (!imported || !file || !isResized)
      return irOf(setMappings(setFloat16(graph, false), mappings));
    const { shapes } = withSizes(imported, dims).options;
    const forward = load(file, { ...options, shapes, mappings });
    return graph.ui.gradients ? withGradients(forward, graph.ui.gradients) : forward;
  }
  const session = { ...graph.session, target: graph.session?.target ?? ("mk2" as const) };
  return { file, build, session, dims: Object.fromEntries(sizes) };
}
