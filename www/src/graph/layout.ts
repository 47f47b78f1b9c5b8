import { Graph, layout } from "@dagrejs/dagre";
import type { Point } from "../document/types";
import { own } from "../lib/collections";
import { type GraphNode, positionKey, type Wire } from "./model";

const NODE_GAP = 14;
const RANK_GAP = 40;
/** Dagre recurses, and is slow on the main thread, beyond about this many nodes. */
const MOST_NODES_FOR_DAGRE = 300;

type Positions = Map<string, Point>;

interface Layout {
  positions: Positions;
  /** The points that take a wire round the nodes in its way. */
  route?: (wire: Wire) => Point[];
}

const sizeOf = ({ width = 0, height = 0 }: GraphNode) => ({ width, height });

/** Dagre knows nothing of ports. An operand's first use decides its side, so no two rules clash. */
function operandOrder(wires: Wire[]) {
  const seen = new Set<string>();
  return wires.flatMap(({ source, target }, index) => {
    const previous = wires[index - 1];
    const isFirstUse = !seen.has(source);
    seen.add(source);
    return isFirstUse && previous?.target === target
      ? [{ left: previous.source, right: source }]
      : [];
  });
}

function byDagre(nodes: GraphNode[], wires: Wire[]): Layout {
  const graph = new Graph().setGraph({ nodesep: NODE_GAP, ranksep: RANK_GAP });
  for (const node of nodes) graph.setNode(node.id, sizeOf(node));
  for (const { source, target } of wires) graph.setEdge(source, target, {});
  layout(graph, { constraints: operandOrder(wires) });
  const positions: Positions = new Map(
    nodes.map(({ id }) => {
      const { x, y, width, height } = graph.node(id);
      return [id, { x: x - width / 2, y: y - height / 2 }];
    }),
  );
  // Between its ends, a route has a point in each gap and each row that it passes.
  const route = ({ source, target }: Wire): Point[] => {
    const between = graph.edge(source, target)?.points?.slice(1, -1) ?? [];
    return between.length > 1 ? between : [];
  };
  return { positions, route };
}

/** One op to a row in the file's order, each under a row of the tensors that it is first to use. */
function bySchedule(nodes: GraphNode[], wires: Wire[]): Layout {
  const sources = new Map(
    nodes.flatMap((node) => (node.type === "source" ? [[node.id, node]] : [])),
  );
  const incoming = Map.groupBy(wires, ({ target }) => target);
  const positions: Positions = new Map();
  let y = 0;
  const addRow = (all: GraphNode[]) => {
    const row = [...new Set(all)].filter(({ id }) => !positions.has(id));
    let x = -row.reduce((sum, node) => sum + sizeOf(node).width + NODE_GAP, -NODE_GAP) / 2;
    for (const node of row) {
      positions.set(node.id, { x, y });
      x += sizeOf(node).width + NODE_GAP;
    }
    if (row[0]) y += sizeOf(row[0]).height + RANK_GAP;
  };
  for (const op of nodes.filter(({ type }) => type === "op")) {
    addRow((incoming.get(op.id) ?? []).flatMap(({ source }) => sources.get(source) ?? []));
    addRow([op]);
  }
  addRow([...sources.values()]);
  return { positions };
}

export function boundsOf(nodes: GraphNode[]) {
  const x = Math.min(...nodes.map(({ position }) => position.x));
  const y = Math.min(...nodes.map(({ position }) => position.y));
  const right = Math.max(...nodes.map((node) => node.position.x + sizeOf(node).width));
  const bottom = Math.max(...nodes.map((node) => node.position.y + sizeOf(node).height));
  return { x, y, width: right - x, height: bottom - y };
}

function overlap(a: GraphNode, b: GraphNode) {
  const both = boundsOf([a, b]);
  const [first, second] = [sizeOf(a), sizeOf(b)];
  return both.width < first.width + second.width && both.height < first.height + second.height;
}

/** A new tensor goes in the top row and a new op under the rest, each clear of other nodes. */
function among(placed: GraphNode[], nodes: GraphNode[]): Layout {
  const settled = new Map(placed.map((node) => [node.id, node]));
  for (const node of nodes.filter(({ id }) => !settled.has(id))) {
    const others = [...settled.values()];
    const { x, y, width, height } = boundsOf(others);
    const below = { x: x + (width - sizeOf(node).width) / 2, y: y + height + RANK_GAP };
    const moved = { ...node, position: node.type === "op" ? below : { x, y } };
    for (const other of others.toSorted((a, b) => a.position.x - b.position.x)) {
      if (overlap(other, moved))
        moved.position.x = other.position.x + sizeOf(other).width + NODE_GAP;
    }
    settled.set(node.id, moved);
  }
  return { positions: new Map([...settled].map(([id, { position }]) => [id, position])) };
}

/** Top to bottom, until the user moves a node. From then on the layout moves none. */
export function layOut(nodes: GraphNode[], wires: Wire[], chosen?: Record<string, Point>) {
  const placed = nodes.flatMap((node) => {
    const position = own(chosen, positionKey(node));
    return position ? [{ ...node, position }] : [];
  });
  const automatic = nodes.length > MOST_NODES_FOR_DAGRE ? bySchedule : byDagre;
  const { positions, route } = placed.length > 0 ? among(placed, nodes) : automatic(nodes, wires);
  return {
    nodes: nodes.map((node) => ({ ...node, position: positions.get(node.id) ?? node.position })),
    wires: wires.map((wire) => ({
      ...wire,
      data: wire.data && { ...wire.data, via: route?.(wire) },
    })),
  };
}
