// The graph is one tab stop, and arrows move a cursor among its parts.

import { create } from "zustand";
import { consumersOf, findOp, nodeId, operandsOf, producerOf } from "../document/queries";
import type { GraphDocument, Subject } from "../document/types";
import { largestBy } from "../lib/collections";
import type { Box } from "../ui/canvas";
import type { GraphNode } from "./model";

/** Parts are known by the `nodeId` of their subject. */
interface Cursor {
  /** The part that Tab reaches. */
  at?: string;
  /** A part that is to take the focus as soon as it is drawn. */
  wanted?: string;
  renaming?: string;
}

export const useCursor = create<Cursor>(() => ({}));

export function focusPart(subject: Subject | undefined) {
  if (subject) useCursor.setState({ at: nodeId(subject), wanted: nodeId(subject) });
}

export interface Stop {
  id: string;
  subject: Subject;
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
function wiredTo(graph: GraphDocument, { kind, name }: Subject, down: boolean): Subject[] {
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
