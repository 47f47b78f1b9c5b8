import { useMemo } from "react";
import { place, setFolded, setOffset } from "../document/edits";
import { foldableWeights, foldedWeights, nodeId } from "../document/queries";
import type { Point } from "../document/types";
import { own } from "../lib/collections";
import { currentGraph, edit, useDrawnGraph, useGraph } from "../state/document";
import { useConvertedTensors, useResults } from "../state/results";
import { useSubject, useView } from "../state/view";
import { boundsOf } from "../ui/canvas";
import { stopsOf } from "./cursor";
import { boxOf, layOut } from "./layout";
import { describeGraph } from "./model";
import { type GraphNode, type Place, placeOf, positionKey } from "./parts";
import { asDrawn, useFolds, useShownBody, useUnfoldingToSelection } from "./useFolds";

export type Drawing = ReturnType<typeof useDrawing>;

export function useDrawing() {
  const graph = useGraph();
  const whole = useDrawnGraph();
  const body = useShownBody();
  const folds = useFolds();
  const schemas = useResults((results) => results.schemas);
  const validation = useResults((results) => results.validation);
  const converted = useConvertedTensors();
  const found = useResults((results) => results.problems);
  const runProblem = useResults((results) => results.runProblem);
  return useMemo(() => {
    const problems = runProblem ? [...found, runProblem] : found;
    const known = { graph, whole, body, folds, schemas, validation, converted, problems };
    const described = describeGraph(known);
    const { nodes, wires } = layOut(described.nodes, described.wires, folds, graph.ui);
    return { nodes, wires, folds, stops: stopsOf(nodes), bounds: boundsOf(nodes.map(boxOf)) };
  }, [graph, whole, body, folds, schemas, validation, converted, found, runProblem]);
}

/** The part that was selected last, or the op of the step if that was, or the scope that hides it. */
export function useAttended({ stops, folds }: Drawing) {
  const subject = useSubject();
  const step = useView((view) => (view.latest === "step" ? view.step : undefined));
  const op = useResults(({ compiled }) => compiled?.steps[step ?? -1]?.op);
  const stopAt = (place: Place) => stops.find(({ id }) => id === nodeId(place));
  useUnfoldingToSelection((selected) => stopAt(selected) !== undefined);
  if (op === undefined) return subject && stopAt(asDrawn(subject));
  const scope = folds.hidden.get(op);
  return stopAt(scope ? placeOf(scope) : asDrawn({ kind: "op", name: op }));
}

/** Writes down where every node is, so that the layout moves none. A weight that moved stays out. */
export function moveNode({ nodes, folds }: Drawing, node: GraphNode, to: Point) {
  if (node.type === "frame") return;
  if (folds.tree.scopes.length > 0) {
    const from = nodes.find(({ id }) => id === node.id)?.position ?? to;
    const { x = 0, y = 0 } = own(currentGraph().ui.offsets, positionKey(node)) ?? {};
    const by = { x: Math.round(x + to.x - from.x), y: Math.round(y + to.y - from.y) };
    return void edit((graph) => setOffset(graph, positionKey(node), by));
  }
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
