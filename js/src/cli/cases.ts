// Reads folders in ONNX's test layout: model.onnx, test_data_set_K/{input,output}_N.pb.

import { existsSync, statSync } from "node:fs";
import path from "node:path";
import { isRecord } from "../arguments.js";
import type { HostTensor } from "../index.js";
import type { Tolerance } from "./compare.js";
import { CliError } from "./failure.js";
import { readTensorFile } from "./inputs.js";
import { listFolder, readJsonObject } from "./reading.js";

const DEFAULT_TOLERANCE: Tolerance = { rtol: 1e-3, atol: 1e-7 };

export const modelFile = (folder: string) => path.join(folder, "model.onnx");

const matching = (folder: string, pattern: RegExp) =>
  listFolder(folder).filter((name) => pattern.test(name));

/** A case that has lost its model is still a case, and is reported rather than passed over. */
function isCase(folder: string): boolean {
  return existsSync(modelFile(folder)) || existsSync(path.join(folder, "test_data_set_0"));
}

/** The folder itself, or the cases directly inside it. */
function casesIn(folder: string): string[] {
  if (isCase(folder)) return [folder];
  const cases = listFolder(folder)
    .map((name) => path.join(folder, name))
    .filter(isCase);
  if (cases.length > 0) return cases;
  throw new CliError("invalid_file", `no model.onnx in ${folder}, nor in a folder directly in it`);
}

/** Among folders, plain files are passed over: a shell's `cases/*` brings index.json along. */
export function findCases(paths: string[]): string[] {
  const folders = paths.filter((each) => !(existsSync(each) && statSync(each).isFile()));
  if (folders.length > 0) return folders.flatMap(casesIn);
  throw new CliError("invalid_option", `check takes folders, but ${paths[0]} is a file`);
}

export function findDataSets(folder: string): string[] {
  const names = matching(folder, /^test_data_set_\d+$/);
  if (names.length === 0) {
    throw new CliError("missing_data", `${folder} has no test_data_set_0 to check against`);
  }
  return names.map((name) => path.join(folder, name));
}

/** The tensors input_0.pb, input_1.pb, … or the outputs likewise; a gap is an error. */
export function readNumbered(dataSet: string, role: "input" | "output"): HostTensor[] {
  return matching(dataSet, new RegExp(`^${role}_\\d+\\.pb$`)).map((_, number) =>
    readTensorFile(path.join(dataSet, `${role}_${number}.pb`)),
  );
}

/** From the index.json beside a case: the case's entry (also under `cases`), then the top level. */
export function findTolerance(folder: string, overrides: Partial<Tolerance>): Tolerance {
  const { dir, base: name } = path.parse(path.resolve(folder));
  const file = path.join(dir, "index.json");
  const look = (key: keyof Tolerance): number => {
    const index = existsSync(file) ? readJsonObject(file) : {};
    const listed = isRecord(index.cases) ? index.cases[name] : undefined;
    const entry = [listed, index[name], index].filter(isRecord).find((entry) => key in entry);
    const value = entry ? entry[key] : DEFAULT_TOLERANCE[key];
    if (typeof value === "number" && Number.isFinite(value) && value >= 0) return value;
    throw new CliError(
      "invalid_file",
      `${file}: ${key} for ${name} must be a number, 0 or more, but is ${JSON.stringify(value)}`,
    );
  };
  return { rtol: overrides.rtol ?? look("rtol"), atol: overrides.atol ?? look("atol") };
}
