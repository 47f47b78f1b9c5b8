// The things that the editor draws.

import type { Edge, Node } from "@xyflow/react";
import { nodeId } from "../document/queries";
import type { Slot } from "../document/slots";
import type { OpEntry, Point, Subject } from "../document/types";
import type { Box } from "../ui/canvas";
import type { Scope } from "./scopes";

/** What the cursor can rest on. A scope is named by its id, and cannot be selected. */
export type Place = Subject | { kind: "scope"; name: string };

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

export type Port = Slot & {
  width: number;
  weight?: TensorPart;
  /** A forward tensor that a derived op reads. Its long wire shows only while it is selected. */
  kept?: string;
};

export type OpPart = Part & {
  entry: OpEntry;
  title: string;
  summary: string;
  ports: Port[];
  results: TensorPart[];
  height: number;
};

export type ScopePart = Omit<Part, "subject"> & { subject: Place; scope: Scope };

/** A folded scope shows some of the tensors that leave it, and counts the others. */
export type FoldedPart = ScopePart & { results: TensorPart[]; others: string[] };

type Drawn = {
  /** Each part's box, within its node. */
  boxes: { subject: Place; box: Box }[];
  /** The unfolded scope that it lies in. */
  within?: Scope;
};

export type SourceNode = Node<TensorPart & Drawn, "source">;
export type OpNode = Node<OpPart & Drawn, "op">;
export type FoldedNode = Node<FoldedPart & Drawn, "folded">;
export type FrameNode = Node<ScopePart & Drawn, "frame">;
export type GraphNode = SourceNode | OpNode | FoldedNode | FrameNode;

/** A wire into a folded scope has no port. */
export type Wire = Edge<{
  op?: string;
  port?: Pick<Port, "operand" | "at">;
  tensor: string;
  faint: boolean;
  via?: Point[];
}>;

/** React Flow puts node ids in selectors too. A lone surrogate cannot be encoded. */
export const flowId = (place: Place) => encodeURIComponent(nodeId(place).toWellFormed());

export const placeOf = ({ id }: Scope): Place => ({ kind: "scope", name: id });

/** The key of a node in the document's positions. */
export const positionKey = (node: GraphNode) => nodeId(node.data.subject);

/** The tensors that hang from a node, in the order of their handles. */
export function resultsOf(node: GraphNode): TensorPart[] {
  if (node.type === "frame") return [];
  return node.type === "source" ? [node.data] : node.data.results;
}

export const tensorAt = (node: GraphNode | undefined, handle: string | null | undefined) =>
  node && resultsOf(node)[Number(handle)]?.subject.name;
