// What each key does in the graph.

import { findOp, operandsOf } from "../document/queries";
import type { Point, Subject } from "../document/types";
import { isDerived, remove } from "../state/actions";
import { currentWholeGraph } from "../state/document";
import { toggleScope } from "../state/folding";
import { focusPart, movesFrom, type Stop, useCursor } from "./cursor";
import { placeOf } from "./parts";
import { type Drawing, moveNode, toggleFolding } from "./useDrawing";

const NUDGE = 16;
const NUDGES: Record<string, Point> = {
  ArrowUp: { x: 0, y: -NUDGE },
  ArrowDown: { x: 0, y: NUDGE },
  ArrowLeft: { x: -NUDGE, y: 0 },
  ArrowRight: { x: NUDGE, y: 0 },
};

/** What the list of choices is opened for. */
export type Request =
  { to: "add"; operand?: string; opsOnly?: boolean } | { to: "wire"; subject: Subject };

export interface Editor {
  drawing: Drawing;
  open: (request: Request) => void;
  reveal: (stop: Stop) => void;
  steer: () => void;
}

/** The cursor goes to the part before, so that the keyboard keeps its place. */
function removeAt(stop: Stop, subject: Subject, { drawing: { stops }, reveal }: Editor) {
  const { ports = [] } = stop.node.type === "op" ? stop.node.data : {};
  const isFolded = ports.some(({ weight }) => weight?.subject === stop.subject);
  const stays = (other: Stop) => (isFolded ? other !== stop : other.node !== stop.node);
  const next = stops.slice(0, stops.indexOf(stop)).findLast(stays) ?? stops.find(stays);
  if (!remove(subject) || !next) return;
  reveal(next);
  focusPart(next.subject);
}

function foldAround({ node: { data } }: Stop) {
  if (!data.within) return;
  toggleScope(data.within.id, false);
  focusPart(placeOf(data.within));
}

/** The keys that act on the part under the cursor. */
export function keysAt(stop: Stop, editor: Editor, shift: boolean): Record<string, () => void> {
  const { drawing, open, reveal, steer } = editor;
  const { subject, node } = stop;
  const graph = currentWholeGraph();
  if (shift) {
    const nudge = (by: Point) => () => {
      steer();
      moveNode(drawing, node, { x: node.position.x + by.x, y: node.position.y + by.y });
    };
    return Object.fromEntries(Object.entries(NUDGES).map(([key, by]) => [key, nudge(by)]));
  }
  const go = (find: () => Stop | undefined) => () => {
    const to = find() ?? stop;
    reveal(to);
    focusPart(to.subject);
  };
  const moves = Object.entries(movesFrom(graph, drawing.stops, stop));
  const moving = Object.fromEntries(moves.map(([key, find]) => [key, go(find)]));
  if (subject.kind === "scope") return { ...moving, f: () => foldAround(stop) };
  const op = subject.kind === "op" ? findOp(graph, subject.name) : undefined;
  return {
    ...moving,
    a: () => open({ to: "add", operand: op ? op.outputs[0] : subject.name }),
    w: () => open({ to: "wire", subject }),
    u: () => toggleFolding(op ? operandsOf(op) : [subject.name]),
    f: () => foldAround(stop),
    F2: () => isDerived(subject) || useCursor.setState({ renaming: stop.id }),
    Delete: () => removeAt(stop, subject, editor),
    Backspace: () => removeAt(stop, subject, editor),
  };
}
