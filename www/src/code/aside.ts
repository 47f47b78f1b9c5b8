// Large values would swamp the File tab, so its text only names them.

import type { GraphDocument } from "../document/types";
import { isRecord } from "../lib/collections";
import { formatBytes, formatCount } from "../lib/format";

const LONGEST_LIST = 1024;
const LONGEST_STRING = 8192;
/** However long, these are the graph itself. */
const STRUCTURE = ["tensors", "ops", "outputs"];

function description(value: unknown): string | undefined {
  if (isRecord(value) && value.contents instanceof Blob) return `the file ${value.name}`;
  if (Array.isArray(value) && value.length > LONGEST_LIST) {
    return `${formatCount(value.length)} values`;
  }
  const isLong = typeof value === "string" && value.length > LONGEST_STRING;
  return isLong ? `${formatBytes(value.length)} of text` : undefined;
}

/** The graph with a label in place of each large value, and the values by their labels. */
export function setAside(graph: GraphDocument) {
  const aside = new Map<string, unknown>();
  function lighten(value: unknown, isStructure = false): unknown {
    const about = isStructure ? undefined : description(value);
    if (about !== undefined) {
      const label = `‹#${aside.size + 1}: ${about}, not shown›`;
      aside.set(label, value);
      return label;
    }
    if (Array.isArray(value)) return value.map((item) => lighten(item));
    if (!isRecord(value)) return Object.is(value, -0) ? "-0" : value;
    const parts = Object.entries(value).map(([key, part]) => [
      key,
      lighten(part, value === (graph as object) && STRUCTURE.includes(key)),
    ]);
    return Object.fromEntries(parts);
  }
  return { light: lighten(graph), aside };
}
