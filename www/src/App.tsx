import { useEffect } from "react";
import { Button } from "react-aria-components";
import { DropOverlay } from "./keeping/DropOverlay";
import { EarlierWorkDialog } from "./keeping/EarlierWork";
import { AlertBanner } from "./shell/AlertBanner";
import { Boundary } from "./shell/Boundary";
import { ImportDialog } from "./shell/ImportDialog";
import { StepBar } from "./shell/StepBar";
import { Brand, TopBar } from "./shell/TopBar";
import { VerdictBar } from "./shell/VerdictBar";
import { Workspace } from "./shell/Workspace";
import { useFileDrop, useShortcuts } from "./shell/windowEvents";
import { useDocument } from "./state/document";
import { useResults } from "./state/results";
import { start } from "./state/startup";
import { Placeholder } from "./ui/Pane";

function Loading() {
  const failure = useResults((results) => results.loadFailure);
  return (
    <div className="app">
      <header className="top-bar">
        <Brand />
      </header>
      <div className="verdict-bar">{failure === undefined && <i className="progress-line" />}</div>
      <main className="workspace" aria-live="polite">
        {failure === undefined ? (
          <Placeholder text="Loading the simulator…" />
        ) : (
          <Placeholder text={`The simulator did not load: ${failure}`}>
            <Button className="button primary" onPress={start}>
              Retry
            </Button>
          </Placeholder>
        )}
      </main>
    </div>
  );
}

function Playground() {
  const outOfDate = useResults((results) => results.outOfDate);
  const title = useDocument(({ graph }) => graph.ui.title);
  const dropping = useFileDrop();
  useShortcuts();
  useEffect(() => {
    document.title = title ? `${title} · Tilescope` : "Tilescope";
  }, [title]);

  return (
    <div className="app" data-out-of-date={outOfDate || undefined}>
      <TopBar />
      <VerdictBar />
      <Boundary>
        <Workspace />
        <StepBar />
      </Boundary>
      <AlertBanner />
      <ImportDialog />
      <EarlierWorkDialog />
      {dropping && <DropOverlay />}
    </div>
  );
}

export function App() {
  const ready = useResults(({ schemas }) => schemas.length > 0);
  return ready ? <Playground /> : <Loading />;
}
