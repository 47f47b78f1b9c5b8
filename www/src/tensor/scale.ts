import { AMOUNT_RAMP, logShare, type Palette, SIGNED_RAMP } from "../lib/palettes";
import { errorMark, limitOf, type MarkKind, valueMark } from "./marks";
import { type Statistics, type Summary, showsErrors } from "./summary";

/** Errors this far below the worst all take the ramp's first colour. */
const WIDEST_ERROR_RATIO = 1e6;

export interface ValueScale {
  ramp: Palette;
  range: [low: number, high: number];
  /** From 0 to 1 along the ramp. Undefined for an error of zero, which a log scale lacks. */
  place: (value: number) => number | undefined;
  markOf: (value: number) => MarkKind | undefined;
}

/** Signed values diverge from zero. Values of one sign run from the least to the greatest. */
function valueRange({ min, max }: Statistics): Pick<ValueScale, "ramp" | "range"> {
  const [low, high] = Number.isNaN(min) ? [0, 0] : [min, max];
  const reach = Math.max(-low, high);
  if (low < 0 && high > 0) return { ramp: SIGNED_RAMP, range: [-reach, reach] };
  if (low < high) return { ramp: AMOUNT_RAMP, range: [low, high] };
  return { ramp: AMOUNT_RAMP, range: low === 0 ? [0, 1] : [Math.min(low, 0), Math.max(high, 0)] };
}

export function scaleOf(summary: Summary): ValueScale | undefined {
  const { statistics, dtype } = summary;
  if (!statistics) return undefined;
  if (showsErrors(summary)) {
    const most = statistics.max || 0;
    const least = Math.max(statistics.leastMagnitude || 0, most / WIDEST_ERROR_RATIO);
    const place = (error: number) => (error === 0 ? undefined : logShare(error, least, most));
    return { ramp: AMOUNT_RAMP, range: [least, most], place, markOf: errorMark };
  }
  const { ramp, range } = valueRange(statistics);
  // Halved, so that the widest range of float64 does not overflow.
  const [from, span] = [range[0] / 2, range[1] / 2 - range[0] / 2];
  const limit = limitOf(dtype);
  return {
    ramp,
    range,
    place: (value) => (value / 2 - from) / span,
    markOf: (value) => valueMark(value, limit),
  };
}
