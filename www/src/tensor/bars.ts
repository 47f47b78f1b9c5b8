// The bars of a histogram, and what a random op should put in them.

import { formatValue } from "../lib/format";
import { FLOAT16, type MarkKind } from "./marks";
import type { Statistics } from "./summary";

export interface Bar {
  label: string;
  count: number;
  /** The least and greatest value, or magnitude, that it counts. A marked bar has none. */
  range?: [low: number, high: number];
  mark?: MarkKind;
}

/** The neighbouring float64s between which `isAbove` turns true. */
function bisect(low: number, high: number, isAbove: (value: number) => boolean) {
  let [under, over] = [low, high];
  for (let mid = under / 2 + over / 2; mid > under && mid < over; mid = under / 2 + over / 2) {
    if (isAbove(mid)) over = mid;
    else under = mid;
  }
  return { under, over };
}

export const powerOfTwo = (exponent: number) =>
  `2${String(exponent).replace(/./g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(digit)] ?? "⁻")}`;

/** Whole numbers, if there are fewer of them than bins, get a bar each. */
export function linearBars({ min, max, histogram }: Statistics, whole: boolean): Bar[] {
  if (Number.isNaN(min)) return [];
  const bins = histogram.length;
  const single = (value: number, count: number): Bar => ({
    label: formatValue(value),
    count,
    range: [value, value],
  });
  if (min === max)
    return [
      single(
        min,
        histogram.reduce((sum, count) => sum + count),
      ),
    ];
  // Rounded as the engine rounds, so that a value on an edge is brushed with the bar that counts it.
  const binOf = (value: number) =>
    Math.min(Math.floor(((value / 2 - min / 2) / (max / 2 - min / 2)) * bins), bins - 1);
  if (whole && max - min < bins) {
    const values = Array.from({ length: max - min + 1 }, (_, step) => min + step);
    return values.map((value) => single(value, histogram[binOf(value)] ?? 0));
  }
  const start = (bin: number) => bisect(min, max, (value) => binOf(value) >= bin);
  const edge = (bin: number) =>
    bin === bins ? max : 2 * (min / 2 + (max / 2 - min / 2) * (bin / bins));
  // Enough digits to tell the edges apart, also of values that are all close to one another.
  const digits = Math.min(
    Math.max(Math.ceil(Math.log10(Math.max(-min, max) / (edge(1) - min))) + 1, 3),
    17,
  );
  return Array.from(histogram, (count, bin) => ({
    label: `${formatValue(edge(bin), digits)} to ${formatValue(edge(bin + 1), digits)}`,
    count,
    range: [bin === 0 ? min : start(bin).over, bin === bins - 1 ? max : start(bin + 1).under],
  }));
}

/** The exponents `[first, end)` that the magnitudes take, widened to float16's if asked. */
export function exponentsOf({ firstExponent, byExponent }: Statistics, withFloat16: boolean) {
  const ends = byExponent.length > 0 ? [firstExponent, firstExponent + byExponent.length] : [];
  if (withFloat16) ends.push(FLOAT16.leastExponent - 1, Math.ceil(Math.log2(FLOAT16.largest)) + 1);
  return ends.length > 0
    ? { first: Math.min(...ends), end: Math.max(...ends) }
    : { first: 0, end: 0 };
}

/** Zero, and then magnitudes by their power of two. */
export function powerBars(statistics: Statistics, withFloat16: boolean): Bar[] {
  const { first, end } = exponentsOf(statistics, withFloat16);
  const powers = Array.from({ length: end - first }, (_, step): Bar => {
    const exponent = first + step;
    return {
      label: `${powerOfTwo(exponent)} to ${powerOfTwo(exponent + 1)}`,
      count: statistics.byExponent[exponent - statistics.firstExponent] ?? 0,
      range: [2 ** exponent, 2 ** exponent * (2 - 2 ** -52)],
    };
  });
  return [{ label: "0", count: statistics.zeros, range: [0, 0] }, ...powers];
}

export function nonFiniteBars({ nans, infinities }: Statistics, ofErrors: boolean): Bar[] {
  const bars: Bar[] = ofErrors
    ? [{ label: "∞", count: nans + infinities, mark: "nan" }]
    : [
        { label: "∞", count: infinities, mark: "infinite" },
        { label: "NaN", count: nans, mark: "nan" },
      ];
  return bars.filter(({ count }) => count > 0);
}

/** The chance that a sample lies in `[low, high]`. */
type Chance = (low: number, high: number) => number;

/** By the series Φ(z) = ½ + φ(z) (z + z³/3 + z⁵/15 + …), whose terms all have one sign. */
function normalBelow(z: number) {
  if (Math.abs(z) > 8) return z > 0 ? 1 : 0;
  let sum = 0;
  for (let term = z, odd = 3; sum + term !== sum; term *= (z * z) / odd, odd += 2) sum += term;
  return 0.5 + (sum * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI);
}

/** Undefined for an op that draws no samples, or whose samples are all the same. */
export function chanceFor(
  op: string,
  attribute: (name: string) => number,
  whole: boolean,
): Chance | undefined {
  if (op === "random_normal") {
    const [mean, std] = [attribute("mean"), attribute("std")];
    if (!(std > 0 && Number.isFinite(mean + std))) return undefined;
    return (low, high) => normalBelow((high - mean) / std) - normalBelow((low - mean) / std);
  }
  const [least, most] = [attribute("low"), attribute("high")];
  if (op !== "random_uniform" || !(most > least)) return undefined;
  return (low, high) => {
    const [from, to] = [Math.max(low, least), Math.min(high, most)];
    const share = whole
      ? (Math.floor(to) - Math.ceil(from) + 1) / (most - least + 1)
      : (to - from) / (most - least);
    return Math.max(share, 0);
  };
}

export function expectedIn({ range }: Bar, chance: Chance, total: number, ofMagnitudes: boolean) {
  if (!range) return undefined;
  const [low, high] = range;
  return total * (chance(low, high) + (ofMagnitudes && high > 0 ? chance(-high, -low) : 0));
}
