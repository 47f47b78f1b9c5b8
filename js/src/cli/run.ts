// tilescope run: one run on given or seeded inputs.

import path from "node:path";
import { type Answer, type HostTensor, writeNpy } from "../index.js";
import { elementCount } from "../shape.js";
import { Status } from "./failure.js";
import type { ModelFlags } from "./flags.js";
import { completeInputs, readInputs } from "./inputs.js";
import { sessionOptions } from "./machine.js";
import { loadModel, readModel } from "./model.js";
import {
  counted,
  formatTable,
  formatType,
  formatValue,
  oneLine,
  print,
  printJson,
  remark,
  remarkNotices,
} from "./print.js";
import { formatProfile } from "./profile.js";
import { execute, reportFiles, withSession } from "./session.js";
import { fileStems, type OutputFile, writeFiles } from "./writing.js";

const VALUES_SHOWN = 6;
/** One fault often repeats in every layer. */
const FAULTS_SHOWN = 5;

function summarise(name: string, { dtype, shape, data }: HostTensor, file: string | undefined) {
  let min: number | bigint | undefined;
  let max: number | bigint | undefined;
  let nans = 0;
  for (const value of data) {
    if (Number.isNaN(value)) nans++;
    else {
      if (min === undefined || value < min) min = value;
      if (max === undefined || value > max) max = value;
    }
  }
  const first = [...data.slice(0, VALUES_SHOWN)];
  return { name, dtype, shape, min, max, nans, first, file };
}

function formatOutput(output: ReturnType<typeof summarise>): string[] {
  const { name, shape, min, max, nans, first, file } = output;
  const values = first.map((value) => formatValue(value, 4));
  if (elementCount(shape) > first.length) values.push("…");
  const facts = [];
  if (min !== undefined && max !== undefined) {
    facts.push(`${formatValue(min, 4)} to ${formatValue(max, 4)}`);
  }
  if (nans > 0) facts.push(counted(nans, "NaN"));
  return [name, formatType(output), facts.join(", "), file ?? `[${values.join(", ")}]`];
}

function firstFew(lines: string[], noun: string): string[] {
  const rest = lines.length - FAULTS_SHOWN;
  return rest > 1 ? [...lines.slice(0, FAULTS_SHOWN), `and ${counted(rest, noun)}`] : lines;
}

/** The summary tells of the first origin. */
export function formatPrecision({
  summary,
  notice,
  origins,
}: Answer<{ kind: "precision" }>): string {
  const others = firstFew(
    origins.slice(1).map((origin) => origin.summary),
    "more origin",
  );
  return [summary, ...others, notice ?? ""].filter(Boolean).map(oneLine).join("\n");
}

export function run(
  file: string,
  flags: ModelFlags & { out?: string; precision?: boolean },
): Status {
  const options = sessionOptions(flags);
  const model = readModel(file);
  const given = readInputs(model, flags);
  const ir = loadModel(model, flags, given);
  return withSession(model, ir, options, (session) => {
    const profile = session.profile();
    const files: OutputFile[] = reportFiles(session, flags);
    remarkNotices(ir.notices, profile.notices);

    // This and the host's limits are decided before inputs are drawn, which for such a graph may be enormous.
    if (!session.mayRun) {
      writeFiles(files);
      remark("error", profile.summary);
      remark("note", "--allow-out-of-memory runs it all the same");
      const error = { code: "out_of_memory", message: profile.summary };
      if (flags.json) printJson({ error, profile });
      return Status.doesNotFit;
    }

    session.checkRunnable();
    const { inputs, madeUp } = completeInputs(ir, given);
    const results = execute(session, ir, inputs, flags.precision);

    const names = [...new Set(ir.outputs.map(({ name }) => name))];
    const stems = fileStems(names);
    const outputs = names.map((name) => {
      const tensor = results[name] as HostTensor;
      if (flags.out === undefined) return summarise(name, tensor, undefined);
      const npy = path.join(flags.out, `${stems.get(name)}.npy`);
      files.push({ file: npy, content: writeNpy(tensor) });
      return summarise(name, tensor, npy);
    });
    writeFiles(files);

    const overflows = session.inspect({ kind: "overflows" });
    const warnings = overflows.map(
      ({ op, count, tile }) =>
        `${op}: ${counted(count, "float16 overflow")}, the first on tile ${tile}`,
    );
    for (const warning of firstFew(warnings, "more overflowing op")) remark("warning", warning);
    const precision = flags.precision ? session.inspect({ kind: "precision" }) : undefined;
    if (!precision && flags.float16 && outputs.some(({ nans }) => nans > 0)) {
      remark("note", "--precision finds where the NaNs begin");
    }
    if (flags.json) {
      printJson({
        outputs,
        madeUpInputs: madeUp,
        overflows,
        precision,
        profile,
      });
    } else {
      print(`${formatProfile(profile)}\n\n${formatTable(outputs.map(formatOutput))}`);
      if (precision) print(`\n${formatPrecision(precision)}`);
    }
    return Status.done;
  });
}
