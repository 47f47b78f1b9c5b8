// tilescope check: runs ONNX test cases against their expected outputs, going on past a bad one.

import path from "node:path";
import type { HostTensor, SessionOptions } from "../index.js";
import { findCases, findDataSets, findTolerance, modelFile, readNumbered } from "./cases.js";
import { findMismatch, type Tolerance } from "./compare.js";
import { CliError, type Failure, Status, statusOf, toFailure } from "./failure.js";
import type { ModelFlags } from "./flags.js";
import { sessionOptions } from "./machine.js";
import { inputNames, loadModel, type Model, readModel, type Tensors } from "./model.js";
import { counted, oneLine, print, printJson } from "./print.js";
import { setProgressContext } from "./progress.js";
import { execute, reportFiles, withSession } from "./session.js";
import { writeFiles } from "./writing.js";

type CheckFlags = ModelFlags & Partial<Tolerance>;

interface Mismatch {
  dataSet: string;
  output: string;
  message: string;
}

type CaseResult = { folder: string } & (
  | ({ result: "pass" | "fail"; mismatches: Mismatch[] } & Tolerance)
  | { result: "error"; error: Failure }
);

/** Pairs as many names with tensors as there are of both. */
function pair(names: string[], tensors: HostTensor[]): Tensors {
  return new Map(names.slice(0, tensors.length).map((name, i) => [name, tensors[i] as HostTensor]));
}

function requireOneFileEach(dataSet: string, role: string, names: string[], files: number): void {
  if (names.length === files) return;
  throw new CliError(
    "invalid_file",
    `${dataSet} has ${counted(files, `${role} file`)}, but the model has ` +
      `${counted(names.length, role)}${names.length > 0 ? `: ${names.join(", ")}` : ""}`,
  );
}

function runDataSet(model: Model, dataSet: string, flags: CheckFlags, options: SessionOptions) {
  const inputs = readNumbered(dataSet, "input");
  const expected = readNumbered(dataSet, "output");
  // Loaded for each data set, since its inputs may decide shapes.
  const declared = model.inputs.map(({ name }) => name);
  const ir = loadModel(model, flags, pair(declared, inputs));
  const names = inputNames(model, ir);
  const added = ir.outputs.map(({ name }) => name).filter((name) => !model.outputs.includes(name));
  const outputNames = [...model.outputs, ...added];
  requireOneFileEach(dataSet, "input", names, inputs.length);
  requireOneFileEach(dataSet, "output", outputNames, expected.length);
  if (expected.length === 0) {
    throw new CliError("missing_data", `${model.file} has no output to check`);
  }
  const results = withSession(model, ir, options, (session) => {
    writeFiles(reportFiles(session, flags));
    return execute(session, ir, pair(names, inputs));
  });
  return outputNames.map((output, i) => {
    const [got, wanted] = [results[output], expected[i]] as [HostTensor, HostTensor];
    // A converted model's outputs are held to the original's values.
    const isConverted = flags.float16 && got.dtype === "float16" && wanted.dtype === "float32";
    return { output, got: isConverted ? { ...got, dtype: wanted.dtype } : got, expected: wanted };
  });
}

function checkCase(folder: string, flags: CheckFlags, options: SessionOptions): CaseResult {
  try {
    const tolerance = findTolerance(folder, flags);
    const model = readModel(modelFile(folder));
    const mismatches = findDataSets(folder).flatMap((dataSet) =>
      runDataSet(model, dataSet, flags, options).flatMap(({ output, got, expected }) => {
        const message = findMismatch(got, expected, tolerance);
        return message ? [{ dataSet: path.basename(dataSet), output, message }] : [];
      }),
    );
    return { folder, result: mismatches.length > 0 ? "fail" : "pass", ...tolerance, mismatches };
  } catch (error) {
    return { folder, result: "error", error: toFailure(error) };
  }
}

function linesOf(checked: CaseResult): string[] {
  if (checked.result === "error") return [`ERROR  ${checked.folder}`, checked.error.message];
  if (checked.result === "pass") return [`pass   ${checked.folder}`];
  return [
    `FAIL   ${checked.folder} (rtol ${checked.rtol}, atol ${checked.atol})`,
    ...checked.mismatches.map(
      ({ dataSet, output, message }) => `${dataSet}, ${output}: ${message}`,
    ),
  ];
}

function overallStatus(cases: CaseResult[]): Status {
  const statuses = cases.map((checked) => {
    if (checked.result === "error") return statusOf(checked.error);
    return checked.result === "fail" ? Status.checkFailed : Status.done;
  });
  const gravestFirst = [Status.checkFailed, Status.badInput, Status.doesNotFit];
  return gravestFirst.find((status) => statuses.includes(status)) ?? Status.done;
}

export function check(given: string[], flags: CheckFlags): Status {
  const options = sessionOptions(flags);
  const folders = findCases(given);
  if (folders.length > 1 && (flags.profile ?? flags.trace) !== undefined) {
    const message = `--profile and --trace describe one case, but there are ${folders.length}`;
    throw new CliError("invalid_option", message);
  }
  const cases = folders.map((folder, index) => {
    setProgressContext(`case ${index + 1} of ${folders.length}`);
    const checked = checkCase(folder, flags, options);
    if (!flags.json) print(linesOf(checked).map(oneLine).join("\n       "));
    return checked;
  });
  const count = (result: string) => cases.filter((checked) => checked.result === result).length;
  const [passed, failed, errors] = [count("pass"), count("fail"), count("error")];
  if (flags.json) printJson({ passed, failed, errors, cases });
  else print(`\n${passed} passed, ${failed} failed${errors ? `, ${errors} could not run` : ""}`);
  return overallStatus(cases);
}
