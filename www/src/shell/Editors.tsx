import { Button } from "react-aria-components";
import { GraphPane } from "../graph/GraphPane";
import { EDITORS, setView, useView } from "../state/view";
import { TabbedPane } from "../ui/Pane";
import { chooseFiles, ExamplesMenu } from "./FileControls";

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
      {editor === "graph" && <GraphPane otherStarts={otherStarts} />}
    </TabbedPane>
  );
}
