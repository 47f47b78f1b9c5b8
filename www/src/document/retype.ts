import type { GraphFile } from "tilescope";
import { isRecord } from "../lib/collections";
import type { GraphDocument, OpEntry } from "./types";

const byName = <T extends { name?: string }>(entries: T[]) =>
  new Map(entries.map((entry) => [entry.name, entry]));

/** The entries of `after` that are not as in `before`. */
const changes = <T extends object>(before: T | undefined, after: T | undefined) =>
  Object.fromEntries(
    Object.entries(after ?? {}).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(before?.[key as keyof T]),
    ),
  ) as Partial<T>;

/**
 * The document's tensors and ops, with what a transform of types changed between two files that the
 * engine wrote. The engine's file is not taken whole, as it has rounded the values and lost the
 * recipes.
 */
export function withTypesOf(graph: GraphDocument, before: GraphFile, after: GraphFile) {
  const retyped = byName(after.tensors);
  const tensors = graph.tensors.map((entry) => {
    const { dtype = entry.dtype, data } = retyped.get(entry.name) ?? {};
    if (dtype === entry.dtype) return entry;
    return { ...entry, dtype, data: isRecord(entry.data) ? data : entry.data };
  });
  const [mine, written] = [byName(graph.ops), byName(before.ops)];
  const ops = after.ops.map(
    (op) => ({ ...mine.get(op.name), ...changes(written.get(op.name), op) }) as OpEntry,
  );
  return { tensors, ops };
}
