import { Button } from "react-aria-components";
import { ExportMenu } from "../keeping/ExportMenu";
import { ShareButton } from "../keeping/ShareButton";
import { history, useCanRedo, useCanUndo, useDocument } from "../state/document";
import { cancel, run } from "../state/loop";
import { saveFile } from "../state/opening";
import { useResults } from "../state/results";
import { IconButton } from "../ui/buttons";
import { Icon } from "../ui/Icon";
import { chooseFiles, ExamplesMenu, FileInput, newGraph } from "./FileControls";
import { Help } from "./Help";
import { MachineControls } from "./MachineControls";

function RunButton() {
  const slow = useResults(({ work }) => work?.slow);
  const empty = useDocument(({ graph }) => graph.tensors.length === 0);
  const invalid = useResults(({ problems }) => problems.length > 0);
  const fits = useResults(({ compiled }) => compiled?.profile.fits ?? true);
  const due = useResults(({ finished, work, outOfDate }) => !work && (!finished || outOfDate));
  return (
    <Button
      className={due && fits ? "button run primary" : "button run"}
      isDisabled={!slow && (invalid || empty)}
      onPress={slow ? cancel : run}
    >
      <Icon name={slow ? "close" : "play"} />
      {slow ? "Cancel" : fits ? "Run" : "Run anyway"}
    </Button>
  );
}

export const Brand = () => (
  <h1>
    <img src="./icon.svg" alt="" width="18" height="18" />
    Tilescope
  </h1>
);

export function TopBar() {
  const [canUndo, canRedo] = [useCanUndo(), useCanRedo()];
  return (
    <header className="top-bar">
      <Brand />
      <div className="button-group files">
        <ExamplesMenu label="Examples" className="button quiet" />
        <Button className="button quiet" onPress={newGraph}>
          New
        </Button>
        <Button className="button quiet" onPress={chooseFiles}>
          Open
        </Button>
        <Button className="button quiet" onPress={saveFile}>
          Save
        </Button>
        <FileInput />
      </div>
      <MachineControls />
      <RunButton />
      <ShareButton />
      <ExportMenu />
      <div className="button-group history">
        <IconButton icon="undo" label="Undo" isDisabled={!canUndo} onPress={() => history.undo()} />
        <IconButton icon="redo" label="Redo" isDisabled={!canRedo} onPress={() => history.redo()} />
        <Help />
      </div>
    </header>
  );
}
