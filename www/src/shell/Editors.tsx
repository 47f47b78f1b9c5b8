import { lazy, Suspense } from "react";
import { Button } from "react-aria-components";
import { GraphPane } from "../graph/GraphPane";
import { EDITORS, setView, useView } from "../state/view";
import { Placeholder, TabbedPane } from "../ui/Pane";
import { Boundary } from "./Boundary";
import { chooseFiles, ExamplesMenu } from "./FileControls";

const ScriptTab = lazy(() => import("../code/ScriptTab"));
const FileTab = lazy(() => import("../code/FileTab"));

const otherStarts = (
  <>
    <Button className="button" onPress={chooseFiles}>
      Open a file
    </Button>
    <ExamplesMenu label="Pick an example" className="button" />
  </>
);

/** The three ways to edit the one graph. */
export function Editors() {
  const editor = useView((view) => view.editor);
  return (
    <TabbedPane
      title="Editors"
      tabs={EDITORS}
      selected={editor}
      onSelect={(chosen) => setView({ editor: chosen })}
    >
      <Boundary>
        <Suspense fallback={<Placeholder text="Loading the editor…" />}>
          {editor === "graph" && <GraphPane otherStarts={otherStarts} />}
          {editor === "script" && <ScriptTab />}
          {editor === "file" && <FileTab />}
        </Suspense>
      </Boundary>
    </TabbedPane>
  );
}
