import { useEffect, useState } from "react";
import { openFiles } from "../keeping/openFiles";
import { own } from "../lib/collections";
import { showAlert, useAlert } from "../state/alerts";
import { history } from "../state/document";
import { cancel, run } from "../state/loop";
import { isWaitedFor, useResults } from "../state/results";
import { saveFile } from "../state/saveFile";
import { NOTHING_SELECTED, setView, useView } from "../state/view";
import { maximise } from "../ui/Pane";
import { showDialog, useDialog } from "./dialogs";
import { chooseFiles } from "./FileControls";
import { moveStep } from "./StepBar";

/** Escape backs out of one thing at a time, the most pressing first. */
function backOut() {
  const { subject, element, valueRange, tile, step } = useView.getState();
  const selected = [subject, element, valueRange, tile, step].some((part) => part !== undefined);
  if (useAlert.getState().alert) showAlert(undefined);
  else if (isWaitedFor(useResults.getState())) void cancel();
  else if (selected) setView(NOTHING_SELECTED);
  else maximise(undefined);
}

const SINGLE_KEYS: Record<string, () => void> = {
  "[": () => moveStep(-1),
  "]": () => moveStep(1),
  "?": () => showDialog("help"),
  Escape: backOut,
};

function commandFor(event: KeyboardEvent) {
  const { key = "", ctrlKey, metaKey, altKey, shiftKey, target } = event;
  const inside = (selector: string) =>
    target instanceof Element && target.closest(selector) !== null;
  // Some keyboards type a bracket with AltGr, which is reported as Ctrl and Alt.
  if ((ctrlKey || metaKey) && !altKey) {
    const commands: Record<string, () => void> = {
      k: () => showDialog(useDialog.getState().open === "commands" ? undefined : "commands"),
      o: chooseFiles,
      s: saveFile,
    };
    // A code editor applies its text before it runs, and has a history of its own.
    if (!inside(".cm-editor")) commands.enter = run;
    // While a field holds text that is not yet applied, undo is the field's own.
    if (!inside(".cm-editor, [data-typing], [role=dialog] input")) {
      commands.z = () => (shiftKey ? history.redo() : history.undo());
      commands.y = () => history.redo();
    }
    return own(commands, key.toLowerCase());
  }
  if (inside(".cm-editor, input, textarea, select, [role=dialog], [role=menu]")) return undefined;
  return own(SINGLE_KEYS, key);
}

export function useShortcuts() {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const command = commandFor(event);
      if (!command) return;
      event.preventDefault();
      // Leaving a field applies what was typed, which the command should include.
      const typing = document.querySelector<HTMLElement>("[data-typing]:focus");
      typing?.blur();
      typing?.focus();
      command();
    }
    // Capturing, because buttons and menus keep the keys that they see to themselves.
    addEventListener("keydown", onKeyDown, true);
    return () => removeEventListener("keydown", onKeyDown, true);
  }, []);
}

/** Opens files dropped anywhere on the page. Returns whether some are being held over it. */
export function useFileDrop(): boolean {
  const [held, setHeld] = useState(false);
  useEffect(() => {
    function onDrag(event: DragEvent) {
      const ontoField = event.target instanceof HTMLInputElement && event.target.type === "file";
      if (!event.dataTransfer?.types.includes("Files")) return;
      setHeld(!ontoField && (event.type === "dragover" || event.relatedTarget !== null));
      if (ontoField) return;
      event.preventDefault();
      if (event.type === "drop") void openFiles([...event.dataTransfer.files]);
    }
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, onDrag, { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return held;
}
