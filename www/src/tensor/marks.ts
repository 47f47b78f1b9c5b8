// Values that are off the colour scale, and must be seen however many elements share a pixel.

import { ALARM } from "../lib/palettes";

/** Each has a colour outside the ramps, and a sign of its own on a 16 × 16 grid. */
export const MARKS = {
  nan: { colour: ALARM, sign: "M4.5 4.5l7 7M11.5 4.5l-7 7" },
  infinite: { colour: "#8a2be2", sign: "M8 13V3.5M4 7.5l4-4 4 4" },
  saturated: { colour: "#00875a", sign: "M3.5 4h9M8 4v9" },
};
export type MarkKind = keyof typeof MARKS;

export const FLOAT16 = { largest: 65504, leastNormalExponent: -14, leastExponent: -24 };

const LIMITS: Record<string, number> = {
  float16: FLOAT16.largest,
  float32: (2 - 2 ** -23) * 2 ** 127,
  float64: Number.MAX_VALUE,
};

/** Undefined for a type that is not a float. */
export const limitOf = (dtype: string): number | undefined => LIMITS[dtype];

export const valueMark = (value: number, limit?: number): MarkKind | undefined => {
  if (Number.isFinite(value)) return Math.abs(value) === limit ? "saturated" : undefined;
  return Number.isNaN(value) ? "nan" : "infinite";
};

/** An error is infinite where a value is wrongly not finite. */
export const errorMark = (error: number) => (Number.isFinite(error) ? undefined : "nan");
