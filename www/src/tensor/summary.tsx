import { largest } from "../lib/collections";
import { formatCount, formatValue, plural } from "../lib/format";
import { elementCount } from "../lib/shape";
import { hasValues, useResults } from "../state/results";
import { useAnswer } from "../state/useAnswer";
import { Facts } from "../ui/data";

let summaries = 0;

/** Where a tensor is and, if `withValues` and a run has kept them, what its values come to. */
export function useSummary(name: string | undefined, withValues: boolean) {
  const kept = useResults((results) => name !== undefined && hasValues(results, name));
  return useAnswer(
    name !== undefined && { tensor: name, wantedValues: withValues, counted: withValues && kept },
    async (inspect, { tensor, wantedValues, counted }) => ({
      ...(await inspect({ kind: "tensor", tensor })),
      wantedValues,
      statistics: counted ? await inspect({ kind: "statistics", tensor }) : undefined,
      /** Stands for the whole of this in the questions that depend on it. */
      id: ++summaries,
    }),
    { ofValues: withValues },
  );
}

export type Summary = NonNullable<ReturnType<typeof useSummary>["answer"]>;

export function MappingFacts({ summary: { elements, tilesUsed, shape } }: { summary: Summary }) {
  const most = largest(elements);
  const least = elements.reduce((low, count) => (count > 0 ? Math.min(low, count) : low), most);
  const mean = formatValue(elementCount(shape) / Math.max(tilesUsed, 1), String(most).length + 1);
  const each = `${least < most ? `${formatCount(least)} to ` : ""}${plural(most, "element")}`;
  return (
    <span className="finding-aside">
      on {plural(tilesUsed, "tile")}
      {tilesUsed > 1 && `, ${each} each`}
      {least < most && `, mean ${mean}`}
    </span>
  );
}

export function ValueFacts({ statistics }: { statistics: NonNullable<Summary["statistics"]> }) {
  const { count, min, max, mean, std, nans, infinities, zeros } = statistics;
  const figure = (value: number) => nans + infinities < count && formatValue(value, 4);
  const tally = (found: number) => found > 0 && formatCount(found);
  return (
    <Facts
      inline
      of={{
        min: figure(min),
        max: figure(max),
        mean: figure(mean),
        std: figure(std),
        NaN: tally(nans),
        infinite: tally(infinities),
        zero: tally(zeros),
      }}
    />
  );
}
