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
      <Boundary>{report === "tensor" && <TensorPane />}</Boundary>
    </TabbedPane>
  );
}
