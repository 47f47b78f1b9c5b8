// The cursor and the page's selection follow each other.

import { EditorView } from "@codemirror/view";
import { type RefObject, useEffect } from "react";
import { producerOf } from "../../document/queries";
import type { Subject } from "../../document/types";
import type { LineLink } from "../../engine/code/writer";
import { currentWholeGraph } from "../../state/document";
import { hoverSubject, select, useView } from "../../state/view";
import { isSame, placeOf, setLinks, setLit, subjectsAt } from "./marks";

/** A result has no line but its op's. */
function makerOf(subject: Subject | undefined): Subject | undefined {
  const op = subject?.kind === "tensor" && producerOf(currentWholeGraph(), subject.name);
  return op ? { kind: "op", name: op.name } : subject;
}

function hover(subject: Subject | undefined) {
  if (!isSame(subject, useView.getState().hoveredSubject)) hoverSubject(subject);
}

export const leadsSelection = [
  EditorView.updateListener.of(({ state, transactions }) => {
    if (!transactions.some((one) => one.isUserEvent("select"))) return;
    const subjects = subjectsAt(state, state.selection.main.head);
    const selected = makerOf(useView.getState().subject);
    // Of the calls on one line, the outermost is made last.
    if (subjects.length > 0 && !subjects.some((one) => isSame(one, selected))) {
      select(subjects.at(-1));
    }
  }),
  EditorView.domEventObservers({
    mousemove({ target }, view) {
      const line = target instanceof Element && target.closest(".cm-line");
      hover(line ? subjectsAt(view.state, view.posAtDOM(line)).at(-1) : undefined);
    },
    mouseleave: () => hover(undefined),
  }),
];

/** `text` is what the links count their lines in. While it is not known, the last ones stay. */
export function useLineLinks(
  viewRef: RefObject<EditorView | undefined>,
  links: LineLink[] | undefined,
  text: string | undefined,
) {
  const subject = useView((view) => view.subject);
  const hovered = useView((view) => view.hoveredSubject);
  const isLinked = links !== undefined;

  useEffect(() => {
    if (links && text !== undefined) viewRef.current?.dispatch({ effects: setLinks.of(links) });
  }, [viewRef, links, text]);

  useEffect(() => {
    const effects = setLit.of({ selected: makerOf(subject), hovered: makerOf(hovered) });
    if (isLinked) viewRef.current?.dispatch({ effects });
  }, [viewRef, isLinked, subject, hovered]);

  useEffect(() => {
    const view = isLinked ? viewRef.current : undefined;
    const anchor = view && placeOf(view.state, makerOf(subject));
    if (anchor === undefined || view?.hasFocus) return;
    const effects = EditorView.scrollIntoView(anchor, { yMargin: 60 });
    view?.dispatch({ selection: { anchor }, effects });
  }, [viewRef, isLinked, subject]);

  useEffect(() => () => hover(undefined), []);
}
