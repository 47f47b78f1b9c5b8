import { temporal } from "zundo";
import { create, useStore } from "zustand";
import { EMPTY_DOCUMENT, type GraphDocument } from "../document/types";

const UNDO_STEPS = 200;

/** The only state with a history. Selections and results are not part of it. */
export const useDocument = create<{ graph: GraphDocument }>()(
  temporal(() => ({ graph: EMPTY_DOCUMENT }), {
    limit: UNDO_STEPS,
    equality: (past, present) => past.graph === present.graph,
  }),
);

export const useGraph = () => useDocument((state) => state.graph);
export const currentGraph = () => useDocument.getState().graph;

/** Makes one undo step. */
export function edit(change: (graph: GraphDocument) => GraphDocument): GraphDocument {
  const graph = change(currentGraph());
  useDocument.setState({ graph });
  return graph;
}

export const history = useDocument.temporal.getState();
export const useCanUndo = () => useStore(useDocument.temporal, (h) => h.pastStates.length > 0);
export const useCanRedo = () => useStore(useDocument.temporal, (h) => h.futureStates.length > 0);
