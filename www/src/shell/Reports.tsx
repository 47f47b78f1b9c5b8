import "../charts/charts.css";
import "../precision/sections.css";
import "../reports/reports.css";
import { useEffect } from "react";
import { create } from "zustand";
import { streamsOf } from "../document/bodies";
import { useDocument } from "../state/document";
import { REPORTS, type ReportName, setView, USUAL_REPORTS, useView } from "../state/view";
import { TensorPane } from "../tensor/TensorPane";
import { Placeholder, TabbedPane } from "../ui/Pane";
import { Boundary } from "./Boundary";
import type { OTHER_REPORTS } from "./otherReports";

// Not React's `lazy`, which holds what has arrived back for 300 ms.
const useOthers = create<{ views?: typeof OTHER_REPORTS; failed?: boolean }>(() => ({}));

const fetchOthers = () =>
  import("./otherReports").then(
    ({ OTHER_REPORTS: views }) => useOthers.setState({ views }),
    () => useOthers.setState({ failed: true }),
  );

for (const type of ["pointermove", "keydown"]) addEventListener(type, fetchOthers, { once: true });

function Other({ report }: { report: Exclude<ReportName, "tensor"> }) {
  const { views, failed } = useOthers();
  useEffect(() => void fetchOthers(), []);
  const View = views?.[report];
  if (View) return <View />;
  const text = "This report did not load. Check the connection, then reload the page.";
  return <Placeholder text={failed ? text : <span className="pending">Loading…</span>} />;
}

export function Reports() {
  const report = useView((view) => view.report);
  const hasStreams = useDocument(({ graph }) => streamsOf(graph, "d2h").length > 0);
  return (
    <TabbedPane
      title="Reports"
      tabs={(hasStreams || report === "streams" ? REPORTS : USUAL_REPORTS) as typeof REPORTS}
      selected={report}
      onSelect={(chosen) => setView({ report: chosen })}
    >
      <Boundary>{report === "tensor" ? <TensorPane /> : <Other report={report} />}</Boundary>
    </TabbedPane>
  );
}
