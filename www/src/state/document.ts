import { temporal } from "zundo";
import { create, useStore } from "zustand";
import { withoutScript } from "../document/edits";
import { withDerived } from "../document/gradients";
import { type Derived, EMPTY_DOCUMENT, type GraphDocument } from "../document/types";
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

/** What the gradients added when the graph was last sound. It bridges edits that break it. */
const useDerived = create<{ derived?: Derived }>(() => ({}));

export function setDerived(derived: Derived | undefined) {
  if (derived) useDerived.setState({ derived });
}

/** Another document may have gradients of a tensor with the same name. */
export const forgetDerived = () => useDerived.setState({ derived: undefined });

let joined: { graph?: GraphDocument; derived?: Derived; whole: GraphDocument } = {
  whole: EMPTY_DOCUMENT,
};

/** One object for each state, so that what is worked out from it can be memoised. */
function wholeOf(graph: GraphDocument, derived: Derived | undefined) {
  if (joined.graph !== graph || joined.derived !== derived) {
    joined = { graph, derived, whole: withDerived(graph, derived) };
  }
  return joined.whole;
}

/** The document with the ops and tensors of its gradients. It is for reading, never for edits. */
export const useWholeGraph = () =>
  wholeOf(
    useGraph(),
    useDerived((state) => state.derived),
  );
export const currentWholeGraph = () => wholeOf(currentGraph(), useDerived.getState().derived);

/** Makes one undo step. */
export function edit(change: (graph: GraphDocument) => GraphDocument): GraphDocument {
  const graph = change(currentGraph());
  useDocument.setState({ graph });
  return graph;
}

const STRUCTURE = ["tensors", "ops", "outputs", "mappings"] as const;

export function editAsGraph() {
  showAlert(undefined);
  edit(withoutScript);
}

/** `edit` for the editor's controls: a change to what a script owns is refused, with the way out. */
export function editGraph(change: (graph: GraphDocument) => GraphDocument) {
  const before = currentGraph();
  const after = change(before);
  if (before.ui.script === undefined || STRUCTURE.every((part) => before[part] === after[part])) {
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
