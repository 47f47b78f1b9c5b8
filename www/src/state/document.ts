import { temporal } from "zundo";
import { create, useStore } from "zustand";
import { withoutScript } from "../document/edits";
import { withDerived } from "../document/gradients";
import { withInserted } from "../document/inserted";
import { hasSameStructure } from "../document/queries";
import { type Derived, EMPTY_DOCUMENT, type GraphDocument, type OpEntry } from "../document/types";
import { rememberLast, reuse } from "../lib/reuse";
import { showAlert } from "./alerts";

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

/** What the switches added when the graph was last sound. It bridges edits that break it. */
const useDerived = create<{ derived?: Derived; inserted: OpEntry[] }>(() => ({ inserted: [] }));

export function setDerived(derived: Derived | undefined) {
  if (derived) useDerived.setState({ derived });
}

export function setInserted(inserted: OpEntry[]) {
  useDerived.setState((state) => ({ inserted: reuse(state.inserted, inserted) }));
}

/** Another document may have gradients of a tensor with the same name. */
export const forgetDerived = () => useDerived.setState({ derived: undefined, inserted: [] });

// One object for each state, so that what is worked out from it can be memoised.
const joinGradients = rememberLast(withDerived);
const joinInserted = rememberLast(withInserted);

/** The document with the ops and tensors of its gradients. It is for reading, never for edits. */
export const useDrawnGraph = () =>
  joinGradients(
    useGraph(),
    useDerived((state) => state.derived),
  );
export const currentDrawnGraph = () => joinGradients(currentGraph(), useDerived.getState().derived);

/** The same with the casts and copies that a compile adds, which can be selected but are not drawn. */
export const useWholeGraph = () =>
  joinInserted(
    useDrawnGraph(),
    useDerived((state) => state.inserted),
  );
export const currentWholeGraph = () =>
  joinInserted(currentDrawnGraph(), useDerived.getState().inserted);

/** Makes one undo step. */
export function edit(change: (graph: GraphDocument) => GraphDocument): GraphDocument {
  const graph = change(currentGraph());
  useDocument.setState({ graph });
  return graph;
}

export function editAsGraph() {
  showAlert(undefined);
  edit(withoutScript);
}

/** `edit` for the editor's controls: a change to what a script owns is refused, with the way out. */
export function editGraph(change: (graph: GraphDocument) => GraphDocument) {
  const before = currentGraph();
  const after = change(before);
  if (before.ui.script === undefined || hasSameStructure(before, after)) {
    return edit(() => after);
  }
  showAlert({
    title: "The script owns this graph",
    details: ["Change it in the JavaScript tab, or leave the script behind and edit the graph."],
    action: { label: "Edit as graph", perform: editAsGraph },
  });
  return undefined;
}

export const history = useDocument.temporal.getState();
export const useCanUndo = () => useStore(useDocument.temporal, (h) => h.pastStates.length > 0);
export const useCanRedo = () => useStore(useDocument.temporal, (h) => h.futureStates.length > 0);

/** What `computeInFloat32` does depends on the float16 switch, and its buttons say which. */
export const useFloat32Label = () =>
  useDocument(({ graph }) =>
    graph.ui.float16 ? "Keep in float32" : "Compute in float32 from here",
  );
