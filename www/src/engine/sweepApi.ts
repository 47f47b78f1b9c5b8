// A sweep, a row at a time. It runs in a worker of its own, which Cancel ends.

import { Ir, type SweepRow, sweep } from "tilescope";
import { keptInFloat32 } from "../document/float16";
import type { Imported } from "../document/imported";
import type { GraphDocument } from "../document/types";
import { wholeOf } from "./data";
import { variantsOf } from "./variants";

let rows: Iterator<SweepRow> | undefined;

export const sweepApi = {
  beginSweep(graph: GraphDocument, vary: Record<string, string>, imported?: Imported) {
    const { file, build, session } = variantsOf(graph, imported);
    const plan = sweep(file ?? new Ir(), vary, {
      session,
      float16: graph.ui.float16 !== undefined,
      keepFloat32: keptInFloat32(wholeOf(graph)),
      build: (dims) => build({ dims }),
    });
    rows = plan[Symbol.iterator]();
    return { vary: plan.vary, length: plan.length };
  },

  nextSweepRow: (): SweepRow | undefined => rows?.next().value,
};
