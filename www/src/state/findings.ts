// The engine's precision report, in the few words that a verdict has room for.

import { largestBy } from "../lib/collections";
import { formatCount, formatValue, plural } from "../lib/format";
import type { Origin, Precision } from "./results";

export type Row = Precision["tensors"][number];

export const UNCALIBRATED = "No published figure stands behind this estimate.";

export const MEMORY_VERDICTS = { fits: "fits", unbalanced: "unbalanced", tooLarge: "too large" };

/** A smaller error is written as a plain ratio. */
export const LEAST_PERCENTAGE = 1e-5;

/** An error as a share of the tensor's largest magnitude. */
export function formatError(error: number | undefined): string {
  if (error === undefined) return "";
  if (error === 0 || !Number.isFinite(error)) return formatValue(error);
  if (error >= 1e4 || error < LEAST_PERCENTAGE) return error.toExponential(1).replace("+", "");
  return `${(100 * error).toLocaleString("en-US", { maximumSignificantDigits: 2 })}%`;
}

export const worstOutput = ({ tensors }: Precision) =>
  largestBy(
    tensors.filter(({ isOutput, error }) => isOutput && error !== undefined),
    ({ error = 0 }) => error,
  );

const LONGEST_NAME = 28;

/** The end of a long name, which tells it from others in its scope. */
function short(name: string): string {
  const letters = [...name];
  return letters.length > LONGEST_NAME ? `…${letters.slice(1 - LONGEST_NAME).join("")}` : name;
}

/** The op at which a fault began, or the input or weight. */
const placeOf = ({ op, tensor }: Origin) => short(op ?? tensor);

const describeCause = ({ cause, count }: Origin) =>
  ({
    overflow: plural(count, "overflow"),
    nonFinite: plural(count, "non-finite value"),
    underflow: plural(count, "underflow"),
    digits: "loss of digits",
  })[cause];

export const isGrave = ({ cause }: Origin) => cause === "overflow" || cause === "nonFinite";

export interface Finding {
  tone: "good" | "warn" | "bad";
  headline: string;
  detail: string;
}

export function verdictOn(precision: Precision): Finding {
  const { origins, tensors } = precision;
  const worst = worstOutput(precision);
  const spoilt = tensors.find((row) => row.isOutput && row.nans + row.infinities > 0);
  if (spoilt) {
    const { name, nans, infinities } = spoilt;
    const grave = origins.filter(isGrave);
    const several = grave.length > 1;
    const origin = several
      ? grave[0]
      : origins.find(({ tensor }) => tensor === (spoilt.origin ?? name));
    return {
      tone: origin ? "bad" : "warn",
      headline: `${short(name)} has ${nans > 0 ? `${formatCount(nans)} NaN` : plural(infinities, "infinite value")}`,
      detail: origin
        ? `${several ? "first " : ""}origin: ${placeOf(origin)}, ${describeCause(origin)}`
        : "nothing overflowed",
    };
  }
  const origin = origins.find(isGrave) ?? origins[0];
  const error = formatError(worst?.error);
  if (!origin) {
    const closeness = worst?.error === 0 ? "equals float64" : `is within ${error} of float64`;
    const detail = worst ? `${short(worst.name)} ${closeness}` : "every output is finite";
    return { tone: "good", headline: "No overflow", detail };
  }
  const harm = (worst?.error ?? 0) < 10 ? `is off by ${error}` : "has no correct digits";
  const damage = worst?.error ? `, but ${short(worst.name)} ${harm}` : " in the outputs";
  const cause = origin.cause === "digits" ? "Loss of digits" : describeCause(origin);
  return {
    tone: isGrave(origin) ? "bad" : "warn",
    headline: `${cause} in ${placeOf(origin)}`,
    detail: `${isGrave(origin) ? "no NaN" : "no overflow"}${damage}`,
  };
}
