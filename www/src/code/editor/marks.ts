// What the page draws into an editor: faults, and the lines that belong to ops and tensors.

import { syntaxTree } from "@codemirror/language";
import { type EditorState, MapMode, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import type { Subject } from "../../document/types";
import type { LineLink } from "../../engine/code/writer";
import { clamp } from "../../lib/collections";

export interface Span {
  from: number;
  to: number;
}

export interface Fault {
  message: string;
  locate: (state: EditorState) => Span | undefined;
}

/** The word at a column, or else the line without its indent. Both count from 1. */
export const atLine = (number?: number, column?: number) => (state: EditorState) => {
  if (number === undefined) return undefined;
  const line = state.doc.line(clamp(number, 1, state.doc.lines));
  const word = column && column <= line.length && state.wordAt(line.from + column - 1);
  return word || { from: line.to - line.text.trimStart().length, to: line.to };
};

export const setFaults = StateEffect.define<Fault[]>();
const underline = Decoration.mark({ class: "cm-fault" });

/** CSS draws each message under its line. An element there would get in the way of editing. */
function decorate(state: EditorState, faults: Fault[]): DecorationSet {
  const placed = faults.flatMap(({ message, locate }) => {
    const span = locate(state);
    return span ? [{ ...span, message, line: state.doc.lineAt(span.from) }] : [];
  });
  const underlines = placed
    .filter(({ from, to, line }) => from < Math.min(to, line.to))
    .map(({ from, to, line }) => underline.range(from, Math.min(to, line.to)));
  const messages = [...Map.groupBy(placed, ({ line }) => line.from)].map(([start, group]) => {
    const attributes = { "data-fault": group.map(({ message }) => message).join("\n") };
    return Decoration.line({ attributes }).range(start);
  });
  return Decoration.set([...underlines, ...messages], true);
}

export const faultField = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { changes, effects, state }) {
    const given = effects.findLast((effect) => effect.is(setFaults));
    return given ? decorate(state, given.value) : marks.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

interface Links {
  /** Positions follow the typing, so a link holds until the script has run again. */
  places: { at: number; subject: Subject }[];
  selected?: Subject;
  hovered?: Subject;
}

export const setLinks = StateEffect.define<LineLink[]>();
export const setLit = StateEffect.define<Omit<Links, "places">>();

export const isSame = (a?: Subject, b?: Subject) => a?.kind === b?.kind && a?.name === b?.name;

export const linkField = StateField.define<Links>({
  create: () => ({ places: [] }),
  update(before, { changes, docChanged, effects, state }) {
    let links = before;
    if (docChanged) {
      const places = links.places.flatMap((place) => {
        const at = changes.mapPos(place.at, 1, MapMode.TrackAfter);
        return at === null ? [] : [{ ...place, at }];
      });
      links = { ...links, places };
    }
    for (const effect of effects) {
      if (effect.is(setLit)) links = { ...links, ...effect.value };
      if (!effect.is(setLinks)) continue;
      const places = effect.value
        .filter(({ line }) => line >= 1 && line <= state.doc.lines)
        .map(({ line, subject }) => ({ at: atLine(line)(state)?.from ?? 0, subject }));
      links = { ...links, places };
    }
    return links;
  },
  provide: (field) =>
    EditorView.decorations.compute([field], (state) => {
      const { selected, hovered } = state.field(field);
      const lit = Object.entries({ selected, hovered }).flatMap(([name, subject]) => {
        const at = placeOf(state, subject);
        const mark = Decoration.line({ class: `cm-line-${name}` });
        return at === undefined ? [] : [mark.range(state.doc.lineAt(at).from)];
      });
      return Decoration.set(lit, true);
    }),
});

export const placeOf = (state: EditorState, subject?: Subject): number | undefined =>
  state.field(linkField).places.find((place) => isSame(place.subject, subject))?.at;

/** What is made on the line at a position, or by the call of several lines that it lies in. */
export function subjectsAt(state: EditorState, position: number): Subject[] {
  const { places } = state.field(linkField);
  const onLineOf = (at: number) => {
    const { from, to } = state.doc.lineAt(at);
    return places.filter((place) => place.at >= from && place.at <= to).map((one) => one.subject);
  };
  let found = onLineOf(position);
  const around = syntaxTree(state).cursorAt(position, -1);
  while (found.length === 0 && !["Block", "Script"].includes(around.name)) {
    found = onLineOf(around.from);
    if (!around.parent()) break;
  }
  return found;
}
