import { useEffect, useState } from "react";
import { showAlert } from "../state/alerts";
import { EDITORS, USUAL_REPORTS } from "../state/view";
import { Pane, TabbedPane } from "../ui/Pane";
import { type Panes, Workspace } from "./Workspace";

const blank = (title: string, tabs: Record<string, string>, selected: string) => (
  <TabbedPane title={title} tabs={tabs} selected={selected} onSelect={() => {}}>
    {null}
  </TabbedPane>
);

/** The same frame with nothing in it, so that nothing moves when the views have come. */
const BLANK_PANES: Panes = {
  graph: blank("Editors", EDITORS, "graph"),
  chip: <Pane title="Chip">{null}</Pane>,
  report: blank("Reports", USUAL_REPORTS, "tensor"),
  inspector: <Pane title="Inspector">{null}</Pane>,
};

const reportFailure = () =>
  showAlert({
    title: "The views did not load",
    details: ["Check the connection, then reload the page. Your graph is kept."],
  });

/** The workspace, filled once the verdict is on screen: until then the engine has the connection. */
export function Views({ ready }: { ready: boolean }) {
  const [panes, setPanes] = useState<Panes>();
  useEffect(() => {
    if (!ready) return;
    const fetchPanes = () => import("./panes").then(({ PANES }) => setPanes(PANES), reportFailure);
    const frame = requestAnimationFrame(() => setTimeout(fetchPanes));
    return () => cancelAnimationFrame(frame);
  }, [ready]);
  return <Workspace panes={panes ?? BLANK_PANES} inert={!panes} />;
}
