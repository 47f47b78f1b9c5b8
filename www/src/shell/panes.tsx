// The views. They are one chunk, which the first verdict does not wait for.

import { ChipPane } from "../chip/ChipPane";
import { Inspector } from "../inspector/Inspector";
import { Boundary } from "./Boundary";
import { Editors } from "./Editors";
import { Reports } from "./Reports";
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
