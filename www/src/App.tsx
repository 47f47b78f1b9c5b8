import { StrictMode, useEffect } from "react";
import { createRoot } from "react-dom/client";
import { DropOverlay } from "./keeping/DropOverlay";
import { EarlierWorkDialog } from "./keeping/EarlierWork";
import { AlertBanner } from "./shell/AlertBanner";
import { Announcer } from "./shell/Announcer";
import { CommandDialog } from "./shell/CommandDialog";
import { ImportDialog } from "./shell/ImportDialog";
import { LoadingBar } from "./shell/Status";
import { StepBar } from "./shell/StepBar";
import { TopBar } from "./shell/TopBar";
import { VerdictBar } from "./shell/VerdictBar";
import { Views } from "./shell/Views";
import { useFileDrop, useShortcuts } from "./shell/windowEvents";
import { useDocument } from "./state/document";
import { useResults } from "./state/results";

/** What floats over the frame, and listens to the whole window. */
function Overlays() {
  const title = useDocument(({ graph }) => graph.ui.title);
  const dropping = useFileDrop();
  useShortcuts();
  useEffect(() => {
    document.title = title ? `${title} · Tilescope` : "Tilescope";
  }, [title]);

  return (
    <>
      <AlertBanner />
      <ImportDialog />
      <EarlierWorkDialog />
      <CommandDialog />
      <Announcer />
      {dropping && <DropOverlay />}
    </>
  );
}

function App() {
  const ready = useResults(({ started = false }) => started);
  const outOfDate = useResults((results) => results.outOfDate);
  return (
    <div className="app" data-out-of-date={outOfDate || undefined}>
      <TopBar ready={ready} />
      {ready ? <VerdictBar /> : <LoadingBar />}
      <Views ready={ready} />
      <StepBar />
      {ready && <Overlays />}
    </div>
  );
}

export const render = (root: HTMLElement) =>
  createRoot(root).render(
    <StrictMode>
      <App />
    </StrictMode>,
  );
