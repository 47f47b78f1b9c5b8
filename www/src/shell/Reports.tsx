import { ExchangeReport } from "../reports/ExchangeReport";
import { LivenessReport } from "../reports/LivenessReport";
import { MemoryReport } from "../reports/MemoryReport";
import { OpsReport } from "../reports/OpsReport";
import { TraceReport } from "../reports/TraceReport";
import { REPORTS, setView, useView } from "../state/view";
import { TensorPane } from "../tensor/TensorPane";
import { TabbedPane } from "../ui/Pane";
import { Boundary } from "./Boundary";

export function Reports() {
  const report = useView((view) => view.report);
  return (
    <TabbedPane
      title="Reports"
      tabs={REPORTS}
      selected={report}
      onSelect={(chosen) => setView({ report: chosen })}
    >
      <Boundary>
        {report === "tensor" && <TensorPane />}
        {report === "memory" && <MemoryReport />}
        {report === "liveness" && <LivenessReport />}
        {report === "trace" && <TraceReport />}
        {report === "exchange" && <ExchangeReport />}
        {report === "ops" && <OpsReport />}
      </Boundary>
    </TabbedPane>
  );
}
