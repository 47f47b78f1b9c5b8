import { Button } from "react-aria-components";
import { pin, unpin } from "../compare/pinning";
import { ExportMenu } from "../keeping/ExportMenu";
import { ShareButton } from "../keeping/ShareButton";
import { history, useCanRedo, useCanUndo, useDocument } from "../state/document";
import { cancel, run } from "../state/loop";
import { usePinned } from "../state/pinned";
import { isWaitedFor, useResults } from "../state/results";
import { saveFile } from "../state/saveFile";
import { Hint, IconButton } from "../ui/buttons";
import { Icon } from "../ui/Icon";
import { showDialog } from "./dialogs";
import { chooseFiles, ExamplesMenu, FileInput, newGraph } from "./FileControls";
import { Help } from "./Help";
import { MachineControls } from "./MachineControls";

function RunButton() {
  const slow = useResults(isWaitedFor);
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
      <Icon name={slow ? "stop" : "play"} />
      {slow ? "Cancel" : fits ? "Run" : "Run anyway"}
    </Button>
  );
}

/** Pressing Pin again pins the run that is then live, so letting go has a button of its own. */
function PinButtons() {
  const pinned = usePinned((state) => state.pinned !== undefined);
  const nothing = useResults(({ compiled }) => compiled === undefined);
  return (
    <span className="button-group pinning" data-pinned={pinned || undefined}>
      <Hint text={`Keep this run as A${pinned ? " instead" : ""}, to compare later edits with it`}>
        <Button className="button quiet" isDisabled={nothing} onPress={pin}>
          <Icon name="pin" />
          Pin
        </Button>
      </Hint>
      {pinned && <IconButton icon="close" label="Stop comparing" onPress={unpin} />}
    </span>
  );
}

export function TopBar({ ready }: { ready: boolean }) {
  const [canUndo, canRedo] = [useCanUndo(), useCanRedo()];
  return (
    <header className="top-bar">
      <h1>
        <img src="./icon.svg" alt="" width="18" height="18" />
        Tilescope
      </h1>
      <fieldset disabled={!ready}>
        <div className="button-group files">
          <ExamplesMenu label="Examples" className="button quiet" />
          <Button className="button quiet spare" onPress={newGraph}>
            New
          </Button>
          <Button className="button quiet" onPress={chooseFiles}>
            Open
          </Button>
          <Button className="button quiet spare" onPress={saveFile}>
            Save
          </Button>
          {ready && <FileInput />}
        </div>
        <MachineControls />
        <RunButton />
        <div className="button-group keeping">
          <PinButtons />
          <ShareButton />
          <ExportMenu />
        </div>
        <div className="button-group history">
          <IconButton
            icon="undo"
            label="Undo"
            isDisabled={!canUndo}
            onPress={() => history.undo()}
          />
          <IconButton
            icon="redo"
            label="Redo"
            isDisabled={!canRedo}
            onPress={() => history.redo()}
          />
          <IconButton icon="search" label="Commands" onPress={() => showDialog("commands")} />
          <Help />
        </div>
      </fieldset>
    </header>
  );
}
