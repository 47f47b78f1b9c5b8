import { useEffect, useState } from "react";
import { openFiles } from "../keeping/openFiles";
import { showAlert, useAlert } from "../state/alerts";
import { history } from "../state/document";
import { run } from "../state/loop";
import { saveFile } from "../state/opening";
import { NOTHING_SELECTED, setView } from "../state/view";
import { chooseFiles } from "./FileControls";
import { moveStep } from "./StepBar";

function commandFor({ key, ctrlKey, metaKey, altKey, shiftKey, target }: KeyboardEvent) {
  const inside = (selector: string) =>
    target instanceof Element && target.closest(selector) !== null;
  if ((ctrlKey || metaKey) && !altKey) {
    const commands: Record<string, (() => void) | undefined> = {
      enter: run,
      o: chooseFiles,
      s: saveFile,
    };
    // While a field holds text that is not yet applied, undo is the field's own.
    if (!inside("[data-typing], [role=dialog] input")) {
      commands.z = () => (shiftKey ? history.redo() : history.undo());
      commands.y = () => history.redo();
    }
    return commands[key.toLowerCase()];
  }
  if (inside("input, textarea, select, [role=dialog], [role=menu]")) return undefined;
  const clear = () =>
    useAlert.getState().alert ? showAlert(undefined) : setView(NOTHING_SELECTED);
  return { "[": () => moveStep(-1), "]": () => moveStep(1), Escape: clear }[key];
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
