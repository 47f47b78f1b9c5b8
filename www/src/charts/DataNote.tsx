import { useMemo } from "react";
import { isGenerated } from "../document/queries";
import { formatCount } from "../lib/format";
import { useWholeGraph } from "../state/document";

const MOST_NAMED = 3;

/** The first few of some names, and how many more there are. */
export function someOf(names: string[]): string {
  const rest = names.length - MOST_NAMED;
  const named = rest > 1 ? [...names.slice(0, MOST_NAMED), `${formatCount(rest)} more`] : names;
  return new Intl.ListFormat("en-GB").format(named);
}

export function useGenerated(): string[] {
  const graph = useWholeGraph();
  return useMemo(
    () =>
      [...graph.tensors, ...(graph.streams ?? [])]
        .map(({ name }) => name)
        .filter((name) => isGenerated(graph, name)),
    [graph],
  );
}

/** Overflow and error depend on the data, so a result says when its data was made up. */
export function DataNote({ short = false }) {
  const generated = useGenerated();
  if (generated.length === 0) return null;
  return (
    <span className="muted">
      <span className="tag">Generated data</span> in {someOf(generated)}.
      {!short && " Overflow and error depend on the data."}
    </span>
  );
}
