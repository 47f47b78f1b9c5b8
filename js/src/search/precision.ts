// Converts a model to float16, and finds few ops to keep in float32 so that its outputs stay right.

import { expected } from "../arguments.js";
import { compareTensors } from "../compare.js";
import { TilescopeError } from "../error.js";
import type { ModelSource } from "../files.js";
import type { Misfit, Precision, SessionOptions } from "../generated/types.js";
import type { HostTensor, HostTensorLike } from "../host.js";
import type { Ir } from "../ir.js";
import { Session } from "../session.js";
import { elementCount } from "../shape.js";
import { toFloat16, toFloat32 } from "../transforms.js";
import { irreducible, smallSubset } from "./subset.js";
import { reloaded, type SearchOptions, Trials, unlessRefused } from "./trials.js";

type Inputs = Record<string, HostTensorLike>;
type Outputs = Record<string, HostTensor>;

export interface PrecisionOptions extends Omit<SearchOptions, "float16"> {
  /** The largest error allowed. Without it there is no search. */
  tolerance?: number;
}

/** An error is the worst output's largest difference from the reference, over its largest magnitude. */
export interface Errors {
  /** Under the `numerics` that judges. */
  error: number;
  accurateError: number;
}

export interface PrecisionResult {
  /** What the errors are measured against: float32, if the float64 run would take too much memory. */
  reference: "float64" | "float32";
  numerics: "accurate" | "popart";
  /** With no op kept but those of the option `keepFloat32`. */
  float16: Errors & { report: Precision; misfits: Misfit[] };
  /** With a tolerance. If it is not `met`, even float32 misses it, and every op is kept. */
  mixed?: Errors & {
    met: boolean;
    /** By name. None of them can be dropped. */
    kept: string[];
    /** For `toFloat16` and `--keep-float32`. */
    keepFloat32: string[];
    /** The converted graph, with its session options in its file. */
    apply(): Ir;
  };
}

const RUN_SLICE_MS = 100;
/** Beyond this there is no room for float64 weights both on and off the tiles. */
const MANY_WEIGHTS = 2 ** 27;
const MOST_SAMPLES = 2 ** 24;
/** A run on one tile is several times quicker to set up, and rounds nearly alike. */
const ONE_TILE: SessionOptions = { tiles: 1, ipus: 1, plans: {} };

function errorOf(outputs: Outputs, references: Outputs): number {
  const errors = Object.entries(references).map(([name, reference]) => {
    const { largestDifference, differing } = compareTensors(outputs[name] as HostTensor, reference);
    if (differing === 0) return 0;
    // Of classes or indices, the share that changed.
    if (!reference.dtype.startsWith("float")) return differing / reference.data.length;
    let largest = 0;
    for (const value of reference.data as Float64Array) {
      if (Number.isFinite(value)) largest = Math.max(largest, Math.abs(value));
    }
    return largestDifference / largest;
  });
  return Math.max(0, ...errors);
}

function float64Values(session: Session, name: string, { shape, data }: HostTensor): HostTensor {
  const values = new Float64Array(data.length);
  const line = { shape: [data.length], rowAxes: [], columnAxes: [0], maxHeight: 1 };
  for (let at = 0; at < data.length; at += MOST_SAMPLES) {
    const columns: [number, number] = [at, at + MOST_SAMPLES];
    const window = { ...line, columns, maxWidth: MOST_SAMPLES };
    values.set(session.inspect({ kind: "values", tensor: name, of: "reference", window }).data, at);
  }
  return { dtype: "float64", shape, data: values };
}

const isWeight = ({ kind }: { kind: string }) => kind === "variable" || kind === "constant";

/** The graph with its ops in float32, whatever it was written in. */
export function widened(ir: Ir, { keepWeights = false } = {}): Ir {
  const halves = ir.tensors.filter((tensor) => tensor.dtype === "float16" && !isWeight(tensor));
  if (halves.length === 0) return ir;
  return toFloat32(ir, { from: halves.map(({ name }) => name), keepWeights });
}

const weightCount = ({ tensors }: Ir) =>
  tensors.filter(isWeight).reduce((sum, { shape }) => sum + elementCount(shape), 0);

/** A model in float32, whatever it was written in, with its inputs. */
class Study {
  readonly source: Ir;
  readonly inputs: Inputs;
  readonly options: SessionOptions;

  constructor(
    readonly trials: Trials,
    given: Inputs,
  ) {
    this.source = widened(trials.graph(), { keepWeights: true });
    const inFloat32 = this.source.inputs.filter(
      ({ name, dtype }) => dtype === "float32" && given?.[name]?.dtype === "float16",
    );
    const retyped = inFloat32.map(({ name, dtype }) => [name, { ...given[name], dtype }]);
    this.inputs = { ...given, ...Object.fromEntries(retyped) };
    this.options = { ...trials.base.session, numerics: trials.base.session?.numerics ?? "popart" };
  }

  selectors(kept: string[]): string[] {
    return [...(this.trials.base.keepFloat32 ?? []), ...kept.map((name) => `op:${name}`)];
  }

  converted(kept: string[]) {
    return toFloat16(this.source, { keepFloat32: this.selectors(kept) });
  }

  async run<T>(
    text: string,
    ir: Ir,
    { precision, ...changes }: SessionOptions & { precision?: boolean },
    read: (outputs: Outputs, session: Session) => T,
  ): Promise<T> {
    await this.trials.announce(text);
    const session = new Session(ir, { ...this.options, ...changes, allowOutOfMemory: true });
    try {
      const run = session.start(this.inputs, { precision });
      while (!run.advance({ ms: RUN_SLICE_MS })) await this.trials.pause();
      return read(run.outputs(), session);
    } finally {
      session.dispose();
    }
  }
}

async function firstLook(study: Study) {
  const inFloat32 = () =>
    study.run("float32", study.source, { numerics: "accurate" }, (all) => all);
  // The largest run goes first, while the engine's memory is in one piece.
  const early = weightCount(study.source) > MANY_WEIGHTS ? await inFloat32() : undefined;
  const ir = study.converted([]);
  const tensors = new Set(ir.tensors.map(({ name }) => name));
  const look = await study.run(
    "float16 beside float64",
    ir,
    { precision: true },
    (all, session) => {
      const report = session.inspect({ kind: "precision" });
      // A stream is no tensor, and has no float64 values to read.
      const isCompared = report.compared && Object.keys(all).every((name) => tensors.has(name));
      const wide = Object.entries(isCompared ? all : {}).map(([name, tensor]) => [
        name,
        tensor.dtype.startsWith("float") ? float64Values(session, name, tensor) : undefined,
      ]);
      const isWhole = isCompared && wide.every(([, tensor]) => tensor !== undefined);
      return {
        outputs: all,
        report,
        wide: isWhole ? (Object.fromEntries(wide) as Outputs) : undefined,
      };
    },
  );
  const references = look.wide ?? early ?? (await inFloat32());
  return { ...look, references, misfits: ir.misfits };
}

export async function studyPrecision(trials: Trials, inputs: Inputs, tolerance?: number) {
  if (tolerance !== undefined && !(typeof tolerance === "number" && tolerance >= 0)) {
    throw expected("invalid_option", "the tolerance", "a number of at least 0", tolerance);
  }
  if (trials.base.float16 !== undefined) {
    throw new TilescopeError(
      "invalid_option",
      "this search converts the model itself: omit float16",
    );
  }
  const study = new Study(trials, inputs);
  const { outputs, report, wide, references, misfits } = await firstLook(study);
  const known = new Map([[JSON.stringify([[], {}]), errorOf(outputs, references)]]);
  const errorWith = async (kept: string[], changes: SessionOptions = {}) => {
    const key = JSON.stringify([kept.toSorted(), changes]);
    const text = `${kept.length} op${kept.length === 1 ? "" : "s"} in float32`;
    const measure = (all: Outputs) => errorOf(all, references);
    const error =
      known.get(key) ?? (await study.run(text, study.converted(kept), changes, measure));
    known.set(key, error);
    return error;
  };
  const errorsWith = async (kept: string[]): Promise<Errors> => ({
    error: await errorWith(kept),
    accurateError: await errorWith(
      kept,
      study.options.numerics === "accurate" ? {} : { numerics: "accurate" },
    ),
  });
  const result: PrecisionResult = {
    reference: wide ? "float64" : "float32",
    numerics: study.options.numerics ?? "popart",
    float16: { ...(await errorsWith([])), report, misfits },
  };
  const float32Error = () =>
    study.run("float32", study.source, {}, (all) => errorOf(all, references));
  if (tolerance === undefined) return { result, float32Error };

  const meets = (changes?: SessionOptions) => async (kept: string[]) =>
    (await errorWith(kept, changes)) <= tolerance;
  const all = [...new Set(study.source.tensors.flatMap(({ producer }) => producer ?? []))];
  const suspects = [
    ...new Set(misfits.flatMap((each) => (each.problem === "overflow" ? each.ops : []))),
  ];
  const search = async (isEnough: (kept: string[]) => Promise<boolean>) => {
    if (await isEnough([])) return [];
    for (const ops of [suspects, all].filter(({ length }) => length > 0)) {
      if (await isEnough(ops)) return smallSubset(ops, isEnough);
    }
    return undefined;
  };
  const guess = (await meets()([])) ? [] : await unlessRefused(search(meets(ONE_TILE)));
  const enough = guess && (await meets()(guess)) ? guess : await search(meets());
  const kept = enough ? await irreducible(enough, meets()) : all;
  const apply = () => reloaded(study.converted(kept), { session: study.options });
  const mixed = { met: enough !== undefined, kept, keepFloat32: study.selectors(kept), apply };
  result.mixed = { ...(await errorsWith(kept)), ...mixed };
  return { result, float32Error };
}

/**
 * Runs a model in float16 on the given inputs, and with a `tolerance` searches for ops to keep in
 * float32. It judges under `popart` numerics, unless the session options say otherwise.
 */
export async function precision(
  model: Ir | ModelSource,
  inputs: Inputs,
  options: PrecisionOptions = {},
): Promise<PrecisionResult> {
  const trials = new Trials("precision", model, options, ["tolerance"]);
  return (await studyPrecision(trials, inputs, options.tolerance)).result;
}
