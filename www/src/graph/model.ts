// What the editor draws, worked out from the document and from the engine's check of it.

import { type Edge, type Node, Position } from "@xyflow/react";
import type { OpSchema, Problem, Validation } from "tilescope";
import { nodeId, operandsOf } from "../document/queries";
import type { GraphDocument, OpEntry, Point } from "../document/types";
import { own } from "../lib/collections";
import { shortType } from "../lib/format";
import { subjectOf } from "../state/actions";

export type TensorLabel = {
  name: string;
  /** Undefined while the op that makes it has a problem. */
  type?: string;
  kind: string;
  isOutput: boolean;
  faulty: boolean;
  width: number;
};

export type OpLabel = {
  entry: OpEntry;
  summary: string;
  ports: { name: string; wired: boolean; optional: boolean }[];
  results: TensorLabel[];
  faulty: boolean;
  cardWidth: number;
};

export type SourceNode = Node<TensorLabel, "source">;
export type OpNode = Node<OpLabel, "op">;
export type GraphNode = SourceNode | OpNode;
export type Wire = Edge<{ op: string; operand: string; tensor: string; via?: Point[] }>;

// Sizes are worked out here, not read from the page, so that the layout is right on the first frame.
// graph.css uses the same heights, gap and fonts.
const TENSOR_HEIGHT = 40;
const OP_HEIGHT = 118;
const RESULT_GAP = 8;
const HANDLE_SIZE = 9;

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
const { fontFamily } = getComputedStyle(document.documentElement);

function textWidth(text: string, font: string) {
  if (!ruler) return 0;
  ruler.font = `${font} ${fontFamily}`;
  // The page's figures are tabular, and so as wide as a zero.
  return ruler.measureText(text.replace(/\d/g, "0")).width;
}

const widthOf = (least: number, ...lines: number[]) =>
  Math.round(Math.min(Math.max(least, ...lines), 260));

/** Handle ids are numbers, as React Flow puts them in CSS selectors and names may hold anything. */
export const handleId = (index: number) => String(index);

/** Given the handles beforehand, React Flow need not mount a node that is out of view. */
const handleAt = (type: "source" | "target", index: number, x: number, y: number) => ({
  type,
  id: handleId(index),
  position: type === "source" ? Position.Bottom : Position.Top,
  x: x - HANDLE_SIZE / 2,
  y: y - HANDLE_SIZE / 2,
  width: HANDLE_SIZE,
  height: HANDLE_SIZE,
});

function sizeOp({ ports, results, cardWidth }: OpLabel) {
  const widthOfFirst = (count: number) =>
    results.slice(0, count).reduce((sum, result) => sum + result.width + RESULT_GAP, 0);
  const resultsWidth = widthOfFirst(results.length) - RESULT_GAP;
  const width = Math.max(cardWidth, resultsWidth);
  const handles = [
    ...ports.map((_, index) =>
      handleAt("target", index, width / 2 + cardWidth * ((index + 0.5) / ports.length - 0.5), 0),
    ),
    ...results.map((result, index) =>
      handleAt(
        "source",
        index,
        (width - resultsWidth + result.width) / 2 + widthOfFirst(index),
        OP_HEIGHT,
      ),
    ),
  ];
  return { width, height: OP_HEIGHT, handles };
}

export function describeGraph(
  graph: GraphDocument,
  schemas: OpSchema[],
  validation: Validation | undefined,
  problems: Problem[],
): { nodes: GraphNode[]; wires: Wire[] } {
  const inferred = new Map(validation?.tensors.map((tensor) => [tensor.name, tensor]));
  const faulty = new Set(problems.flatMap((p) => subjectOf(p, graph) ?? []).map(nodeId));
  const outputs = new Set(graph.outputs);
  const read = new Set(graph.ops.flatMap(operandsOf));
  const origins = new Map<string, { source: string; sourceHandle: string }>();

  function label(name: string, kind: string, known = inferred.get(name)): TensorLabel {
    const type = known && `${shortType(known.dtype)} [${known.shape.join(",")}]`;
    const isOutput = outputs.has(name);
    const tag = isOutput ? "output" : kind === "result" ? "" : kind;
    const firstLine = textWidth(name, "600 13px") + (tag ? textWidth(tag, "10.5px") + 5 : 0);
    // A result that nothing reads gives up room first.
    const isIdle = kind === "result" && !isOutput && !read.has(name);
    const nameWidth = isIdle ? Math.min(firstLine, 90) : firstLine;
    const width = widthOf(64, nameWidth + 26, textWidth(type ?? "", "11px") + 26);
    return { name, type, kind: tag, isOutput, width, faulty: faulty.has(`tensor:${name}`) };
  }

  // React Flow puts node ids in selectors too.
  const flowId = (kind: "op" | "tensor", name: string) =>
    encodeURIComponent(nodeId({ kind, name }));
  const position = { x: 0, y: 0 };

  const sources = graph.tensors.map((entry): SourceNode => {
    const id = flowId("tensor", entry.name);
    const data = label(entry.name, entry.kind, entry);
    origins.set(entry.name, { source: id, sourceHandle: handleId(0) });
    const handles = [handleAt("source", 0, data.width / 2, TENSOR_HEIGHT)];
    return {
      id,
      type: "source",
      data,
      position,
      width: data.width,
      height: TENSOR_HEIGHT,
      handles,
    };
  });

  const ops = graph.ops.map((entry): OpNode => {
    const id = flowId("op", entry.name);
    const declared = schemas.find(({ name }) => name === entry.op)?.operands ?? [];
    const ports = [
      ...new Set([...declared.map(({ name }) => name), ...Object.keys(entry.inputs)]),
    ].map((name) => ({
      name,
      wired: own(entry.inputs, name) !== undefined,
      optional: declared.find((operand) => operand.name === name)?.optional ?? false,
    }));
    const results = entry.outputs.map((name, index) => {
      origins.set(name, { source: id, sourceHandle: handleId(index) });
      return label(name, "result");
    });
    const summary = [
      ...(entry.name === entry.op ? [] : [entry.name]),
      ...Object.entries(entry.attrs ?? {}).map(([key, value]) => `${key} ${JSON.stringify(value)}`),
    ]
      .join(" · ")
      .replaceAll('"', "");
    const cardWidth = widthOf(
      140,
      textWidth(entry.op, "600 13.5px") + 44,
      textWidth(summary, "11px") + 24,
      ...ports.map(({ name }) => ports.length * (textWidth(name, "10px") + 16)),
    );
    const data = {
      entry,
      summary,
      ports,
      results,
      cardWidth,
      faulty: faulty.has(`op:${entry.name}`),
    };
    return {
      id,
      type: "op",
      data,
      position,
      ...sizeOp(data),
    };
  });

  const wires = ops.flatMap(({ id: target, data: { entry, ports } }) =>
    ports.flatMap(({ name: operand }, port) =>
      [own(entry.inputs, operand) ?? []].flat().flatMap((tensor, index): Wire[] => {
        const origin = origins.get(tensor);
        if (!origin) return [];
        const id = `${target}/${port}/${index}`;
        const ariaLabel = `${tensor} to ${operand} of ${entry.name}`;
        const data = { op: entry.name, operand, tensor };
        return [{ id, ...origin, target, targetHandle: handleId(port), ariaLabel, data }];
      }),
    ),
  );
  return { nodes: [...sources, ...ops], wires };
}

/** The key of a node in the document's positions. */
export const positionKey = (node: { id: string }) => decodeURIComponent(node.id);

export const tensorAt = (node: GraphNode | undefined, handle: string | null | undefined) =>
  node?.type === "op" ? node.data.results[Number(handle)]?.name : node?.data.name;
