// What `session.inspect` gives for each kind of query.

import type {
  Activity,
  OverflowReport,
  Query,
  Statistics,
  StepReport,
  TensorReport,
  TileReport,
  Transfers,
} from "./generated/types.js";
import type { Tensor } from "./tensor.js";

/** The lists of figures in each answer, which callers get as Float64Arrays. */
const FIGURES = {
  activity: ["cycles", "sentBytes", "receivedBytes"],
  memory: ["bytes"],
  transfers: ["from", "to", "bytes"],
  tensor: ["elements"],
  statistics: ["histogram"],
} as const;

type Typed<Report, Kind extends keyof typeof FIGURES> = {
  [Key in keyof Report]: Key extends (typeof FIGURES)[Kind][number] ? Float64Array : Report[Key];
};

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
  memory: { bytes: Float64Array };
  tile: TileReport;
  transfers: Typed<Transfers, "transfers">;
  tensor: Typed<TensorReport, "tensor">;
  share: { intervals: [begin: number, end: number][] };
  overflows: OverflowReport[];
  statistics: Typed<Statistics, "statistics">;
  element: { tile: number; flatIndex: number; value?: number };
  owners: Samples<Int32Array>;
  values: Samples<Float64Array>;
  picture: ImageData;
}

/** A query in which a Tensor may stand for its name. */
export type TensorQuery<Q = Query> = Q extends { tensor: string }
  ? Omit<Q, "tensor"> & { tensor: Tensor | string }
  : Q;

export type Answer<Q extends TensorQuery = Query> = Answers[Q["kind"]];

/** @internal */
export function toAnswer<Q extends TensorQuery>(
  { kind }: Q,
  report: Record<string, unknown>,
): Answer<Q> {
  for (const key of FIGURES[kind as keyof typeof FIGURES] ?? []) {
    report[key] = new Float64Array(report[key] as number[]);
  }
  return report as unknown as Answer<Q>;
}
