// What the editor draws, worked out from the document and from the engine's check of it.

import type { Edge, Node } from "@xyflow/react";
import type { OpSchema, Problem, Validation } from "tilescope";
import { forwardName } from "../document/gradients";
import { foldedWeights, nodeId, operandsOf, opNames, tensorNames } from "../document/queries";
import type { GraphDocument, OpEntry, Point, Subject } from "../document/types";
import { own } from "../lib/collections";
import { shortType } from "../lib/format";
import { subjectOf } from "../state/actions";
import type { Box } from "../ui/canvas";
import {
  CARD_HEIGHT,
  handleId,
  handleOf,
  inRow,
  RESULT_GAP,
  STEM_HEIGHT,
  TENSOR_HEIGHT,
  textWidth,
  WEIGHTS_HEIGHT,
} from "./measure";
import { sum } from "./rows";

/** Something that can be focused and selected: an op's card, a tensor's pill or a folded weight. */
export type Part = {
  subject: Subject;
  /** Why the engine refuses it. */
  problem?: string;
  /** Made by the gradients switch, and so read-only. */
  derived: boolean;
  width: number;
};

export type TensorPart = Part & {
  text: string;
  /** Undefined while the op that makes it has a problem. */
  type?: string;
  tag: string;
};

export type Port = {
  name: string;
  state: "wired" | "optional" | "missing";
  width: number;
  weight?: TensorPart;
  /** A forward tensor that a derived op reads. Its long wire shows only while it is selected. */
  kept?: string;
};

export type OpPart = Part & {
  entry: OpEntry;
  summary: string;
  ports: Port[];
  results: TensorPart[];
  height: number;
};

/** Each part's box, within its node. */
type Boxes = { boxes: { subject: Subject; box: Box }[] };

export type SourceNode = Node<TensorPart & Boxes, "source">;
export type OpNode = Node<OpPart & Boxes, "op">;
export type GraphNode = SourceNode | OpNode;
export type Wire = Edge<{
  op: string;
  operand: string;
  tensor: string;
  faint: boolean;
  via?: Point[];
}>;

interface Known {
  /** The document, and the same with its gradients. */
  graph: GraphDocument;
  whole: GraphDocument;
  schemas: OpSchema[];
  validation: Validation | undefined;
  problems: Problem[];
}

/** React Flow puts node ids in selectors too. A lone surrogate cannot be encoded. */
const flowId = (subject: Subject) => encodeURIComponent(nodeId(subject).toWellFormed());

/** The key of a node in the document's positions. */
export const positionKey = (node: GraphNode) => nodeId(node.data.subject);

export const tensorAt = (node: GraphNode | undefined, handle: string | null | undefined) =>
  (node?.type === "op" ? node.data.results[Number(handle)] : node?.data)?.subject.name;

const chipWidth = (text: string) => Math.max(Math.min(textWidth(text, "600 11px"), 80) + 16, 26);

function summaryOf({ name, op, attrs, scope }: OpEntry, derived: boolean): string {
  if (derived) return `gradient of ${forwardName(scope) ?? name}`;
  const settings = Object.entries(attrs ?? {}).map(([key, to]) => `${key} ${JSON.stringify(to)}`);
  return [...(name === op ? [] : [name]), ...settings].join(" · ").replaceAll('"', "");
}

function sourceNode(part: TensorPart): SourceNode {
  const { subject, width } = part;
  const box = { x: 0, y: 0, width, height: TENSOR_HEIGHT };
  return {
    id: flowId(subject),
    type: "source",
    data: { ...part, boxes: [{ subject, box }] },
    position: { x: 0, y: 0 },
    width,
    height: TENSOR_HEIGHT,
    handles: [box].map(handleOf("source")),
  };
}

function opNode(card: OpPart): OpNode {
  const { subject, ports, results, height } = card;
  const widths = (parts: { width: number }[]) => parts.map((part) => part.width);
  const width = Math.max(card.width, sum(widths(results)) + RESULT_GAP * (results.length - 1));
  const portBoxes = inRow(widths(ports), 0, width, 0, height);
  const pills = inRow(widths(results), RESULT_GAP, width, height + STEM_HEIGHT, TENSOR_HEIGHT);
  const boxes = [
    { subject, box: { x: (width - card.width) / 2, y: 0, width: card.width, height } },
    ...portBoxes.flatMap((box, at) => {
      const weight = ports[at]?.weight;
      return weight ? [{ subject: weight.subject, box }] : [];
    }),
    ...results.map((result, at) => ({ subject: result.subject, box: pills[at] as Box })),
  ];
  return {
    id: flowId(subject),
    type: "op",
    data: { ...card, boxes },
    position: { x: 0, y: 0 },
    width,
    height: height + STEM_HEIGHT + TENSOR_HEIGHT,
    handles: [...portBoxes.map(handleOf("target")), ...pills.map(handleOf("source"))],
  };
}

function wiresOf(nodes: GraphNode[]): Wire[] {
  const origins = new Map(
    nodes.flatMap((node) =>
      (node.type === "op" ? node.data.results : [node.data]).map(
        ({ subject }, index) =>
          [subject.name, { source: node.id, sourceHandle: handleId(index) }] as const,
      ),
    ),
  );
  return nodes.flatMap(({ id: target, type, data }) =>
    type !== "op"
      ? []
      : data.ports.flatMap(({ name: operand, kept }, port) =>
          [own(data.entry.inputs, operand) ?? []].flat().flatMap((tensor, index): Wire[] => {
            const origin = origins.get(tensor);
            if (!origin) return [];
            const op = data.entry.name;
            return [
              {
                id: `${target}/${port}/${index}`,
                ...origin,
                target,
                targetHandle: handleId(port),
                ariaLabel: `${tensor} to ${operand} of ${op}`,
                className: data.derived ? "backward" : undefined,
                data: { op, operand, tensor, faint: kept !== undefined },
              },
            ];
          }),
        ),
  );
}

export function describeGraph({ graph, whole, schemas, validation, problems }: Known) {
  const specs = new Map(
    [...(validation?.tensors ?? []), ...whole.tensors].map((tensor) => [tensor.name, tensor]),
  );
  const faults = new Map(
    problems.flatMap((problem) => {
      const subject = subjectOf(problem, whole);
      return subject ? [[nodeId(subject), problem.message] as const] : [];
    }),
  );
  const forward = { op: new Set(opNames(graph)), tensor: new Set(tensorNames(graph)) };
  const outputs = new Set(whole.outputs);
  const read = new Set(whole.ops.flatMap(operandsOf));
  const folded = foldedWeights(graph);

  const partOf = (subject: Subject) => ({
    subject,
    problem: faults.get(nodeId(subject)),
    derived: !forward[subject.kind].has(subject.name),
  });

  function tensorPart(name: string): TensorPart {
    const part = partOf({ kind: "tensor", name });
    const spec = specs.get(name);
    const type = spec && `${shortType(spec.dtype)} [${spec.shape.join(",")}]`;
    const kind = spec && spec.kind !== "result" ? spec.kind : "";
    const tag = outputs.has(name) ? "output" : kind;
    // A derived result is named after the op that it hangs from, which says so already.
    const text = part.derived && !tag ? name.slice(name.lastIndexOf("/") + 1) : name;
    if (folded.has(name)) {
      return { ...part, text, type, tag, width: chipWidth(text) };
    }
    const title = textWidth(text, "600 13px") + (tag ? textWidth(tag, "10.5px") + 5 : 0);
    // A result that nothing reads gives up room first.
    const isMinor = !tag && (part.derived || !read.has(name));
    const pill = (isMinor ? Math.min(title, part.derived ? 170 : 110) : title) + 24;
    return { ...part, text, type, tag, width: Math.max(48, pill, textWidth(type ?? "", "11px")) };
  }

  function opPart(entry: OpEntry): OpPart {
    const part = partOf({ kind: "op", name: entry.name });
    const declared = schemas.find(({ name }) => name === entry.op)?.operands ?? [];
    const names = new Set([...declared.map(({ name }) => name), ...Object.keys(entry.inputs)]);
    const ports = [...names].flatMap((name): Port[] => {
      const tensor = own(entry.inputs, name);
      const optional = declared.find((operand) => operand.name === name)?.optional;
      const state = tensor !== undefined ? "wired" : optional ? "optional" : "missing";
      if (part.derived && state !== "wired") return [];
      if (part.derived && typeof tensor === "string" && forward.tensor.has(tensor)) {
        const width = Math.max(textWidth(name, "10px") + 14, chipWidth(tensor) + 8);
        return [{ name, state, width, kept: tensor }];
      }
      const weight = typeof tensor === "string" && folded.has(tensor) && tensorPart(tensor);
      const width = Math.max(textWidth(name, "10px") + 14, weight ? weight.width + 8 : 28);
      return [{ name, state, width, weight: weight || undefined }];
    });
    const summary = summaryOf(entry, part.derived);
    const portsWidth = sum(ports.map((port) => port.width));
    const texts = [textWidth(entry.op, "600 13.5px") + 44, textWidth(summary, "11px") + 24];
    const width = Math.max(140, portsWidth, ...texts);
    const spare = (width - portsWidth) / ports.length;
    return {
      ...part,
      entry,
      summary,
      ports: ports.map((port) => ({ ...port, width: port.width + spare })),
      results: entry.outputs.map(tensorPart),
      width,
      height: CARD_HEIGHT + (ports.some(({ weight, kept }) => weight || kept) ? WEIGHTS_HEIGHT : 0),
    };
  }

  const nodes: GraphNode[] = [
    ...whole.tensors.flatMap(({ name }) => (folded.has(name) ? [] : sourceNode(tensorPart(name)))),
    ...whole.ops.map((entry) => opNode(opPart(entry))),
  ];
  return { nodes, wires: wiresOf(nodes) };
}
