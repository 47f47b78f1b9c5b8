// This chunk is kept small, so that the engine loads and compiles while the frame is fetched.

import "@xyflow/react/base.css";
import "./ui/theme.css";
import "./ui/controls.css";
import "./ui/panes.css";
import "./ui/tabs.css";
import "./shell/shell.css";
import "./shell/bars.css";
import "./graph/graph.css";
import "./inspector/inspector.css";
import "./shell/narrow.css";
import { followComparison } from "./compare/pinning";
import { start } from "./state/startup";
// Links and saved work hold these settings, and are read before the views have come.
import "./tensor/settings";

const root = document.getElementById("root") as HTMLElement;

followComparison();
void start();

import("./App").then(
  ({ render }) => render(root),
  () => {
    root.textContent = "Tilescope did not load. Check the connection, then reload the page.";
  },
);
