import "./code.css";
import type { EditorView } from "@codemirror/view";
import { type ReactNode, type RefObject, useEffect, useState } from "react";
import { Button } from "react-aria-components";
import { Icon } from "../ui/Icon";
import { goTo } from "./editor/Editor";
import type { Fault } from "./editor/marks";

export const Notice = ({ title, children }: { title: string; children: ReactNode }) => (
  <p className="editor-notice">
    <b>{title}</b>
    {children}
  </p>
);

interface StatusLineProps {
  label: string;
  viewRef: RefObject<EditorView | undefined>;
  faults: Fault[];
  children: ReactNode;
}

/** Leads to the first fault, which may be out of view, or spells it out if it has no line. */
export function StatusLine({ label, viewRef, faults, children }: StatusLineProps) {
  const [first] = faults;
  const [line, setLine] = useState<number>();
  useEffect(() => {
    const state = viewRef.current?.state;
    const span = state && first?.locate(state);
    setLine(span && state?.doc.lineAt(span.from).number);
  }, [viewRef, first]);
  return (
    <div className="editor-status" role="status" aria-label={label}>
      {first && (
        <p className="problem">
          <Icon name="warning" />
          {line !== undefined && (
            <Button className="link" onPress={() => goTo(viewRef.current, first)}>
              {faults.length > 1 ? `${faults.length} errors, from` : "Error on"} line {line}
            </Button>
          )}
          <span className={line === undefined ? undefined : "visually-hidden"}>
            {line === undefined ? first.message : faults.map(({ message }) => message).join(" ")}
          </span>
        </p>
      )}
      <p className="muted">{children}</p>
    </div>
  );
}
