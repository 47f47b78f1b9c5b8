// A sweep, a row at a time. It runs in a worker of its own, which Cancel ends.

import { Ir, load, type SweepRow, sweep, withGradients } from "tilescope";
import { keptInFloat32, setFloat16 } from "../document/float16";
import { type Imported, withSizes } from "../document/imported";
import type { GraphDocument } from "../document/types";
import { irOf, wholeOf } from "./data";
import { loadOptionsOf } from "./files";
import { bytesIn } from "./values";

let rows: Iterator<SweepRow> | undefined;

/** The document has fixed shapes, so other sizes must come from the file that it was read from. */
function modelOf(graph: GraphDocument, imported: Imported | undefined) {
  if (!imported) return { model: new Ir(), build: () => irOf(setFloat16(graph, false)) };
  const model = bytesIn(imported.contents);
  const options = loadOptionsOf(imported.options);
  const { gradients } = graph.ui;
  function build(dims: Record<string, number>) {
    const { shapes } = withSizes(imported as Imported, dims).options;
    const forward = load(model, { ...options, shapes });
    return gradients ? withGradients(forward, gradients) : forward;
  }
  return { model, build };
}

export const sweepApi = {
  beginSweep(graph: GraphDocument, vary: Record<string, string>, imported?: Imported) {
    const { model, build } = modelOf(graph, imported);
    const plan = sweep(model, vary, {
      session: { ...graph.session, target: graph.session?.target ?? "mk2" },
      float16: graph.ui.float16 !== undefined,
      keepFloat32: keptInFloat32(wholeOf(graph)),
      build,
    });
    rows = plan[Symbol.iterator]();
    return { vary: plan.vary, length: plan.length };
  },

  nextSweepRow: (): SweepRow | undefined => rows?.next().value,
};
