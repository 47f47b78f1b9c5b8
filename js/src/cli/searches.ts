// What the commands that search share: the model under the library's settings, and saving a result.

import path from "node:path";
import { type Ir, type SearchOptions, save } from "../index.js";
import { elementCount } from "../shape.js";
import type { ModelFlags } from "./flags.js";
import { completeInputs, readInputs } from "./inputs.js";
import { sessionOptions } from "./machine.js";
import { type GraphChoices, loadModel, readModel } from "./model.js";
import { remark, remarkNotices } from "./print.js";
import { setProgressContext, showProgress } from "./progress.js";
import { withSession } from "./session.js";
import { writeFiles } from "./writing.js";

/** Before inputs of this size are made up, a further compile says whether they could be run. */
const MANY_ELEMENTS = 2 ** 24;

/** `load` makes the graph from flags. The search does the converting to float16. */
export function searchOptions(flags: ModelFlags, load: (how: GraphChoices) => Ir): SearchOptions {
  return {
    dims: Object.fromEntries(flags.dim ?? []),
    keepFloat32: flags.keepFloat32,
    build: ({ dims = {}, mappings }) =>
      load({ ...flags, dim: new Map(Object.entries(dims)), float16: false, remapped: mappings }),
    onProgress: ({ number }) => {
      setProgressContext(`trial ${number}`);
      showProgress("searching");
    },
  };
}

/** A model as it is written, with a value for each input. */
export function prepareRuns(file: string, flags: ModelFlags) {
  const session = sessionOptions({ ...flags, float16: true });
  const model = readModel(file);
  const given = readInputs(model, flags);
  const ir = loadModel(model, { ...flags, float16: false }, given);
  remarkNotices(ir.notices);
  if (ir.inputs.some(({ shape }) => elementCount(shape) > MANY_ELEMENTS)) {
    withSession(model, ir, { ...session, allowOutOfMemory: true }, (one) => one.checkRunnable());
  }
  const inputs = Object.fromEntries(completeInputs(ir, given).inputs);
  return { model, given, ir, inputs, session };
}

/** Writes a graph file, and its larger weights beside it. */
export function saveGraph(ir: Ir, file: string): void {
  const { graph, externalData } = save(ir, { external: `${path.parse(file).name}.weights` });
  const weights = Object.entries(externalData).map(([name, content]) => ({
    file: path.join(path.dirname(file), name),
    content,
  }));
  writeFiles([{ file, content: `${JSON.stringify(graph)}\n` }, ...weights]);
  remark("note", `saved as ${[file, ...weights.map((each) => each.file)].join(" and ")}`);
}
