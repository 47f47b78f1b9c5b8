// tilescope sweep: a profile for each combination of some settings, as a table.

import path from "node:path";
import { type SweepRow, type SweepValue, sweep } from "../index.js";
import { CliError, Status } from "./failure.js";
import type { ModelFlags } from "./flags.js";
import { readInputs } from "./inputs.js";
import { readTarget, sessionOptions } from "./machine.js";
import { loadShapes, readModel } from "./model.js";
import { counted, formatCount, print, printJson, remark, remarkNotices } from "./print.js";
import { setProgressContext, showProgress } from "./progress.js";
import { formatSweep, sweepCsv } from "./sweep-table.js";
import { writeFiles } from "./writing.js";

interface SweepFlags extends ModelFlags {
  vary: Map<string, string>;
  out?: string;
}

function formatOf(file: string): "csv" | "json" {
  const ending = path.extname(file).slice(1).toLowerCase();
  if (ending === "csv" || ending === "json") return ending;
  throw new CliError("invalid_option", `--out must end in .csv or .json, but is "${file}"`);
}

export function sweepModel(file: string, flags: SweepFlags): Status {
  const { out, float16, keepFloat32 } = flags;
  const format = out === undefined ? undefined : formatOf(out);
  const session = sessionOptions({ ...flags, float16: float16 || flags.vary.has("float16") });
  const model = readModel(file);
  const given = readInputs(model, flags);

  const targetNames = flags.vary.get("target")?.split(",") ?? [];
  const targets = new Map<SweepValue, string>(
    [...new Set(targetNames.map((name) => name.trim()))].map((name) => [readTarget(name), name]),
  );
  const vary = [...flags.vary].map(([name, text]) => [
    name,
    name === "target" ? [...targets.keys()] : text,
  ]);
  const notices: string[] = [];
  const build = (dims: Record<string, number>) => {
    const dim = new Map([...(flags.dim ?? []), ...Object.entries(dims)]);
    const ir = loadShapes(model, { ...flags, dim, float16: false }, given);
    notices.push(...ir.notices);
    showProgress("compiling");
    return ir;
  };
  const plan = sweep(model.bytes, Object.fromEntries(vary), {
    session,
    float16,
    keepFloat32,
    build,
  });

  // A target file goes by its name in the table.
  const label = (value: SweepValue) => targets.get(value) ?? value;
  const rows: SweepRow[] = [];
  const announce = () => {
    setProgressContext(`${formatCount(rows.length + 1)} of ${formatCount(plan.length)}`);
    showProgress("compiling");
  };
  announce();
  for (const row of plan) {
    const values = Object.entries(row.values).map(([name, value]) => [name, label(value)]);
    rows.push({ ...row, values: Object.fromEntries(values) });
    if (rows.length < plan.length) announce();
  }

  const refusals = rows.flatMap(({ error }) => error ?? []);
  const [first] = refusals;
  if (first && refusals.length === rows.length) {
    throw new CliError(first.code, `every combination is refused: ${first.message}`, first.place);
  }
  const lists = Object.entries(plan.vary).map(([name, values]) => [name, values.map(label)]);
  const document = { format: "tilescope-sweep", version: 1, vary: Object.fromEntries(lists), rows };
  if (out !== undefined) {
    const content = format === "csv" ? sweepCsv(rows) : `${JSON.stringify(document)}\n`;
    writeFiles([{ file: out, content }]);
  }
  remarkNotices(notices);
  if (rows.some(({ lowerBound }) => lowerBound)) {
    remark("warning", "the model has unsupported ops, so its figures are lower bounds");
  }
  if (first) remark("warning", `${counted(refusals.length, "combination")} refused`);
  if (flags.json) printJson(document);
  else if (out === undefined) print(formatSweep(rows));
  else print(`${counted(rows.length, "row")} written to ${out}`);
  return Status.done;
}
