// Lays out a graph with scopes. Each unfolded scope is laid out by itself, and is then one node of
// the scope around it. A wire crosses a frame at a gate, which keeps a lane free for it inside.

import type { Point } from "../document/types";
import { type Box, boundsOf } from "../ui/canvas";
import { textWidth } from "./measure";
import { type FrameNode, flowId, type GraphNode, placeOf, type Wire } from "./parts";
import { inRows, type Layout, type Link, type Sized } from "./rows";
import { lineOf, type Scope } from "./scopes";

const FRAME_PADDING = 16;
/** Room for the label, in a frame that no wire enters. */
const HEAD_ROOM = 32;
const GATE_WIDTH = 8;
const LABEL_HEIGHT = 24;

/** The contents of a frame, or of the whole drawing. */
interface Level {
  members: Map<string, Sized>;
  links: Link[];
  layout: Layout;
  /** Of its contents and its frame, in its own coordinates. */
  bounds: Box;
  /** From those to the drawing's. */
  shift: Point;
}

const labelWidth = ({ label }: Scope) => textWidth(label, "600 12px") + 38;
const idOf = (scope: Scope) => flowId(placeOf(scope));
const plus = (a: Point, b: Point) => ({ x: a.x + b.x, y: a.y + b.y });

function arrange(level: Level, scope: Scope | undefined) {
  const members = [...level.members.values()];
  const layout = inRows(members, level.links);
  const lanes = level.links.flatMap((link) => layout.route?.(link) ?? []);
  const { x, y, width, height } = boundsOf([
    ...members.map((member) => ({ x: 0, y: 0, ...member, ...layout.positions.get(member.id) })),
    ...lanes.map((point) => ({ ...point, width: 0, height: 0 })),
  ]);
  const above = members.some(({ gate }) => gate === "top") ? 0 : HEAD_ROOM;
  const below = members.some(({ gate }) => gate === "bottom") ? 0 : FRAME_PADDING;
  // The label sits on the frame's top edge, clear of a wire down the middle.
  const across = Math.max(width + 2 * FRAME_PADDING, scope ? 2 * labelWidth(scope) + 36 : 0);
  level.layout = layout;
  level.bounds = {
    x: x - Math.round((across - width) / 2),
    y: y - above,
    width: across,
    height: height + above + below,
  };
}

function frameNode(scope: Scope, { bounds, shift }: Level): FrameNode {
  const subject = placeOf(scope);
  const width = labelWidth(scope);
  const box = { x: 8, y: -LABEL_HEIGHT / 2, width, height: LABEL_HEIGHT };
  return {
    id: idOf(scope),
    type: "frame",
    data: {
      subject,
      scope,
      derived: scope.derived,
      width,
      within: scope.parent,
      boxes: [{ subject, box }],
    },
    position: plus(bounds, shift),
    width: bounds.width,
    height: bounds.height,
    draggable: false,
    selectable: false,
    handles: [],
  };
}

/** `open` has each scope before those inside it. */
export function nested(nodes: GraphNode[], wires: Wire[], open: Scope[]) {
  const levels = new Map<Scope | undefined, Level>();
  for (const scope of [undefined, ...open]) {
    const bounds = { x: 0, y: 0, width: 0, height: 0 };
    levels.set(scope, {
      members: new Map(),
      links: [],
      layout: { positions: new Map() },
      bounds,
      shift: bounds,
    });
  }
  const levelOf = (scope: Scope | undefined) => levels.get(scope) as Level;
  const byId = new Map(nodes.map((node) => [node.id, node]));
  for (const { id, width = 0, height = 0, data } of nodes) {
    levelOf(data.within).members.set(id, { id, width, height });
  }

  /** Out through the frames around its source, and in through those around its target. */
  function legsOf({ source, sourceHandle, target }: Wire) {
    const [from = [], to = []] = [source, target].map((id) => lineOf(byId.get(id)?.data.within));
    const shared = from.filter((scope, depth) => to[depth] === scope).length;
    const legs: { level: Level; link: Link }[] = [];
    let at = source;
    function go(scope: Scope | undefined, next: string) {
      const [level, link] = [levelOf(scope), { source: at, target: next }];
      level.links.push(link);
      legs.push({ level, link });
    }
    function gateOf(scope: Scope, gate: "top" | "bottom") {
      const id = `${gate} ${source} ${sourceHandle}`;
      levelOf(scope).members.set(id, { id, width: GATE_WIDTH, height: 0, gate });
      return id;
    }
    for (const scope of from.slice(shared).reverse()) {
      go(scope, gateOf(scope, "bottom"));
      at = idOf(scope);
    }
    for (const scope of to.slice(shared)) {
      go(scope.parent, idOf(scope));
      at = gateOf(scope, "top");
    }
    go(to.at(-1), target);
    return legs;
  }
  const legs = new Map(wires.map((wire) => [wire.id, legsOf(wire)]));

  for (const scope of open.toReversed()) {
    arrange(levelOf(scope), scope);
    const { width, height } = levelOf(scope).bounds;
    levelOf(scope.parent).members.set(idOf(scope), { id: idOf(scope), width, height });
  }
  arrange(levelOf(undefined), undefined);
  const cornerOf = ({ layout, shift }: Level, id: string) =>
    plus(layout.positions.get(id) ?? { x: 0, y: 0 }, shift);
  for (const scope of open) {
    const level = levelOf(scope);
    const { x, y } = cornerOf(levelOf(scope.parent), idOf(scope));
    level.shift = { x: x - level.bounds.x, y: y - level.bounds.y };
  }

  function route(wire: Wire): Point[] {
    const node = byId.get(wire.source);
    const handle = node?.handles?.find(
      ({ type, id }) => type === "source" && id === wire.sourceHandle,
    );
    if (!node || !handle) return [];
    const start = plus(cornerOf(levelOf(node.data.within), node.id), handle);
    let last = { x: start.x + (handle.width ?? 0) / 2, y: start.y + (handle.height ?? 0) };
    const points: Point[] = [];
    function pass(point: Point) {
      points.push(point);
      last = point;
    }
    for (const { level, link } of legs.get(wire.id) ?? []) {
      const { layout, shift, members } = level;
      const gate = (id: string) =>
        members.get(id)?.gate && pass(plus(cornerOf(level, id), { x: GATE_WIDTH / 2, y: 0 }));
      gate(link.source);
      const floor = (layout.floorOf?.(link.source) ?? 0) + shift.y;
      if (floor > last.y) pass({ x: last.x, y: floor });
      for (const point of layout.route?.(link) ?? []) pass(plus(point, shift));
      gate(link.target);
    }
    return points;
  }

  return {
    nodes: [
      ...open.map((scope) => frameNode(scope, levelOf(scope))),
      ...nodes.map((node) => ({ ...node, position: cornerOf(levelOf(node.data.within), node.id) })),
    ] as GraphNode[],
    route,
  };
}
