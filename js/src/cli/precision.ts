// tilescope precision: where float16 goes wrong, and which ops to keep in float32.

import { type PrecisionResult, precision as searchPrecision } from "../index.js";
import { formatError } from "../search/table.js";
import { CliError, Status } from "./failure.js";
import type { ModelFlags } from "./flags.js";
import { counted, formatTable, oneLine, print, printJson } from "./print.js";
import { formatPrecision } from "./run.js";
import { prepareRuns, saveGraph, searchOptions } from "./searches.js";

function formatResult({ reference, numerics, float16, mixed }: PrecisionResult): string {
  const row = (name: string, { error, accurateError }: typeof float16 | (typeof mixed & {})) => [
    name,
    formatError(error),
    ...(numerics === "accurate" ? [] : [formatError(accurateError)]),
  ];
  const rows = [[`error against ${reference}`, ...new Set([numerics, "accurate"])]];
  rows.push(row("float16", float16));
  const parts = [formatPrecision(float16.report)];
  if (!mixed) return [...parts, formatTable(rows)].join("\n\n");
  const { met, kept } = mixed;
  if (kept.length > 0) {
    rows.push(row(met ? `${counted(kept.length, "op")} in float32` : "all ops in float32", mixed));
  }
  const verdict = !met
    ? "Even float32 misses the tolerance."
    : kept.length === 0
      ? "float16 meets the tolerance as it is."
      : `To meet the tolerance, keep in float32:\n${kept.map((name) => `  ${oneLine(name)}`).join("\n")}`;
  return [...parts, formatTable(rows), verdict].join("\n\n");
}

export async function precision(
  file: string,
  flags: ModelFlags & { tolerance?: number; save?: string },
): Promise<Status> {
  const { tolerance, save } = flags;
  if (save !== undefined && tolerance === undefined) {
    throw new CliError("invalid_option", "--save needs --tolerance");
  }
  const { ir, inputs, session } = prepareRuns(file, flags);
  const options = { ...searchOptions(flags, () => ir), session, tolerance };
  const result = await searchPrecision(ir, inputs, options);
  if (save !== undefined && result.mixed?.met) saveGraph(result.mixed.apply(), save);
  if (flags.json) printJson(result);
  else print(formatResult(result));
  return result.mixed?.met === false ? Status.checkFailed : Status.done;
}
