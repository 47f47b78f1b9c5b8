import { create } from "zustand";
import { findOp, has, tensorNames } from "../document/queries";
import type { GraphDocument, Subject } from "../document/types";
import { withEntry } from "../lib/collections";
import { useWholeGraph } from "./document";

/** The parts are independent, and each view shows their intersection. */
export interface Selection {
  subject?: Subject;
  /** A flat index into the tensor that is shown. */
  element?: number;
  /** The elements whose value, or magnitude, lies in a range. */
  valueRange?: { low: number; high: number; magnitude?: boolean };
  /** The tile that views of one tile show. */
  tile?: number;
  /** Every selected tile, in order and `tile` among them, if there is more than one. */
  tiles?: number[];
  step?: number;
}

export const REPORTS = {
  tensor: "Tensor",
  memory: "Memory",
  liveness: "Liveness",
  trace: "Trace",
  exchange: "Exchange",
  ops: "Ops",
  precision: "Precision",
  fix: "Fix",
  compare: "Compare",
  sweep: "Sweep",
  streams: "Streams",
} as const;
export type ReportName = keyof typeof REPORTS;

/** Streams has a tab only where there are some. */
export const USUAL_REPORTS = withEntry(REPORTS, "streams");

export const EDITORS = { graph: "Graph", script: "JavaScript", file: "File" } as const;
export type EditorName = keyof typeof EDITORS;

export type TensorMode = "mapping" | "values" | "error";
export type PaneName = "graph" | "chip" | "report";
export type ChipColouring =
  | "owners"
  | "tensorBytes"
  | "peakMemory"
  | "stepMemory"
  | "cycles"
  | "sent"
  | "received"
  | "overflows"
  | "difference";

export interface View extends Selection {
  /** The part that was selected last, which the inspector puts first. */
  latest: "subject" | "tile" | "step";
  /** The tile under the pointer, in whichever view. */
  hover?: { tile: number; over: PaneName };
  /** The op or tensor under the pointer. */
  hoveredSubject?: Subject;
  editor: EditorName;
  /** The subgraph that the editor shows in place of the main graph. */
  inside?: string;
  report: ReportName;
  mode: TensorMode;
  /** Whether the tensor view shows the histogram of its values or errors. */
  histogram?: boolean;
  /** Whether Memory lists the IPUs in place of the tiles. */
  byIpu?: boolean;
  /** Undefined follows the selection. */
  colouring?: ChipColouring;
  /** What the chip shows until the user picks a colouring. */
  topic: "subject" | "step" | "memory" | "traffic";
  /** The pane in front, on a narrow screen. */
  pane: PaneName;
  dismissedNote?: string;
  /** Counts the documents opened, so that views know when to start afresh. */
  opened: number;
  /** Counts the links followed to a report, which must then be in sight. */
  revealed: number;
}

export const useView = create<View>(() => ({
  latest: "subject",
  topic: "subject",
  editor: "graph",
  report: "tensor",
  mode: "mapping",
  pane: "graph",
  opened: 0,
  revealed: 0,
}));

export const setView = (change: Partial<View>) => useView.setState(change);

export const NOTHING_SELECTED: Partial<View> = {
  latest: "subject",
  topic: "subject",
  subject: undefined,
  element: undefined,
  valueRange: undefined,
  tile: undefined,
  tiles: undefined,
  step: undefined,
};

export const select = (subject: Subject | undefined) =>
  setView({
    subject,
    element: undefined,
    valueRange: undefined,
    latest: "subject",
    topic: "subject",
  });
export const selectTile = (tile: number | undefined) =>
  setView({ tile, tiles: undefined, latest: "tile" });
export const selectTiles = (tiles: number[], tile = tiles[0]) =>
  setView({ tile, tiles: tiles.length > 1 ? tiles : undefined, latest: "tile" });
export const selectStep = (step: number | undefined) =>
  setView({ step, latest: "step", topic: "step" });

/** For named links. Selecting alone never switches tabs. */
export const openReport = (report: ReportName, change: Partial<View> = {}) =>
  useView.setState(({ revealed }) => ({
    report,
    pane: "report",
    colouring: undefined,
    revealed: revealed + 1,
    ...change,
  }));

export const hoverSubject = (hoveredSubject: Subject | undefined) => setView({ hoveredSubject });

export function hoverTile(tile: number | undefined, over: PaneName) {
  if (useView.getState().hover?.tile === tile) return;
  setView({ hover: tile === undefined ? undefined : { tile, over } });
}

/** Selections are names, so one that an undo took away comes back with the redo. */
const existing = (graph: GraphDocument, subject?: Subject) =>
  subject && has(graph, subject) ? subject : undefined;

/** The selected tensor, the selected op's first result, or else the graph's first output. */
export function shownTensor(graph: GraphDocument, selected?: Subject): string | undefined {
  const subject = existing(graph, selected);
  if (subject?.kind === "tensor") return subject.name;
  const result = subject && findOp(graph, subject.name)?.outputs[0];
  return result ?? graph.outputs[0] ?? tensorNames(graph)[0];
}

export function useSubject() {
  const subject = useView((view) => view.subject);
  return existing(useWholeGraph(), subject);
}

export function useShownTensorName() {
  const subject = useView((view) => view.subject);
  return shownTensor(useWholeGraph(), subject);
}
