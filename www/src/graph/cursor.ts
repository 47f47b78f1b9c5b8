// The graph is one tab stop, and arrows move a cursor among its parts.

import { useEffect, useLayoutEffect, useRef } from "react";
import { create } from "zustand";
import { consumersOf, findOp, nodeId, operandsOf, producerOf } from "../document/queries";
import type { GraphDocument, Subject } from "../document/types";
import { largestBy } from "../lib/collections";
import type { Box } from "../ui/canvas";
import type { GraphNode, Place } from "./parts";

/** Parts are known by the `nodeId` of their subject. */
interface Cursor {
  /** The part that Tab reaches. */
  at?: string;
  /** A part that is to take the focus as soon as it is drawn. */
  wanted?: string;
  renaming?: string;
}

export const useCursor = create<Cursor>(() => ({}));

export function focusPart(subject: Place | undefined) {
  if (subject) useCursor.setState({ at: nodeId(subject), wanted: nodeId(subject) });
}

/** The props that make a button one of the cursor's stops. */
export function useStop(id: string) {
  const isStop = useCursor(({ at }) => at === id);
  const isWanted = useCursor(({ wanted }) => wanted === id);
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (!isWanted) return;
    button.current?.focus({ preventScroll: true });
    useCursor.setState({ wanted: undefined });
  }, [isWanted]);
  // A part that folds, unfolds or scrolls out of view leaves the focus with the graph's frame, and
  // takes it back when it is drawn again.
  useLayoutEffect(() => {
    const face = button.current;
    const frame = face?.closest<HTMLElement>(".graph-canvas");
    if (document.activeElement === frame && useCursor.getState().at === id) {
      useCursor.setState({ wanted: id });
    }
    return () => {
      if (document.activeElement === face) frame?.focus({ preventScroll: true });
    };
  }, [id]);
  return {
    ref: button,
    tabIndex: isStop ? 0 : -1,
    "data-part": id,
    onFocus: () => useCursor.setState({ at: id }),
  };
}

export interface Stop {
  id: string;
  subject: Place;
  node: GraphNode;
  box: Box;
}

/** Every part, row by row and left to right. */
export const stopsOf = (nodes: GraphNode[]): Stop[] =>
  nodes
    .flatMap((node) =>
      node.data.boxes.map(({ subject, box }) => ({
        id: nodeId(subject),
        subject,
        node,
        box: { ...box, x: box.x + node.position.x, y: box.y + node.position.y },
      })),
    )
    .sort((a, b) => a.box.y - b.box.y || a.box.x - b.box.x);

/** What is wired to a part from above or from below, the most important first. */
function wiredTo(graph: GraphDocument, { kind, name }: Place, down: boolean): Subject[] {
  if (kind === "scope") return [];
  if (kind === "tensor") {
    const ops = down ? consumersOf(graph, name) : [producerOf(graph, name) ?? []].flat();
    return ops.map((op) => ({ kind: "op", name: op.name }));
  }
  const op = findOp(graph, name);
  const tensors = !op ? [] : down ? op.outputs : operandsOf(op);
  return tensors.map((tensor) => ({ kind: "tensor", name: tensor }));
}

/** Along a wire if there is one, and otherwise to the nearest part that way. */
function vertically(graph: GraphDocument, stops: Stop[], from: Stop, down: boolean) {
  const [wired] = wiredTo(graph, from.subject, down);
  const along = wired && stops.find(({ id }) => id === nodeId(wired));
  const rise = ({ box }: Stop) => (box.y - from.box.y) * (down ? 1 : -1);
  const aside = ({ box }: Stop) => box.x + box.width / 2 - from.box.x - from.box.width / 2;
  const thatWay = stops.filter((stop) => rise(stop) > 0);
  return along ?? largestBy(thatWay, (stop) => -Math.hypot(rise(stop), aside(stop)));
}

/** Where each key takes the cursor. Left and right wrap from row to row, so they reach all. */
export const movesFrom = (graph: GraphDocument, stops: Stop[], from: Stop) => ({
  ArrowUp: () => vertically(graph, stops, from, false),
  ArrowDown: () => vertically(graph, stops, from, true),
  ArrowLeft: () => stops[stops.indexOf(from) - 1],
  ArrowRight: () => stops[stops.indexOf(from) + 1],
  Home: () => stops[0],
  End: () => stops.at(-1),
});
