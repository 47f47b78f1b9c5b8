import { useMemo } from "react";
import { place, setFolded } from "../document/edits";
import { foldableWeights, foldedWeights, nodeId } from "../document/queries";
import type { Point } from "../document/types";
import { currentGraph, edit, useGraph, useWholeGraph } from "../state/document";
import { useResults } from "../state/results";
import { useSubject, useView } from "../state/view";
import { stopsOf } from "./cursor";
import { layOut } from "./layout";
import { describeGraph, type GraphNode, positionKey } from "./model";

export type Drawing = ReturnType<typeof useDrawing>;

export function useDrawing() {
  const graph = useGraph();
  const whole = useWholeGraph();
  const schemas = useResults((results) => results.schemas);
  const validation = useResults((results) => results.validation);
  const found = useResults((results) => results.problems);
  const runProblem = useResults((results) => results.runProblem);
  return useMemo(() => {
    const problems = runProblem ? [...found, runProblem] : found;
    const described = describeGraph({ graph, whole, schemas, validation, problems });
    const { nodes, wires } = layOut(described.nodes, described.wires, graph.ui.positions);
    return { nodes, wires, stops: stopsOf(nodes) };
  }, [graph, whole, schemas, validation, found, runProblem]);
}

/** The part that was selected last, or the op of the step if that was. */
export function useAttended({ stops }: Drawing) {
  const subject = useSubject();
  const step = useView((view) => (view.latest === "step" ? view.step : undefined));
  const op = useResults(({ compiled }) => compiled?.steps[step ?? -1]?.op);
  const wanted = op === undefined ? subject : ({ kind: "op", name: op } as const);
  return wanted && stops.find(({ id }) => id === nodeId(wanted));
}

/** Writes down where every node is, so that the layout moves none. A weight that moved stays out. */
export function moveNode({ nodes }: Drawing, node: GraphNode, to: Point) {
  // The gradients go on following the forward graph until one of them is moved.
  const pinned = nodes.filter(({ data }) => node.data.derived || !data.derived);
  const positions = [...pinned, { ...node, position: to }].map((one) => [
    positionKey(one),
    { x: Math.round(one.position.x), y: Math.round(one.position.y) },
  ]);
  const { name } = node.data.subject;
  const weights = node.type === "source" && node.data.tag !== "input" ? [name] : [];
  edit((graph) => {
    const moved = place(graph, { ...graph.ui.positions, ...Object.fromEntries(positions) });
    return setFolded(moved, weights, false);
  });
}

/** Unfolds those of `names` that are folded. If none is, folds them. */
export function toggleFolding(names?: string[]) {
  const foldable = foldableWeights(currentGraph());
  const weights = names?.filter((name) => foldable.has(name)) ?? [...foldable];
  const folded = foldedWeights(currentGraph());
  const fold = !weights.some((name) => folded.has(name));
  if (weights.length > 0) edit((graph) => setFolded(graph, weights, fold));
}
