import { Graph, layout } from "@dagrejs/dagre";
import type { Point } from "../document/types";
import { own } from "../lib/collections";
import { type GraphNode, positionKey, type Wire } from "./model";

const NODE_GAP = 14;
const RANK_GAP = 40;
/** Dagre recurses, and is slow on the main thread, beyond about this many nodes. */
const MOST_NODES_FOR_DAGRE = 300;

type Positions = Map<string, Point>;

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

function byDagre(nodes: GraphNode[], wires: Wire[]): Positions {
  const graph = new Graph().setGraph({ nodesep: NODE_GAP, ranksep: RANK_GAP });
  for (const node of nodes) graph.setNode(node.id, sizeOf(node));
  for (const { source, target } of wires) graph.setEdge(source, target, {});
  layout(graph, { constraints: operandOrder(wires) });
  return new Map(
    nodes.map(({ id }) => {
      const { x, y, width, height } = graph.node(id);
      return [id, { x: x - width / 2, y: y - height / 2 }];
    }),
  );
}

/** One op to a row in the file's order, each under a row of the tensors that it is first to use. */
function bySchedule(nodes: GraphNode[], wires: Wire[]): Positions {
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
  return positions;
}

/** Top to bottom. A node that the user placed stays where it is. */
export function layOut(nodes: GraphNode[], wires: Wire[], placed?: Record<string, Point>) {
  const automatic = (nodes.length > MOST_NODES_FOR_DAGRE ? bySchedule : byDagre)(nodes, wires);
  return nodes.map((node) => ({
    ...node,
    position: own(placed, positionKey(node)) ?? automatic.get(node.id) ?? node.position,
  }));
}
