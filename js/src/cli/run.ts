// tilescope run: one run on given or seeded inputs.

import path from "node:path";
import { generateTensor, type HostTensor, type Ir, writeNpy } from "../index.js";
import { Status } from "./failure.js";
import { fileStems, type OutputFile, writeFiles } from "./files.js";
import type { ModelFlags } from "./flags.js";
import { sessionOptions } from "./machine.js";
import { isFloat, loadModel, readInputFiles, readModel, type Tensors } from "./model.js";
import {
  counted,
  formatProfile,
  formatTable,
  formatType,
  formatValue,
  print,
  printJson,
  remark,
  remarkNotices,
} from "./print.js";
import { allowsOutOfMemory, execute, reportFiles, withSession } from "./session.js";

const VALUES_SHOWN = 6;

/** An input's seed is its position, so giving one input leaves the others as they were. */
function randomInputs(ir: Ir, given: Tensors): Tensors {
  const tensors: Tensors = new Map();
  for (const [seed, { name, dtype, shape }] of ir.inputs.entries()) {
    if (given.has(name)) continue;
    // Small positive integers suit every integer type, and are safe divisors.
    const [low, high] = dtype === "bool" ? [0, 1] : [1, 9];
    const recipe = isFloat({ dtype })
      ? ({ kind: "normal", seed } as const)
      : ({ kind: "uniform", low, high, seed } as const);
    tensors.set(name, generateTensor({ dtype, shape }, recipe));
  }
  return tensors;
}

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
  if (shape.reduce((count, size) => count * size, 1) > first.length) values.push("…");
  const facts = [];
  if (min !== undefined && max !== undefined) {
    facts.push(`${formatValue(min, 4)} to ${formatValue(max, 4)}`);
  }
  if (nans > 0) facts.push(counted(nans, "NaN"));
  return [name, formatType(output), facts.join(", "), file ?? `[${values.join(", ")}]`];
}

export function run(file: string, flags: ModelFlags & { out?: string }): Status {
  const options = sessionOptions(flags);
  const model = readModel(file);
  const given = readInputFiles(flags.input);
  const ir = loadModel(model, flags, given);
  return withSession(model, ir, options, (session) => {
    const profile = session.profile();
    const files: OutputFile[] = reportFiles(session, flags);
    remarkNotices(ir.notices, profile.notices);

    // Decided before inputs are drawn, which for such a graph may be enormous.
    if (!profile.fits && !allowsOutOfMemory(model, ir, options)) {
      writeFiles(files);
      remark("error", profile.summary);
      remark("note", "--allow-out-of-memory runs it all the same");
      const error = { code: "out_of_memory", message: profile.summary };
      if (flags.json) printJson({ error, profile });
      return Status.doesNotFit;
    }

    const random = randomInputs(ir, given);
    const randomNames = [...random.keys()];
    if (random.size > 0) remark("note", `seeded random values for ${randomNames.join(", ")}`);
    const results = execute(session, ir, new Map([...given, ...random]));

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
    for (const { op, count, tile } of overflows) {
      remark("warning", `${op}: ${counted(count, "float16 overflow")}, the first on tile ${tile}`);
    }
    if (flags.json) printJson({ outputs, randomInputs: randomNames, overflows, profile });
    else print(`${formatProfile(profile)}\n\n${formatTable(outputs.map(formatOutput))}`);
    return Status.done;
  });
}
