import type { ComponentType } from "react";
import { CompareReport } from "../compare/CompareReport";
import { PrecisionReport } from "../precision/PrecisionReport";
import { ExchangeReport } from "../reports/ExchangeReport";
import { LivenessReport } from "../reports/LivenessReport";
import { MemoryReport } from "../reports/MemoryReport";
import { OpsReport } from "../reports/OpsReport";
import { TraceReport } from "../reports/TraceReport";
import { REPORTS, type ReportName, setView, useView } from "../state/view";
import { TensorPane } from "../tensor/TensorPane";
import { TabbedPane } from "../ui/Pane";
import { Boundary } from "./Boundary";

const VIEWS: Record<ReportName, ComponentType> = {
  tensor: TensorPane,
  memory: MemoryReport,
  liveness: LivenessReport,
  trace: TraceReport,
  exchange: ExchangeReport,
  ops: OpsReport,
  precision: PrecisionReport,
  compare: CompareReport,
};

export function Reports() {
  const report = useView((view) => view.report);
  const View = VIEWS[report];
  return (
    <TabbedPane
      title="Reports"
      tabs={REPORTS}
      selected={report}
      onSelect={(chosen) => setView({ report: chosen })}
    >
      <Boundary>
        <View />
      </Boundary>
    </TabbedPane>
  );
}
