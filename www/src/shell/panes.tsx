import { ChipPane } from "../chip/ChipPane";
import { Inspector } from "../inspector/Inspector";
import { EDITORS } from "../state/view";
import { Pane, TabbedPane } from "../ui/Pane";
import { Boundary } from "./Boundary";
import { Editors } from "./Editors";
import { Reports, USUAL_REPORTS } from "./Reports";
import type { Panes } from "./Workspace";

export const PANES: Panes = {
  graph: (
    <Boundary>
      <Editors />
    </Boundary>
  ),
  chip: (
    <Boundary>
      <ChipPane />
    </Boundary>
  ),
  report: <Reports />,
  inspector: (
    <Boundary>
      <Inspector />
    </Boundary>
  ),
};

const blank = (title: string, tabs: Record<string, string>, selected: string) => (
  <TabbedPane title={title} tabs={tabs} selected={selected} onSelect={() => {}}>
    {null}
  </TabbedPane>
);

/** The same frame with nothing in it, so that nothing moves when the engine has loaded. */
export const BLANK_PANES: Panes = {
  graph: blank("Editors", EDITORS, "graph"),
  chip: <Pane title="Chip">{null}</Pane>,
  report: blank("Reports", USUAL_REPORTS, "tensor"),
  inspector: <Pane title="Inspector">{null}</Pane>,
};
