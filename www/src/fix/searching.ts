// Runs one search at a time beside the live session, and applies what it finds.

import { proxy } from "comlink";
import type { Problem, SearchSettings } from "tilescope";
import { create } from "zustand";
import { setMappings, setOptions } from "../document/edits";
import { setFloat16, setKept } from "../document/float16";
import { importOf } from "../document/imported";
import type { GraphDocument } from "../document/types";
import { type Reply, spareEngine } from "../engine/client";
import { asProblem, isCancellation } from "../engine/failure";
import { computeInFloat32 } from "../state/actions";
import { currentGraph, edit } from "../state/document";
import { editResized } from "../state/resizing";
import { openReport, useView } from "../state/view";

export type Search = "searchFit" | "searchPrecision" | "searchReport";

export interface Outcome<Name extends Search> {
  /** The document that was searched. */
  graph: GraphDocument;
  found?: Reply<Name>;
  problem?: Problem;
}

type Searching = { [Name in Search]?: Outcome<Name> } & {
  tolerance: number;
  running?: { search: Search; trial?: { number: number; text: string }; cancel: () => void };
};

export const useSearches = create<Searching>(() => ({ tolerance: 0.01 }));

useView.subscribe(({ opened }, previous) => {
  if (opened === previous.opened) return;
  const { running, tolerance } = useSearches.getState();
  running?.cancel();
  useSearches.setState({ tolerance }, true);
});

export async function runSearch(search: Search) {
  const [graph, { running, tolerance }] = [currentGraph(), useSearches.getState()];
  running?.cancel();
  const { send, end: cancel } = spareEngine();
  const whileCurrent = (change: Partial<Searching>) =>
    useSearches.setState((state) => (state.running?.cancel === cancel ? change : state));
  useSearches.setState({ running: { search, cancel }, [search]: undefined });
  try {
    const onTrial = proxy((trial: { number: number; text: string }) =>
      whileCurrent({ running: { search, trial, cancel } }),
    );
    const found = await send(search, { graph, imported: importOf(graph), tolerance }, onTrial);
    whileCurrent({ [search]: { graph, found } });
  } catch (error) {
    if (!isCancellation(error)) whileCurrent({ [search]: { graph, problem: asProblem(error) } });
  }
  cancel();
  whileCurrent({ running: undefined });
}

/** For links from other reports. */
export function showSearch(search: Search) {
  openReport("fix");
  void runSearch(search);
}

/** One undo step. */
export const applyChanges = ({ dims, mappings = {}, session = {}, float16 }: SearchSettings) =>
  editResized(dims, (graph) =>
    setOptions(setMappings(float16 ? setFloat16(graph, true) : graph, mappings), session),
  );

/** The switch converts a float32 graph, so one that is written in float16 is widened first. */
export async function applyMixed({ halves, mixed, numerics }: Reply<"searchPrecision">) {
  if (halves.length > 0) {
    if (currentGraph().ui.float16) edit((graph) => setFloat16(graph, false));
    await computeInFloat32(halves);
  }
  edit((graph) =>
    setOptions(setKept(setFloat16(graph, true), mixed.keepFloat32, true), { numerics }),
  );
}
