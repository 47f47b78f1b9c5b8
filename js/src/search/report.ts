// The whole question in one table: does it fit, on how many IPUs, how fast, and how wrong, in each precision.

import { TilescopeError } from "../error.js";
import type { ModelSource } from "../files.js";
import type { Profile, Verdict } from "../generated/types.js";
import type { HostTensorLike } from "../host.js";
import type { Ir } from "../ir.js";
import { reportPage } from "./page.js";
import {
  type PrecisionOptions,
  type PrecisionResult,
  studyPrecision,
  widened,
} from "./precision.js";
import { fewestIpus } from "./remedies.js";
import { boundary, type SearchSettings, Trials, unlessRefused } from "./trials.js";

export interface ReportOptions extends PrecisionOptions {
  /** The symbolic size among `dims` that is the batch. By default it is the first with "batch" in its name. */
  batch?: string;
}

export interface ReportRow {
  precision: "float32" | "float16" | "mixed";
  /** The ops in float32, of a mixed model. */
  kept: string[];
  /** These are on the machine and at the sizes that were given. */
  verdict: Verdict;
  marginBytes: number;
  seconds: number;
  /** Each tile's peak. */
  bytesByTile: number[];
  /** The fewest that it fits; null if not even 16 do. */
  ipusNeeded: number | null;
  /** It fits, and the next does not; 0 if none does. Null if the model has no batch, or none is too large. */
  largestBatch: number | null;
  error: number;
}

export interface ReportResult {
  target: Profile["target"];
  batch?: string;
  tolerance: number;
  reference: PrecisionResult["reference"];
  numerics: PrecisionResult["numerics"];
  /** There is a mixed row only if float16 misses the tolerance, and float32 meets it. */
  rows: ReportRow[];
  /** The Precision report's finding on float16. */
  finding: string;
  /** One page that needs no other file. */
  toHtml(title?: string): string;
}

const USUAL_TOLERANCE = 0.01;
const MOST_BATCH = 2 ** 24;
/** The batch grows by this factor until it no longer fits. */
const BATCH_GROWTH = 4;

function batchOf({ dims = {} }: SearchSettings, given: string | undefined): string | undefined {
  if (given === undefined) return Object.keys(dims).find((name) => /batch/i.test(name));
  if (Object.hasOwn(dims, given)) return given;
  throw new TilescopeError("invalid_option", `report: the batch "${given}" has no size in dims`);
}

async function largestBatch(trials: Trials, changes: SearchSettings, batch: string) {
  const fits = async (size: number) => {
    const trial = trials.profile(`${batch} ${size}`, { ...changes, dims: { [batch]: size } });
    return (await unlessRefused(trial))?.fits === true;
  };
  let [good, bad] = [0, Math.max(trials.base.dims?.[batch] ?? 1, 1)];
  while (await fits(bad)) {
    if (bad >= MOST_BATCH) return null;
    [good, bad] = [bad, bad * BATCH_GROWTH];
  }
  return boundary({ good, bad }, fits);
}

/** Compiles and runs a model in float32, in float16, and mixed so as to meet the tolerance (1%). */
export async function report(
  model: Ir | ModelSource,
  inputs: Record<string, HostTensorLike>,
  options: ReportOptions = {},
): Promise<ReportResult> {
  const trials = new Trials("report", model, options, ["tolerance", "batch"]);
  const { tolerance = USUAL_TOLERANCE } = options;
  const batch = batchOf(trials.base, options.batch);
  const { result, float32Error } = await studyPrecision(trials, inputs, tolerance);
  const { reference, numerics, float16, mixed } = result;
  // The machine is judged with the arithmetic that the errors are.
  const session = { numerics };
  const variants: [ReportRow["precision"], SearchSettings, number][] = [
    ["float32", { session }, await float32Error()],
    ["float16", { session, float16: true }, float16.error],
  ];
  if (mixed?.met && mixed.kept.length > 0) {
    variants.push([
      "mixed",
      { session, float16: true, keepFloat32: mixed.keepFloat32 },
      mixed.error,
    ]);
  }
  const sizing = trials.after(widened);
  const rows: ReportRow[] = [];
  for (const [precision, changes, error] of variants) {
    const { memory, cycles, target } = await sizing.profile(precision, changes);
    rows.push({
      precision,
      kept: precision === "mixed" ? (mixed?.kept ?? []) : [],
      verdict: memory.verdict,
      marginBytes: memory.marginBytes,
      seconds: cycles.total / target.clockHz,
      bytesByTile: memory.bytesByTile,
      ipusNeeded: (await fewestIpus(sizing, changes)) ?? null,
      largestBatch: batch === undefined ? null : await largestBatch(sizing, changes, batch),
      error,
    });
  }
  const { target } = await sizing.profile("float32", { session });
  const found = {
    target,
    batch,
    tolerance,
    reference,
    numerics,
    rows,
    finding: float16.report.summary,
  };
  return { ...found, toHtml: (title = "Tilescope report") => reportPage(found, title) };
}
