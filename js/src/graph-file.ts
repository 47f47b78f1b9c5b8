// A graph file, as docs/graph-file.md specifies it.

import type { Mapping, NamedSpec, SessionOptions, StreamKind, TileSet } from "./generated/types.js";

/** What the main graph and a subgraph both have. */
interface GraphBody {
  tensors: (NamedSpec & {
    kind: "input" | "variable" | "constant";
    by_ref?: boolean;
    mapping?: Mapping;
    data?: (number | string)[] | { base64: string } | { external: string; offset?: number };
  })[];
  ops: {
    op: string;
    name?: string;
    inputs: Record<string, string | string[]>;
    attrs?: Record<string, unknown>;
    outputs?: string[];
    scope?: string;
    ipu?: number;
    tile_set?: TileSet;
    after?: string[];
    source?: string;
  }[];
  outputs: string[];
}

export interface GraphFile extends GraphBody {
  format: "tilescope-graph";
  version: 1;
  graphs?: (GraphBody & { name: string })[];
  streams?: (NamedSpec & { kind: StreamKind })[];
  num_host_transfers?: number;
  mappings?: Record<string, Mapping>;
  session?: SessionOptions;
  ui?: unknown;
}
