// tilescope report: float32, float16 and mixed precision, side by side.

import path from "node:path";
import { report as compare } from "../index.js";
import { notesOf, tableOf } from "../search/table.js";
import { Status } from "./failure.js";
import type { ModelFlags } from "./flags.js";
import { loadShapes } from "./model.js";
import { formatTable, oneLine, print, printJson } from "./print.js";
import { prepareRuns, searchOptions } from "./searches.js";
import { writeFiles } from "./writing.js";

export async function report(
  file: string,
  flags: ModelFlags & { tolerance?: number; batch?: string; html?: string },
): Promise<Status> {
  const { tolerance, batch, html } = flags;
  const { model, given, ir, inputs, session } = prepareRuns(file, flags);
  // The given inputs have one batch size. The others are only compiled.
  const deciding = new Map([...given].filter(([name]) => !Object.hasOwn(inputs, name)));
  const options = searchOptions(flags, (how) => {
    const isAsGiven = [...(how.dim ?? [])].every(([name, size]) => flags.dim?.get(name) === size);
    return isAsGiven ? ir : loadShapes(model, how, deciding);
  });
  const result = await compare(model.bytes, inputs, { ...options, session, tolerance, batch });
  if (html !== undefined) writeFiles([{ file: html, content: result.toHtml(path.basename(file)) }]);
  const table = formatTable(tableOf(result), (column) => column > 1);
  if (flags.json) printJson(result);
  else print(`${table}\n\n${notesOf(result).map(oneLine).join("\n")}`);
  return Status.done;
}
