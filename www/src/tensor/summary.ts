import type { Answer } from "tilescope";
import { hasValues, useCompiled, useResults } from "../state/results";
import { type Inspect, useAnswer } from "../state/useAnswer";
import { useView } from "../state/view";
import { type Quantity, useTensorView } from "./settings";

export type Statistics = Answer<{ kind: "statistics"; tensor: string }>;

const LINEAR_BINS = 48;

let summaries = 0;

/** Counting ten million values takes a while, so the last few counts outlast a change of mode. */
const counts = new Map<string, Statistics>();
const MOST_COUNTS = 8;

async function statisticsOf(
  inspect: Inspect,
  revision: number,
  tensor: string,
  of: Quantity | undefined,
) {
  const key = JSON.stringify([revision, useResults.getState().finished?.id, tensor, of]);
  const statistics =
    counts.get(key) ?? (await inspect({ kind: "statistics", tensor, of, bins: LINEAR_BINS }));
  counts.set(key, statistics);
  for (const old of [...counts.keys()].slice(0, -MOST_COUNTS)) counts.delete(old);
  return statistics;
}

/** Where a tensor is and, if the mode shows them and a run has kept them, its values or errors. */
export function useSummary(name: string | undefined) {
  const revision = useCompiled()?.revision ?? 0;
  const mode = useView((view) => view.mode);
  const measure = useTensorView((view) => view.measure);
  const of: Quantity | undefined = {
    mapping: undefined,
    values: "values" as const,
    error: measure,
  }[mode];
  const counted = useResults(
    (results) =>
      name !== undefined &&
      of !== undefined &&
      hasValues(results, name) &&
      (of === "values" || results.finished?.precision?.compared === true),
  );
  return useAnswer(
    name !== undefined && { tensor: name, of, counted },
    async (inspect, { tensor }) => {
      const [placed, statistics] = await Promise.all([
        inspect({ kind: "tensor", tensor }),
        counted ? statisticsOf(inspect, revision, tensor, of) : undefined,
      ]);
      // The id stands for the whole of this in the questions that depend on it.
      return { ...placed, of, statistics, revision, id: ++summaries };
    },
    { ofValues: of !== undefined },
  );
}

export type Summary = NonNullable<ReturnType<typeof useSummary>["answer"]>;

export const showsErrors = ({ of }: Summary) => of !== undefined && of !== "values";
