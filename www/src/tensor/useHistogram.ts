import { useMemo } from "react";
import type { Table } from "../charts/DataTable";
import { producerOf } from "../document/queries";
import { own } from "../lib/collections";
import { useWholeGraph } from "../state/document";
import { useSchema } from "../state/results";
import { setView, useView } from "../state/view";
import { type Bar, chanceFor, expectedIn, linearBars, nonFiniteBars, powerBars } from "./bars";
import { limitOf } from "./marks";
import { setTensorView, useTensorView } from "./settings";
import { type Statistics, type Summary, showsErrors } from "./summary";

export interface Histogram {
  summary: Summary;
  statistics: Statistics;
  byPowers: boolean;
  /** Whether float16's limits are marked. */
  withFloat16: boolean;
  /** The finite bars first. */
  bars: Bar[];
  /** By bar, for the result of a random op. */
  expected?: (number | undefined)[];
}

/** Undefined while the histogram is not shown, or has nothing to count. */
export function useHistogram(summary: Summary | undefined): Histogram | undefined {
  const isShown = useView((view) => view.histogram);
  const bins = useTensorView((view) => view.bins);
  const graph = useWholeGraph();
  const op = summary && producerOf(graph, summary.name);
  const schema = useSchema(op?.op ?? "");
  return useMemo(() => {
    const statistics = summary?.statistics;
    if (!isShown || !summary || !statistics) return undefined;
    const ofErrors = showsErrors(summary);
    const whole = !ofErrors && limitOf(summary.dtype) === undefined;
    const isAtLimit = statistics.infinities + statistics.saturated > 0;
    const byPowers = bins ? bins === "powers" : ofErrors || isAtLimit;
    const withFloat16 = byPowers && !ofErrors && !whole;
    const finite = byPowers ? powerBars(statistics, withFloat16) : linearBars(statistics, whole);
    const bars = [...finite, ...nonFiniteBars(statistics, ofErrors)];

    const attribute = (name: string) =>
      Number(own(op?.attrs, name) ?? schema?.attributes.find((one) => one.name === name)?.default);
    const chance = op && !ofErrors ? chanceFor(op.op, attribute, whole) : undefined;
    const expected =
      chance && bars.map((bar) => expectedIn(bar, chance, statistics.count, byPowers));
    return { summary, statistics, byPowers, withFloat16, bars, expected };
  }, [isShown, summary, bins, op, schema]);
}

/** Lights the elements of the bars between two. Those that are not finite have marks instead. */
export function brushBars({ bars, byPowers, summary, statistics }: Histogram, a: number, b = a) {
  const chosen = bars.slice(Math.max(Math.min(a, b), 0), Math.max(a, b, -1) + 1);
  const ranges = chosen.flatMap(({ range }) => (range ? [range] : []));
  const [low, high] = [ranges[0]?.[0], ranges.at(-1)?.[1]];
  if (low !== undefined && high !== undefined) {
    setTensorView({ brushed: summary.of });
    setView({ valueRange: { low, high, magnitude: byPowers } });
  } else if (chosen.length > 0)
    setView({ valueRange: undefined, element: statistics.largestIndex });
}

/** Whether a bar lies in the brushed range. Undefined if no range of this kind is brushed. */
export function useBrushedBars(histogram: Histogram | undefined) {
  const brush = useView((view) => view.valueRange);
  const of = useTensorView((view) => view.brushed);
  if (!brush || of !== histogram?.summary.of || Boolean(brush.magnitude) !== histogram.byPowers)
    return undefined;
  return ({ range }: Bar) => range !== undefined && range[1] >= brush.low && range[0] <= brush.high;
}

export function barsTable(histogram: Histogram, isBrushed?: (bar: Bar) => boolean): Table<number> {
  const { bars, expected, byPowers, summary } = histogram;
  const heading = showsErrors(summary) ? "Error" : byPowers ? "Magnitude" : "Value";
  return {
    label: `Histogram of ${summary.name}`,
    rows: bars.map((_, at) => at),
    columns: [
      {
        heading,
        value: (at) => bars[at]?.range?.[0] ?? bars[at]?.label,
        show: (at) => bars[at]?.label,
      },
      { heading: "Elements", value: (at) => bars[at]?.count, unit: "count" },
      ...(expected
        ? [{ heading: "Expected", value: (at: number) => expected[at], unit: "count" as const }]
        : []),
    ],
    onSelect: (at) => brushBars(histogram, at),
    isSelected: (at) => bars[at] !== undefined && isBrushed?.(bars[at]) === true,
  };
}
