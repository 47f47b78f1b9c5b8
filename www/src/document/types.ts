import type { DType, Recipe as GeneratedValues, Mapping, SessionOptions } from "tilescope";

// The document is a graph file, with every op and result named so that edits can refer to them.
// Keys that the page has no use for pass through it untouched.

/** The main graph or a subgraph. Names are unique across all of a document's. */
export interface Body {
  /** The main graph has none. */
  name?: string;
  tensors: SourceEntry[];
  ops: OpEntry[];
  outputs: string[];
}

export interface StreamEntry {
  name: string;
  kind: "h2d" | "d2h";
  dtype: DType;
  /** Of one transfer. */
  shape: number[];
}

export interface GraphDocument extends Body {
  format: "tilescope-graph";
  version: 1;
  graphs?: Body[];
  streams?: StreamEntry[];
  num_host_transfers?: number;
  mappings?: Record<string, Mapping>;
  session?: SessionOptions;
  ui: PageData;
}

/** A tensor that no op makes. */
export interface SourceEntry {
  name: string;
  kind: "input" | "variable" | "constant";
  dtype: DType;
  shape: number[];
  data?: unknown;
  mapping?: Mapping;
}

export interface OpEntry {
  op: string;
  name: string;
  inputs: Record<string, string | string[]>;
  attrs?: Record<string, unknown>;
  outputs: string[];
  after?: string[];
  scope?: string;
  /** By default IPU 0, and its compute tiles. */
  ipu?: number;
  tile_set?: "compute" | "io";
  /** Where a script or an exporter made it, as `file:line`. */
  source?: string;
}

/** A .npy or CSV file, with the type and shape that it was read as. */
export interface DataFile {
  kind: "file";
  name: string;
  /** Tells files apart without reading them. */
  digest: string;
  /** Undefined for CSV, which has none. */
  dtype?: DType;
  shape: number[];
  /** A Blob goes to the worker and into the history by reference, however large it is. */
  contents: Blob;
}

/** How to make a tensor's values. */
export type Recipe = GeneratedValues | { kind: "values"; values: (number | string)[] } | DataFile;

export interface Point {
  x: number;
  y: number;
}

/** What the page keeps under the file's `ui` key. */
export interface PageData {
  title?: string;
  /** A caption, and the names of things to try that go with it. */
  note?: string;
  suggest?: string[];
  /** The tensor to show first, and how. */
  show?: string;
  mode?: "mapping" | "values" | "error";
  histogram?: boolean;
  /** The report, tile and step to open on. */
  report?: string;
  tile?: number;
  step?: number;
  /** Opens with itself under these options pinned as A. */
  compare?: SessionOptions;
  /** While this is set, the script owns the graph's structure. */
  script?: string;
  /** The files that the script reads, as base64 by name, and the line that made each source. */
  scriptFiles?: Record<string, string>;
  scriptLines?: Record<string, number>;
  /** Adds the gradients of a tensor. They are derived afresh after each edit. */
  gradients?: { of: string };
  /** Converts the model to float16 for each compile, but for these ops, kinds of op and scopes. */
  float16?: { keep: string[] };
  /** The files that `external` data lies in. A Blob is held by reference, and never written out. */
  weights?: Record<string, Blob>;
  /** Weights that are drawn as nodes of their own, though they could fold into their op. */
  unfolded?: string[];
  /** Where the user put nodes, by node id. */
  positions?: Record<string, Point>;
  /** In a graph with scopes, whose layout changes as they fold: how far the user moved nodes. */
  offsets?: Record<string, Point>;
  /** Recipes by tensor name. A tensor's own `data` comes first. */
  data?: Record<string, Recipe>;
}

/** What the gradients add to a document. */
export interface Derived extends Pick<GraphDocument, "tensors" | "ops" | "outputs" | "graphs"> {
  of: string;
}

/** An op or a tensor. The two have separate names. */
export interface Subject {
  kind: "op" | "tensor";
  name: string;
}

/** The keys that say what is computed. */
export const STRUCTURE = [
  "tensors",
  "ops",
  "outputs",
  "mappings",
  "graphs",
  "streams",
  "num_host_transfers",
] as const;

/** Deeper scopes are neither drawn nor offered. */
export const DEEPEST_SCOPE = 32;

/** Of the record in which the browser keeps a document. */
export const WORK_VERSION = 1;

export const EMPTY_DOCUMENT: GraphDocument = {
  format: "tilescope-graph",
  version: 1,
  tensors: [],
  ops: [],
  outputs: [],
  ui: {},
};

export const DTYPES: DType[] = [
  "float16",
  "float32",
  "float64",
  "int8",
  "int16",
  "int32",
  "int64",
  "uint8",
  "uint16",
  "uint32",
  "uint64",
  "bool",
];
