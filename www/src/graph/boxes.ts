// Parts as nodes: their sizes, their handles, and the wires between them.

import { operandsOf } from "../document/queries";
import type { Box } from "../ui/canvas";
import {
  FOLDED_HEIGHT,
  handleId,
  handleOf,
  inRow,
  OTHERS_WIDTH,
  RESULT_GAP,
  STEM_HEIGHT,
  TENSOR_HEIGHT,
} from "./measure";
import {
  type FoldedNode,
  type FoldedPart,
  flowId,
  type GraphNode,
  type OpNode,
  type OpPart,
  resultsOf,
  type SourceNode,
  type TensorPart,
  type Wire,
} from "./parts";
import { sum } from "./rows";
import type { Scope } from "./scopes";

const ORIGIN = { x: 0, y: 0 };

const widths = (parts: { width: number }[]) => parts.map((part) => part.width);

export function sourceNode(part: TensorPart, within?: Scope): SourceNode {
  const { subject, width } = part;
  const box = { ...ORIGIN, width, height: TENSOR_HEIGHT };
  return {
    id: flowId(subject),
    type: "source",
    data: { ...part, within, boxes: [{ subject, box }] },
    position: ORIGIN,
    width,
    height: TENSOR_HEIGHT,
    handles: [box].map(handleOf("source")),
  };
}

/** A card with pills of these widths hanging from it. */
function hanging(card: { width: number; height: number }, pillWidths: number[]) {
  const width = Math.max(card.width, sum(pillWidths) + RESULT_GAP * (pillWidths.length - 1));
  const top = card.height + STEM_HEIGHT;
  return {
    size: { width, height: pillWidths.length > 0 ? top + TENSOR_HEIGHT : card.height },
    face: { x: (width - card.width) / 2, y: 0, width: card.width, height: card.height },
    pills: inRow(pillWidths, RESULT_GAP, width, top, TENSOR_HEIGHT),
  };
}

const pillBoxes = (results: TensorPart[], pills: Box[]) =>
  results.map(({ subject }, at) => ({ subject, box: pills[at] as Box }));

export function opNode(card: OpPart, within?: Scope): OpNode {
  const { subject, ports, results, height } = card;
  const { size, face, pills } = hanging(card, widths(results));
  const portBoxes = inRow(widths(ports), 0, size.width, 0, height);
  const boxes = [
    { subject, box: face },
    ...portBoxes.flatMap((box, at) => {
      const weight = ports[at]?.weight;
      return weight ? [{ subject: weight.subject, box }] : [];
    }),
    ...pillBoxes(results, pills),
  ];
  return {
    id: flowId(subject),
    type: "op",
    data: { ...card, within, boxes },
    position: ORIGIN,
    ...size,
    handles: [...portBoxes.map(handleOf("target")), ...pills.map(handleOf("source"))],
  };
}

export function foldedNode(card: FoldedPart): FoldedNode {
  const { subject, scope, results, others, width } = card;
  const pillWidths = [...widths(results), ...(others.length > 0 ? [OTHERS_WIDTH] : [])];
  const { size, face, pills } = hanging({ width, height: FOLDED_HEIGHT }, pillWidths);
  return {
    id: flowId(subject),
    type: "folded",
    data: {
      ...card,
      within: scope.parent,
      boxes: [{ subject, box: face }, ...pillBoxes(results, pills)],
    },
    position: ORIGIN,
    ...size,
    handles: [...[face].map(handleOf("target")), ...pills.map(handleOf("source"))],
  };
}

type Origin = Pick<Wire, "source" | "sourceHandle">;

function originsOf(nodes: GraphNode[]): Map<string, Origin> {
  const origins = new Map<string, Origin>();
  for (const node of nodes) {
    const results = resultsOf(node).map(({ subject }) => subject.name);
    const origin = (index: number) => ({ source: node.id, sourceHandle: handleId(index) });
    for (const [index, name] of results.entries()) origins.set(name, origin(index));
    if (node.type !== "folded") continue;
    for (const name of node.data.others) origins.set(name, origin(results.length));
  }
  return origins;
}

function wiresToOp({ id: target, data }: OpNode, origins: Map<string, Origin>): Wire[] {
  const op = data.entry.name;
  return data.ports.flatMap(({ operand, at, tensor, kept }, index) => {
    const origin = tensor !== undefined && origins.get(tensor);
    if (!origin) return [];
    return {
      id: `${target}/${index}`,
      ...origin,
      target,
      targetHandle: handleId(index),
      ariaLabel: `${tensor} to ${operand} of ${op}`,
      className: data.derived ? "backward" : undefined,
      data: { op, port: { operand, at }, tensor, faint: kept !== undefined },
    };
  });
}

/** One wire from each handle, however many ops inside read from it. */
function wiresToScope(
  { id: target, data }: FoldedNode,
  origins: Map<string, Origin>,
  isForward: (id: string) => boolean,
): Wire[] {
  const wires = new Map<string, Wire>();
  for (const tensor of data.scope.ops.flatMap(operandsOf)) {
    const origin = origins.get(tensor);
    if (!origin || origin.source === target) continue;
    const id = `${target}/${origin.source}/${origin.sourceHandle}`;
    wires.set(id, {
      id,
      ...origin,
      target,
      targetHandle: handleId(0),
      ariaLabel: `${tensor} to ${data.scope.path}`,
      className: data.derived ? "backward" : undefined,
      data: { tensor, faint: data.derived && isForward(origin.source) },
    });
  }
  return [...wires.values()];
}

export function wiresOf(nodes: GraphNode[]): Wire[] {
  const origins = originsOf(nodes);
  const forward = new Set(nodes.flatMap(({ id, data }) => (data.derived ? [] : id)));
  return nodes.flatMap((node) => {
    if (node.type === "op") return wiresToOp(node, origins);
    return node.type === "folded" ? wiresToScope(node, origins, (id) => forward.has(id)) : [];
  });
}
