// A document's main graph and its subgraphs, taken together.

import type { Body, GraphDocument, OpEntry, SourceEntry, StreamEntry } from "./types";

export const bodiesOf = (graph: GraphDocument): Body[] => [graph, ...(graph.graphs ?? [])];

export const allOps = (graph: GraphDocument) =>
  graph.graphs?.length ? bodiesOf(graph).flatMap(({ ops }) => ops) : graph.ops;

export const allSources = (graph: GraphDocument) =>
  graph.graphs?.length ? bodiesOf(graph).flatMap(({ tensors }) => tensors) : graph.tensors;

/** A subgraph by its name, or else the main graph. */
export const bodyNamed = (graph: GraphDocument, name: unknown): Body =>
  graph.graphs?.find((body) => body.name === name) ?? graph;

/** `change` gives the parts of a body that differ. */
export function mapBodies(graph: GraphDocument, change: (body: Body) => Partial<Body> | false) {
  const changed: GraphDocument = { ...graph, ...change(graph) };
  if (graph.graphs) changed.graphs = graph.graphs.map((body) => ({ ...body, ...change(body) }));
  return changed;
}

export const mapSources = (graph: GraphDocument, change: (entry: SourceEntry) => SourceEntry) =>
  mapBodies(graph, ({ tensors }) => ({ tensors: tensors.map(change) }));

export const mapOps = (graph: GraphDocument, change: (op: OpEntry) => OpEntry) =>
  mapBodies(graph, ({ ops }) => ({ ops: ops.map(change) }));

export const withOp = (graph: GraphDocument, name: string, change: (op: OpEntry) => OpEntry) =>
  mapOps(graph, (op) => (op.name === name ? change(op) : op));

export const withBody = (
  graph: GraphDocument,
  name: string | undefined,
  change: (body: Body) => Partial<Body>,
) => mapBodies(graph, (body) => body.name === name && change(body));

/** The attributes by which ops name subgraphs. */
export const GRAPH_ATTRIBUTES = ["graph", "then_branch", "else_branch"];

/** All of a stream's transfers, as the one array that a run takes. */
export function asInput(graph: GraphDocument, { name, dtype, shape }: StreamEntry): SourceEntry {
  const { num_host_transfers: count = 1 } = graph;
  return { name, kind: "input", dtype, shape: count > 1 ? [count, ...shape] : shape };
}

export const streamsOf = (graph: GraphDocument, kind: StreamEntry["kind"]) =>
  (graph.streams ?? []).filter((stream) => stream.kind === kind);

/** What a run is given: the main graph's inputs, and then the streams to the chip. */
export const runInputs = (graph: GraphDocument): SourceEntry[] => [
  ...graph.tensors.filter(({ kind }) => kind === "input"),
  ...streamsOf(graph, "h2d").map((stream) => asInput(graph, stream)),
];
