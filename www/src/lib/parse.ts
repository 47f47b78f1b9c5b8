// Readers of what people type into fields. Each throws an Error that says what it expects.

import { isRecord } from "./collections";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED_DIGITS = /^\d{1,3}(,\d{3})+$/;
const NON_FINITE: [RegExp, string][] = [
  [/^nan$/i, "NaN"],
  [/^\+?(inf|infinity|∞)$/i, "Infinity"],
  [/^-(inf|infinity|∞)$/i, "-Infinity"],
];

export function parseNumber(text: string): number {
  const value = Number(text);
  if (NUMBER.test(text.trim()) && Number.isFinite(value)) return value;
  throw new Error("Enter a number, such as 0.5 or 1e-5.");
}

export function parseInteger(text: string): number {
  const digits = GROUPED_DIGITS.test(text.trim()) ? text.replaceAll(",", "") : text;
  if (NUMBER.test(digits.trim()) && Number.isSafeInteger(Number(digits))) return Number(digits);
  throw new Error("Enter a whole number.");
}

export const integerBetween = (low: number, high: number) => (text: string) => {
  const value = parseInteger(text);
  if (value >= low && value <= high) return value;
  throw new Error(`Enter a number from ${low} to ${high}.`);
};

const words = (text: string) => text.split(/[\s,;[\]()]+/).filter(Boolean);

/** "2, 8, 16", "[2 8 16]" or "2x8x16". */
export function parseIntegers(text: string): number[] {
  const values = words(text.replace(/(?<=\d\s*)[x×]/g, " ")).map(Number);
  if (values.every(Number.isSafeInteger)) return values;
  throw new Error("Enter whole numbers with commas between them, such as 2, 8, 16.");
}

export const parseNumbers = (text: string) => words(text).map(parseNumber);

export function parseSizes(text: string): number[] {
  const sizes = parseIntegers(text);
  if (sizes.every((size) => size >= 0)) return sizes;
  throw new Error("A size cannot be negative.");
}

/** Elements as a graph file holds them: non-finite values and large integers are strings. */
export const parseElements = (text: string): (number | string)[] =>
  words(text).map((word) => {
    const special = NON_FINITE.find(([pattern]) => pattern.test(word));
    if (special) return special[1];
    if (/^-?\d+$/.test(word) && !Number.isSafeInteger(Number(word))) return word;
    if (NUMBER.test(word) && Number.isFinite(Number(word))) return Number(word);
    throw new Error(`“${word}” is not a number.`);
  });

/** An empty field means "not set". */
export function optional<T>(parse: (text: string) => T): (text: string) => T | undefined {
  return (text) => (text.trim() === "" ? undefined : parse(text));
}

/** The text for a field. A faulty file may hold anything where a number should be. */
export function fieldText(value: unknown): string {
  if (Array.isArray(value)) return value.map(fieldText).join(", ") || "[]";
  return isRecord(value) ? JSON.stringify(value) : String(value ?? "");
}
