import "@xyflow/react/base.css";
import "./ui/theme.css";
import "./ui/controls.css";
import "./ui/panes.css";
import "./shell/shell.css";
import "./graph/graph.css";
import "./inspector/inspector.css";
import "./shell/narrow.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { start } from "./state/startup";

void start();

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
