import { create } from "zustand";
import { findOp, namesOf, tensorNames } from "../document/queries";
import type { GraphDocument, Subject } from "../document/types";
import { useDocument } from "./document";

/** The parts are independent, and each view shows their intersection. */
export interface Selection {
  subject?: Subject;
  /** A flat index into the tensor that is shown. */
  element?: number;
  tile?: number;
  step?: number;
}

export type TensorMode = "mapping" | "values";
export type PaneName = "graph" | "chip" | "tensor";
export type ChipColouring =
  "owners" | "tensorBytes" | "peakMemory" | "stepMemory" | "cycles" | "sent" | "received";

export interface View extends Selection {
  /** The part that was selected last, which the inspector puts first. */
  latest: "subject" | "tile" | "step";
  /** The tile under the pointer, in whichever view. */
  hover?: { tile: number; over: PaneName };
  mode: TensorMode;
  /** Undefined follows the selection. */
  colouring?: ChipColouring;
  /** What the chip shows until the user picks a colouring. */
  topic: "subject" | "step" | "memory" | "traffic";
  /** Whether tiles' regions in the tensor view are large enough to tell apart. */
  ownersAreNear: boolean;
  /** The pane in front, on a narrow screen. */
  pane: PaneName;
  dismissedNote?: string;
  /** Counts the documents opened, so that views know when to start afresh. */
  opened: number;
}

export const useView = create<View>(() => ({
  latest: "subject",
  topic: "subject",
  mode: "mapping",
  ownersAreNear: true,
  pane: "graph",
  opened: 0,
}));

export const setView = (change: Partial<View>) => useView.setState(change);

export const NOTHING_SELECTED: Partial<View> = {
  latest: "subject",
  topic: "subject",
  subject: undefined,
  element: undefined,
  tile: undefined,
  step: undefined,
};

export const select = (subject: Subject | undefined) =>
  setView({ subject, element: undefined, latest: "subject", topic: "subject" });
export const selectTile = (tile: number | undefined) => setView({ tile, latest: "tile" });
export const selectStep = (step: number | undefined) =>
  setView({ step, latest: "step", topic: "step" });

export function hoverTile(tile: number | undefined, over: PaneName) {
  if (useView.getState().hover?.tile === tile) return;
  setView({ hover: tile === undefined ? undefined : { tile, over } });
}

/** Selections are names, so one that an undo took away comes back with the redo. */
const existing = (graph: GraphDocument, subject?: Subject) =>
  subject && namesOf(graph, subject.kind).includes(subject.name) ? subject : undefined;

/** The selected tensor, the selected op's first result, or else the graph's first output. */
export function shownTensor(graph: GraphDocument, selected?: Subject): string | undefined {
  const subject = existing(graph, selected);
  if (subject?.kind === "tensor") return subject.name;
  const result = subject && findOp(graph, subject.name)?.outputs[0];
  return result ?? graph.outputs[0] ?? tensorNames(graph)[0];
}

export function useSubject() {
  const subject = useView((view) => view.subject);
  return useDocument(({ graph }) => existing(graph, subject));
}

export function useShownTensorName() {
  const subject = useView((view) => view.subject);
  return useDocument(({ graph }) => shownTensor(graph, subject));
}
