// What the tensor view shows, in a phrase.

import { formatCount, formatValue, plural } from "../lib/format";
import { powerOfTwo } from "./bars";
import { formatError } from "./ElementReadout";
import { FLOAT16 } from "./marks";
import type { Measure } from "./settings";
import type { Statistics, Summary } from "./summary";
import type { Histogram } from "./useHistogram";

function ofMapping({ tilesUsed, leastElements, mostElements }: Summary) {
  const least = leastElements < mostElements ? `${formatCount(leastElements)} to ` : "";
  const each = tilesUsed > 1 ? `, ${least}${plural(mostElements, "element")} each` : "";
  return `on ${plural(tilesUsed, "tile")}${each}`;
}

function ofValues({ count, nans, infinities, saturated, min, max, mean, std }: Statistics) {
  const faults = Object.entries({ NaN: nans, infinite: infinities, saturated })
    .filter(([, found]) => found > 0)
    .map(([kind, found]) => `${formatCount(found)} ${kind}`);
  if (faults.length > 0) return `${faults.join(", ")} among ${plural(count, "value")}`;
  if (min === max) return `${count > 1 ? "every" : "the"} value is ${formatValue(min)}`;
  return `mean ${formatValue(mean, 3)}, standard deviation ${formatValue(std, 3)}`;
}

function ofErrors({ count, nans, infinities, zeros, max }: Statistics, measure: Measure) {
  const wrong = nans + infinities;
  if (zeros === count) return "equal to float64";
  const within = max > 0 ? `within ${formatError(max, measure)} of float64` : "exact";
  if (wrong === 0) return within;
  return `${formatCount(wrong)} not finite${wrong < count ? `, the rest ${within}` : ""}`;
}

function ofLimit({ statistics, summary }: Histogram) {
  const { infinities, saturated, firstExponent, byExponent } = statistics;
  if (summary.dtype === "float16") {
    if (infinities > 0) return `${plural(infinities, "value")} beyond the limit`;
    return saturated > 0 ? `${plural(saturated, "value")} at the limit` : undefined;
  }
  const exponent = Math.ceil(Math.log2(FLOAT16.largest));
  const large = byExponent
    .slice(Math.max(exponent - firstExponent, 0))
    .reduce((sum, count) => sum + count, infinities);
  return large > 0
    ? `${plural(large, "value")} of ${powerOfTwo(exponent)} or more, beyond float16`
    : undefined;
}

export function findingOf(summary: Summary, histogram?: Histogram): string {
  const { of, statistics } = summary;
  if (summary.tilesUsed === 0) return "empty";
  if (!of || !statistics) return ofMapping(summary);
  if (of !== "values") return ofErrors(statistics, of);
  return (histogram && ofLimit(histogram)) ?? ofValues(statistics);
}
