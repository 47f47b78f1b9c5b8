// The reports that a first visit does not show. They are one chunk, fetched when they are near.

import { CompareReport } from "../compare/CompareReport";
import { FixReport } from "../fix/FixReport";
import { PrecisionReport } from "../precision/PrecisionReport";
import { ExchangeReport } from "../reports/ExchangeReport";
import { LivenessReport } from "../reports/LivenessReport";
import { MemoryReport } from "../reports/MemoryReport";
import { OpsReport } from "../reports/OpsReport";
import { StreamsReport } from "../reports/StreamsReport";
import { TraceReport } from "../reports/TraceReport";
import { SweepReport } from "../sweep/SweepReport";

export const OTHER_REPORTS = {
  memory: MemoryReport,
  liveness: LivenessReport,
  trace: TraceReport,
  exchange: ExchangeReport,
  ops: OpsReport,
  precision: PrecisionReport,
  fix: FixReport,
  streams: StreamsReport,
  compare: CompareReport,
  sweep: SweepReport,
};
