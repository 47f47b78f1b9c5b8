import { type KeyboardEvent, use, useEffect, useRef, useState } from "react";
import { nodeId } from "../document/queries";
import type { Subject } from "../document/types";
import { sentenceCase } from "../lib/format";
import { parseName, rename } from "../state/actions";
import { hoverSubject, select, useView } from "../state/view";
import { focusPart, useCursor, useStop } from "./cursor";
import { PaintContext } from "./paint";
import type { Part } from "./parts";

const same = (a: Subject | undefined, b: Subject) => a?.kind === b.kind && a.name === b.name;

function NameInput({ subject }: { subject: Subject }) {
  const [error, setError] = useState<string>();
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    input.current?.focus({ preventScroll: true });
    input.current?.select();
  }, []);

  function finish(text: string) {
    const name = parseName(subject, text);
    useCursor.setState({ renaming: undefined });
    return rename(subject, name) ? { ...subject, name } : subject;
  }

  function onKeyDown(event: KeyboardEvent<HTMLInputElement>) {
    event.stopPropagation();
    if (event.nativeEvent.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    try {
      focusPart(finish(event.key === "Enter" ? event.currentTarget.value : subject.name));
    } catch (fault) {
      setError((fault as Error).message);
    }
  }

  function onBlur() {
    if (useCursor.getState().renaming !== nodeId(subject)) return;
    try {
      finish(input.current?.value ?? subject.name);
    } catch {
      useCursor.setState({ renaming: undefined });
    }
  }

  return (
    <div className="renaming nodrag nopan">
      <input
        ref={input}
        aria-label={`New name for ${subject.name}`}
        aria-invalid={error !== undefined}
        defaultValue={subject.name}
        spellCheck={false}
        onKeyDown={onKeyDown}
        onBlur={onBlur}
      />
      {error && <p role="alert">{error}</p>}
    </div>
  );
}

/** The button that fills a part of a node, under its text and its handles. */
export function Face({ part, detail }: { part: Part; detail?: string }) {
  const { subject, problem, derived } = part;
  const id = nodeId(subject);
  const selected = useView((view) => same(view.subject, subject));
  const previewed = useView((view) => same(view.hoveredSubject, subject));
  const isRenamed = useCursor(({ renaming }) => renaming === id);
  const origin = use(PaintContext).origins.get(id);
  const stop = useStop(id);
  const hovered = useRef(false);

  // A part that is removed from under the pointer hears of no leaving.
  useEffect(() => () => void (hovered.current && hoverSubject(undefined)), []);

  function hover(on: boolean) {
    hovered.current = on;
    hoverSubject(on ? subject : undefined);
  }

  const lines = [subject.name, detail, derived && "Derived", problem, origin?.summary];
  return (
    <>
      <button
        type="button"
        {...stop}
        aria-label={`${sentenceCase(subject.kind)} ${subject.name}`}
        aria-pressed={selected}
        title={lines.filter(Boolean).join("\n")}
        data-previewed={previewed || undefined}
        data-origin={origin?.cause}
        onClick={() => select(subject)}
        onDoubleClick={() => derived || useCursor.setState({ renaming: id })}
        onPointerEnter={() => hover(true)}
        onPointerLeave={() => hover(false)}
      />
      {isRenamed && <NameInput subject={subject} />}
    </>
  );
}
