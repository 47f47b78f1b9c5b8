// Compiles one model under every combination of some settings.

import { checkOptions, entriesOf, expected } from "./arguments.js";
import { TilescopeError } from "./error.js";
import { describeModel, load, type ModelSource, save } from "./files.js";
import type { Cycles, Problem, SessionOptions, Verdict } from "./generated/types.js";
import { Ir } from "./ir.js";
import { Session } from "./session.js";
import { type Axis, countOf, readAxes } from "./sweep/axes.js";
import type { SweepValue } from "./sweep/values.js";
import { toFloat16 } from "./transforms.js";

export type { SweepValue };

type Dims = Record<string, number>;

export interface SweepOptions {
  /** The options that every combination starts from. They override the file's. */
  session?: SessionOptions;
  /** Converts the model, where `float16` is not varied. */
  float16?: boolean;
  /** As `toFloat16` takes it. */
  keepFloat32?: readonly string[];
  /** Makes the graph for the varied dimensions, in place of `load(model, { dims })`. */
  build?: (dims: Dims) => Ir;
}

interface Figures {
  fits: boolean;
  verdict: Verdict;
  /** The model has unsupported ops, which cost nothing here. */
  lowerBound: boolean;
  maxTileBytes: number;
  /** What is left on the fullest tile; negative when it is over. */
  marginBytes: number;
  totalBytes: number;
  cycles: Cycles;
  /** The estimated cycles at the target's clock. */
  seconds: number;
  exchangeBytes: number;
  linkBytes: number;
}

/** One combination, with its figures or the reason why it has none. */
export type SweepRow = {
  /** By the names that were given. */
  values: Record<string, SweepValue>;
  /** The session options that those values set. */
  options: SessionOptions;
} & ((Figures & { error?: undefined }) | ({ error: Problem } & { [Key in keyof Figures]?: never }));

/** Each row is compiled when it is asked for, so leaving a loop over them cancels the rest. */
export interface SweepResult extends Iterable<SweepRow> {
  /** The values of each name, with ranges written out. */
  readonly vary: Record<string, SweepValue[]>;
  /** The number of rows. */
  readonly length: number;
}

type Choice = [Axis, SweepValue];

function* combinations([axis, ...rest]: Axis[]): Generator<Choice[]> {
  if (!axis) return yield [];
  for (const value of axis.values) {
    for (const others of combinations(rest)) yield [[axis, value], ...others];
  }
}

const chosenOf = (choices: Choice[], part: Axis["of"]) =>
  Object.fromEntries(
    choices.flatMap(([{ of, key }, value]) => (of === part ? [[key, value]] : [])),
  );

/** Remembers the last result, or the last refusal, since neighbouring rows often share a graph. */
function keepingLast<Key, T>(make: (key: Key) => T): (key: Key) => T {
  let last: { text: string; recall: () => T } | undefined;
  return (key) => {
    const text = JSON.stringify(key);
    if (last?.text === text) return last.recall();
    try {
      const made = make(key);
      last = { text, recall: () => made };
    } catch (error) {
      const recall = () => {
        throw error;
      };
      last = { text, recall };
    }
    return last.recall();
  };
}

function figuresOf(ir: Ir, options: SessionOptions): Figures {
  const session = new Session(ir, options);
  try {
    const { fits, lowerBound, memory, cycles, target, exchangeBytes, linkBytes } =
      session.profile();
    const { verdict, maxTileBytes, marginBytes, totalBytes } = memory;
    const seconds = cycles.total / target.clockHz;
    const bytes = { maxTileBytes, marginBytes, totalBytes };
    return { fits, verdict, lowerBound, ...bytes, cycles, seconds, exchangeBytes, linkBytes };
  } finally {
    session.dispose();
  }
}

function* rowsOf(axes: Axis[], build: (dims: Dims) => Ir, base: SweepOptions): Generator<SweepRow> {
  const loaded = keepingLast(build);
  const halved = keepingLast((dims: Dims) =>
    toFloat16(loaded(dims), { keepFloat32: base.keepFloat32 }),
  );
  let usualTarget = base.session?.target;
  for (const choices of combinations(axes)) {
    const values = Object.fromEntries(choices.map(([{ name }, value]) => [name, value]));
    const options: SessionOptions = chosenOf(choices, "session");
    const dims = chosenOf(choices, "dims") as Dims;
    const { float16 = base.float16 } = chosenOf(choices, "graph");
    let row: SweepRow;
    try {
      const fields = chosenOf(choices, "target");
      if (Object.keys(fields).length > 0) {
        // A target replaces the file's whole, so the fields must be laid over that one here.
        usualTarget ??= save(loaded(dims), { maxInlineElements: 0 }).graph.session?.target ?? "mk2";
        const target = options.target ?? usualTarget;
        options.target = { ...(typeof target === "string" ? { name: target } : target), ...fields };
      }
      const ir = float16 ? halved(dims) : loaded(dims);
      row = { values, options, ...figuresOf(ir, { ...base.session, ...options }) };
    } catch (error) {
      if (!(error instanceof TilescopeError)) throw error;
      const { code, message, place } = error;
      row = { values, options, error: { code, message, place } };
    }
    yield row;
  }
}

function symbolsOf(model: ModelSource): string[] {
  const sizes = describeModel(model).inputs.flatMap(({ shape }) => shape);
  return [...new Set(sizes)].filter((size) => typeof size === "string" && size !== "?").map(String);
}

/**
 * Profiles a model for each combination of the values in `vary`, the last name changing fastest.
 * It needs no weights. A bad name or value is refused at once; a bad combination gets a row.
 */
export function sweep(
  model: Ir | ModelSource,
  vary: Record<string, readonly SweepValue[] | string>,
  options: SweepOptions = {},
): SweepResult {
  checkOptions(options, "sweep", ["session", "float16", "keepFloat32", "build"]);
  const usual = (dims: Dims) => (model instanceof Ir ? model : load(model, { dims }));
  const { build = usual, session = {}, float16 = false } = options;
  entriesOf(session, "invalid_option", "sweep: session");
  if (typeof build !== "function") {
    throw expected("invalid_option", "sweep: build", "a function", build);
  }
  if (typeof float16 !== "boolean") {
    throw expected("invalid_option", "sweep: float16", "true or false", float16);
  }
  const axes = readAxes(vary, model instanceof Ir ? [] : symbolsOf(model));
  return {
    vary: Object.fromEntries(axes.map(({ name, values }) => [name, [...values]])),
    length: countOf(axes),
    [Symbol.iterator]: () => rowsOf(axes, build, options),
  };
}
