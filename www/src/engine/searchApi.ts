// The searches for a fix. Each runs in a worker of its own, which Cancel ends.

import { fit as findRemedies, Ir, precision, report, type SearchOptions } from "tilescope";
import { keptInFloat32 } from "../document/float16";
import type { Imported } from "../document/imported";
import type { GraphDocument } from "../document/types";
import { inputsFor, wholeOf } from "./data";
import { variantsOf } from "./variants";

interface SearchRequest {
  graph: GraphDocument;
  imported?: Imported;
  tolerance: number;
}

type OnTrial = NonNullable<SearchOptions["onProgress"]>;

function prepare({ graph, imported }: SearchRequest, onTrial: OnTrial) {
  const { file, ...options } = variantsOf(graph, imported);
  const onProgress: OnTrial = (trial) => void onTrial(trial);
  return { model: file ?? new Ir(), options: { ...options, onProgress } };
}

export const searchApi = {
  async searchFit(request: SearchRequest, onTrial: OnTrial) {
    const [{ model, options }, { graph }] = [prepare(request, onTrial), request];
    const { suggestions, ...found } = await findRemedies(model, {
      ...options,
      float16: graph.ui.float16 !== undefined,
      keepFloat32: keptInFloat32(wholeOf(graph)),
    });
    return { ...found, suggestions: suggestions.map(({ apply, ...plain }) => plain) };
  },

  async searchPrecision(request: SearchRequest, onTrial: OnTrial) {
    const [{ model, options }, { graph, tolerance }] = [prepare(request, onTrial), request];
    const ir = options.build({});
    const found = await precision(model, inputsFor(graph, ir), { ...options, tolerance });
    const { apply, ...mixed } = found.mixed as NonNullable<typeof found.mixed>;
    const halves = ir.tensors.flatMap(({ name, dtype }) => (dtype === "float16" ? name : []));
    return { ...found, mixed, halves };
  },

  async searchReport(request: SearchRequest, onTrial: OnTrial) {
    const [{ model, options }, { graph, tolerance }] = [prepare(request, onTrial), request];
    const inputs = inputsFor(graph, options.build({}));
    const { toHtml, ...found } = await report(model, inputs, { ...options, tolerance });
    return { ...found, html: toHtml(graph.ui.title) };
  },
};
