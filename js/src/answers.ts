// What `session.inspect` gives for each kind of query.

import type {
  Activity,
  ElementReport,
  ExchangeMatrix,
  Flow,
  Footprint,
  LivenessReport,
  MemoryReport,
  Moves,
  OpReport,
  OverflowReport,
  PlacedVariable,
  PlanReport,
  Precision,
  Query,
  Share,
  Statistics,
  StepReport,
  TensorReport,
  TileReport,
  Timeline,
  Transfers,
} from "./generated/types.js";
import type { Tensor } from "./tensor.js";

/** The lists of figures in each answer, which callers get as Float64Arrays. */
const FIGURES = {
  activity: ["cycles", "sentBytes", "receivedBytes"],
  memory: ["bytes", "peakSteps", "byCategory"],
  liveness: ["bytes"],
  timeline: ["busy", "slowest"],
  exchange: ["data", "sentBytes", "receivedBytes"],
  overflowsByTile: ["counts"],
  transfers: ["from", "to", "bytes"],
  tensor: ["elements"],
  statistics: ["histogram", "byExponent"],
} as const;

type Typed<Report, Kind extends keyof typeof FIGURES> = {
  [Key in keyof Report]: Key extends (typeof FIGURES)[Kind][number]
    ? Figures<Report[Key]>
    : Report[Key];
};

type Figures<Lists> = Lists extends number[] ? Float64Array : Record<keyof Lists, Float64Array>;

/** Sample (i, j) is the element `i * rowStep` rows and `j * columnStep` columns into the window. */
interface Samples<Data> {
  width: number;
  height: number;
  rowStep: number;
  columnStep: number;
  data: Data;
}

interface Answers {
  steps: StepReport[];
  activity: Typed<Activity, "activity">;
  ops: OpReport[];
  timeline: Typed<Timeline, "timeline">;
  memory: Typed<MemoryReport, "memory">;
  liveness: Omit<Typed<LivenessReport, "liveness">, "variables"> & {
    variables: (PlacedVariable & { address: number })[];
  };
  exchange: Typed<ExchangeMatrix, "exchange">;
  flows: Flow[];
  moves: Moves;
  footprint: Footprint;
  plans: PlanReport;
  precision: Precision;
  overflowsByTile: { counts: Float64Array };
  tile: TileReport;
  transfers: Typed<Transfers, "transfers">;
  tensor: Typed<TensorReport, "tensor">;
  share: Share;
  overflows: OverflowReport[];
  statistics: Typed<Statistics, "statistics">;
  element: ElementReport;
  owners: Samples<Int32Array>;
  values: Samples<Float64Array>;
  matches: Samples<Float64Array>;
  picture: ImageData;
}

/** A query in which a Tensor may stand for its name. */
export type TensorQuery<Q = Query> = Q extends { tensor: string }
  ? Omit<Q, "tensor"> & { tensor: Tensor | string }
  : Q;

export type Answer<Q extends TensorQuery = Query> = Answers[Q["kind"]];

function toFigures(lists: object): object {
  if (lists instanceof Float64Array) return lists;
  if (Array.isArray(lists)) return new Float64Array(lists);
  return Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, toFigures(list)]));
}

/** @internal */
export function toAnswer<Q extends TensorQuery>(
  { kind }: Q,
  report: Record<string, unknown>,
): Answer<Q> {
  for (const key of FIGURES[kind as keyof typeof FIGURES] ?? []) {
    report[key] = toFigures(report[key] as object);
  }
  return report as unknown as Answer<Q>;
}
