// Large values would swamp the File tab, so its text only names them.

import type { GraphDocument } from "../document/types";
import { hasLargeData, withWeightFiles } from "../document/weights";
import { isRecord } from "../lib/collections";
import { formatBytes, formatCount } from "../lib/format";
import { elementCount } from "../lib/shape";
import type { FileDraft } from "../state/fileDraft";

type Aside = FileDraft["aside"];

const LONGEST_LIST = 2048;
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
  const aside: Aside = new Map();
  function labelFor(about: string, value: unknown) {
    const label = `‹#${aside.size + 1}: ${about}, not shown›`;
    aside.set(label, value);
    return label;
  }
  function lighten(value: unknown, isStructure = false): unknown {
    const about = isStructure ? undefined : description(value);
    if (about !== undefined) return labelFor(about, value);
    if (Array.isArray(value)) return value.map((item) => lighten(item));
    if (!isRecord(value)) return Object.is(value, -0) ? "-0" : value;
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, lighten(part)]));
  }
  const tensors = graph.tensors.map((entry) => {
    if (!hasLargeData(entry)) return entry;
    const about = `${formatCount(elementCount(entry.shape))} values`;
    return { ...entry, data: labelFor(about, { weight: entry.data }) };
  });
  const parts = Object.entries(withWeightFiles({ ...graph, tensors }, undefined)).map(
    ([key, part]) => [key, lighten(part, STRUCTURE.includes(key))],
  );
  return { light: Object.fromEntries(parts), aside };
}

const weightIn = (value: unknown) => (isRecord(value) ? value.weight : undefined);

/** To read the text, the worker need not be sent the weights. They pass as files that it lacks. */
export const withoutWeights = (aside: Aside): Aside =>
  new Map(
    [...aside].map(([label, value]) => [label, weightIn(value) ? { external: label } : value]),
  );

export const withWeights = (graph: GraphDocument, aside: Aside): GraphDocument => ({
  ...graph,
  tensors: graph.tensors.map((entry) => {
    const data = isRecord(entry.data) && weightIn(aside.get(String(entry.data.external)));
    return data ? { ...entry, data } : entry;
  }),
});
