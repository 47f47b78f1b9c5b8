// Runs a sweep beside the live session, and applies the settings of one of its rows.

import type { Problem, SweepRow, SweepValue } from "tilescope";
import { create } from "zustand";
import { setOptions } from "../document/edits";
import { setFloat16 } from "../document/float16";
import { importOf } from "../document/imported";
import { hasSameStructure } from "../document/queries";
import type { GraphDocument } from "../document/types";
import { spareEngine } from "../engine/client";
import { asProblem, isCancellation } from "../engine/failure";
import { currentGraph } from "../state/document";
import { machineOf } from "../state/machine";
import { editResized } from "../state/resizing";
import { useView } from "../state/view";
import { DIMENSION, type Setting, settingsOf } from "./settings";

export interface Swept {
  /** The document that was swept. */
  graph: GraphDocument;
  varied: Setting[];
  vary: Record<string, SweepValue[]>;
  length: number;
  rows: SweepRow[];
}

interface Sweeping {
  swept?: Swept;
  problem?: Problem;
  /** Set while a sweep runs. */
  cancel?: () => void;
}

export const useSweep = create<Sweeping>(() => ({}));

useView.subscribe(({ opened }, previous) => {
  if (opened === previous.opened) return;
  useSweep.getState().cancel?.();
  useSweep.setState({ swept: undefined, problem: undefined });
});

const isSize = ({ name }: Setting) => name.startsWith(DIMENSION);

/** Quick rows are drawn in batches. */
const DRAW_EVERY_MS = 100;

export async function runSweep(choices: [Setting, values: string][]) {
  const graph = currentGraph();
  const varied = choices.map(([setting]) => setting);
  const vary = Object.fromEntries(choices.map(([{ name }, values]) => [name, values]));
  const { send, end } = spareEngine();
  const rows: SweepRow[] = [];
  let show = () => {};
  const cancel = () => {
    show();
    show = () => {};
    end();
  };
  useSweep.setState({ cancel, problem: undefined });
  const timer = setInterval(() => show(), DRAW_EVERY_MS);
  try {
    const imported = varied.some(isSize) ? importOf(graph) : undefined;
    const plan = await send("beginSweep", graph, vary, imported);
    let shown = -1;
    show = () => {
      if (shown < rows.length)
        useSweep.setState({ swept: { graph, varied, ...plan, rows: [...rows] } });
      shown = rows.length;
    };
    show();
    for (let row = await send("nextSweepRow"); row; row = await send("nextSweepRow"))
      rows.push(row);
  } catch (error) {
    if (!isCancellation(error)) useSweep.setState({ problem: asProblem(error) });
  }
  clearInterval(timer);
  cancel();
  useSweep.setState({ cancel: undefined });
}

/** All that decides the figures besides the graph's structure, but for what the sweep sets. */
function premisesOf(graph: GraphDocument, varied: Setting[]): string {
  const names = new Set(varied.map(({ name }) => name));
  const { session = {}, ui } = graph;
  // A varied target brings every field but those that the session's options override.
  const isGiven = (name: string) =>
    names.has("target") && name in machineOf(graph) && !Object(session)[name];
  const others = settingsOf(graph).filter(
    ({ name }) => name !== "target" && !names.has(name) && !isGiven(name),
  );
  const kept = ui.float16?.keep ?? [];
  return JSON.stringify([others.map(({ current }) => current), session.plans, ui.gradients, kept]);
}

export function isOutOfDate({ graph: before, varied }: Swept, graph: GraphDocument): boolean {
  const file = importOf(graph)?.contents;
  const isSameGraph =
    hasSameStructure(before, graph) || (file && file === importOf(before)?.contents);
  return !isSameGraph || premisesOf(before, varied) !== premisesOf(graph, varied);
}

/** One undo step. */
export async function applyRow({ values, options }: SweepRow) {
  const graph = currentGraph();
  const changed = settingsOf(graph).filter(
    ({ name, current }) => name in values && values[name] !== current,
  );
  const sizes = Object.entries(values).filter(([name]) => name.startsWith(DIMENSION));
  const mustResize = sizes.length > 0 && (!importOf(graph) || changed.some(isSize));
  if (changed.length === 0 && !mustResize) return;
  const dims = sizes.map(([name, size]) => [name.slice(DIMENSION.length), size]);
  const isSwitched = changed.some(({ name }) => name === "float16");
  await editResized(mustResize ? Object.fromEntries(dims) : undefined, (sized) =>
    setOptions(isSwitched ? setFloat16(sized, !graph.ui.float16) : sized, options),
  );
}
