import { Graph, layout } from "@dagrejs/dagre";
import type { PageData, Point } from "../document/types";
import { own } from "../lib/collections";
import { type Box, boundsOf } from "../ui/canvas";
import { nested } from "./nesting";
import { type GraphNode, positionKey, type Wire } from "./parts";
import { inRows, type Layout, type Link, NODE_GAP, RANK_GAP, type Sized, sum } from "./rows";
import type { Folds } from "./scopes";

/** Dagre draws better, but its time grows quickly with the nodes and with the length of wires. */
const MOST_NODES_FOR_DAGRE = 30;
const WIDEST_PAIR = 640;

export const boxOf = ({ position, width = 0, height = 0 }: GraphNode): Box => ({
  ...position,
  width,
  height,
});

/** Dagre knows nothing of ports. An operand's first use decides its side, so no two rules clash. */
function operandOrder(links: Link[]) {
  const seen = new Set<string>();
  return links.flatMap(({ source, target }, index) => {
    const previous = links[index - 1];
    const isFirstUse = !seen.has(source);
    seen.add(source);
    return isFirstUse && previous?.target === target
      ? [{ left: previous.source, right: source }]
      : [];
  });
}

function byDagre(nodes: Sized[], links: Link[]): Layout {
  const graph = new Graph().setGraph({ nodesep: NODE_GAP, edgesep: 8, ranksep: RANK_GAP });
  for (const { id, width, height } of nodes) graph.setNode(id, { width, height });
  for (const { source, target } of links) graph.setEdge(source, target, {});
  layout(graph, { constraints: operandOrder(links) });
  const rowHeights = new Map<number, number>();
  for (const { id, height } of nodes) {
    const { y } = graph.node(id);
    rowHeights.set(y, Math.max(height, rowHeights.get(y) ?? 0));
  }
  const positions = new Map(
    nodes.map(({ id }) => {
      const { x, y, width, height } = graph.node(id);
      return [id, { x: Math.round(x - width / 2), y: Math.round(y - height / 2) }];
    }),
  );
  // A wire goes straight down through each row that it passes, and bends only between rows.
  const route = ({ source, target }: Link): Point[] =>
    (graph.edge(source, target)?.points?.slice(1, -1) ?? []).flatMap(({ x, y }: Point) => {
      const height = rowHeights.get(y);
      return height ? [-height / 2, height / 2].map((offset) => ({ x, y: y + offset })) : [];
    });
  return { positions, route };
}

/** The last layouts of the forward graph and of its gradients. */
const recent = new Map<boolean, { key: string; layout: Layout }>();

/** Most edits change no size and no wire, and so cost no layout. */
function automatic(nodes: Sized[], links: Link[], derived: boolean): Layout {
  const key = JSON.stringify([nodes, links]);
  const method = nodes.length > MOST_NODES_FOR_DAGRE ? inRows : byDagre;
  const last = recent.get(derived);
  const made = last?.key === key ? last : { key, layout: method(nodes, links) };
  recent.set(derived, made);
  return made.layout;
}

/** A new node goes under what it reads, or else above what reads it, and clear of the others. */
function among(placed: Map<string, Box>, nodes: Sized[], links: Link[]): Layout {
  const boxes = new Map(placed);
  const incoming = Map.groupBy(links, ({ target }) => target);
  const outgoing = Map.groupBy(links, ({ source }) => source);
  const corner = boundsOf([...placed.values()]);
  for (const { id, width, height } of nodes.filter((node) => !placed.has(node.id))) {
    const read = (incoming.get(id) ?? []).flatMap(({ source }) => boxes.get(source) ?? []);
    const readers = (outgoing.get(id) ?? []).flatMap(({ target }) => boxes.get(target) ?? []);
    const near = read.length > 0 ? read : readers;
    const box = { x: corner.x, y: corner.y, width, height };
    if (near.length > 0) {
      const span = boundsOf(near);
      box.x = Math.round(sum(near.map((one) => one.x + (one.width - width) / 2)) / near.length);
      box.y = near === read ? span.y + span.height + RANK_GAP : span.y - RANK_GAP - height;
    }
    const level = [...boxes.values()].filter((b) => b.y < box.y + height && box.y < b.y + b.height);
    for (const other of level.sort((a, b) => a.x - b.x)) {
      const clear = other.x + other.width + NODE_GAP;
      if (other.x < box.x + width + NODE_GAP && box.x < clear) box.x = clear;
    }
    boxes.set(id, box);
  }
  return { positions: new Map([...boxes].map(([id, { x, y }]) => [id, { x, y }])) };
}

/** Moves the gradients beside the forward graph if a pane can show both, and otherwise under it. */
function offsetFrom(forward: Box, backward: Box): Point {
  const corner =
    forward.width + backward.width <= WIDEST_PAIR
      ? { x: forward.x + forward.width + RANK_GAP, y: forward.y }
      : {
          x: forward.x + (forward.width - backward.width) / 2,
          y: forward.y + forward.height + RANK_GAP,
        };
  return { x: Math.round(corner.x - backward.x), y: corner.y - backward.y };
}

/** A graph that starts with one tensor has it straight above the port that reads it. */
function withStraightStart(layout: Layout, nodes: GraphNode[], wires: Wire[]): Layout {
  const fed = new Set(wires.map(({ target }) => target));
  const [start, ...others] = nodes.filter(({ id }) => !fed.has(id));
  const [wire, ...more] = wires.filter(({ source }) => source === start?.id);
  if (start?.type !== "source" || !wire || others.length + more.length > 0) return layout;
  const port = nodes
    .find(({ id }) => id === wire.target)
    ?.handles?.find(({ type, id }) => type === "target" && id === wire.targetHandle);
  const [from, to] = [layout.positions.get(start.id), layout.positions.get(wire.target)];
  if (!port || !from || !to) return layout;
  const x = to.x + port.x + ((port.width ?? 0) - (start.width ?? 0)) / 2;
  return { ...layout, positions: new Map(layout.positions).set(start.id, { ...from, x }) };
}

interface Arranged {
  nodes: GraphNode[];
  route: (wire: Wire) => Point[];
  /** The user has said where it goes. */
  isPlaced?: boolean;
}

const moved = ({ x, y }: Point, by: Point) => ({ x: x + by.x, y: y + by.y });

/** Until the user moves a node. From then on the layout moves none. */
function flat(nodes: GraphNode[], wires: Wire[], placed: Map<string, Box>): Arranged {
  const sized = nodes.map(({ id, width = 0, height = 0 }) => ({ id, width, height }));
  const links = wires.map(({ source, target }) => ({ source, target }));
  const isPlaced = nodes.some(({ id }) => placed.has(id));
  const { positions, route } = isPlaced
    ? among(placed, sized, links)
    : withStraightStart(automatic(sized, links, nodes[0]?.data.derived === true), nodes, wires);
  return {
    nodes: nodes.map((node) => ({ ...node, position: positions.get(node.id) ?? node.position })),
    route: (wire) => route?.(wire) ?? [],
    isPlaced,
  };
}

/** Folding moves every node, so one that the user has moved keeps its distance from its place. */
function withOffsets({ nodes, route }: Arranged, offsets: PageData["offsets"]): Arranged {
  const offsetOf = (node: GraphNode) => node.type !== "frame" && own(offsets, positionKey(node));
  const away = new Set(nodes.filter(offsetOf).map(({ id }) => id));
  return {
    nodes: nodes.map((node) => {
      const by = offsetOf(node);
      return by ? { ...node, position: moved(node.position, by) } : node;
    }),
    route: (wire) => (away.has(wire.source) || away.has(wire.target) ? [] : route(wire)),
  };
}

/**
 * Top to bottom. The gradients are laid out apart and go beside or under the forward graph, so
 * that they leave it as it was.
 */
export function layOut(nodes: GraphNode[], wires: Wire[], folds: Folds, ui: PageData) {
  const placed = new Map(
    nodes.flatMap((node) => {
      const position = own(ui.positions, positionKey(node));
      return position ? [[node.id, boxOf({ ...node, position })] as const] : [];
    }),
  );
  const drawn: GraphNode[] = [];
  const routes = new Map<Wire, Point[]>();
  let forward: Box | undefined;
  for (const derived of [false, true]) {
    const members = nodes.filter(({ data }) => data.derived === derived);
    if (members.length === 0) continue;
    const ids = new Set(members.map(({ id }) => id));
    const inner = wires.filter(({ source, target }) => ids.has(source) && ids.has(target));
    const open = folds.open.filter((scope) => scope.derived === derived);
    const made =
      folds.tree.scopes.length > 0
        ? withOffsets(nested(members, inner, open), ui.offsets)
        : flat(members, inner, placed);
    const bounds = boundsOf(made.nodes.map(boxOf));
    const by = forward && !made.isPlaced ? offsetFrom(forward, bounds) : { x: 0, y: 0 };
    forward = bounds;
    for (const node of made.nodes) drawn.push({ ...node, position: moved(node.position, by) });
    for (const wire of inner)
      routes.set(
        wire,
        made.route(wire).map((point) => moved(point, by)),
      );
  }
  return {
    nodes: drawn,
    wires: wires.map((wire) => ({
      ...wire,
      data: wire.data && { ...wire.data, via: routes.get(wire) },
    })),
  };
}
