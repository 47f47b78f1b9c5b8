// The values that a sweep gives to one name: from a list, or from text such as "16..1024*2".

import { isList, isRecord, show } from "../arguments.js";
import { TilescopeError } from "../error.js";
import type { Target } from "../generated/types.js";

export type SweepValue = number | string | boolean | Partial<Target>;

export const MOST_COMBINATIONS = 4096;

/** What a name can be set to. */
export type Kind =
  | { choices: readonly (string | boolean)[]; orObject?: boolean }
  | { minimum: number; maximum: number; isWhole: boolean };

const FACTORS: Record<string, number> = {
  ...{ k: 1e3, K: 1e3, M: 1e6, G: 1e9, T: 1e12 },
  ...{ Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40 },
};
const AMOUNT = /^((?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?)\s*(k|[KMGT]i?)?(?:B|B\/s|Hz)?$/;
const RANGE = /^(.+?)\.\.(.+?)(?:(?<!e)([+*x])(.+))?$/;

/** Drops the dust that binary fractions leave, as in 0.1 + 0.2. */
const tidy = (value: number) => (Number.isInteger(value) ? value : Number(value.toPrecision(15)));

export const refusal = (name: string, fault: string) =>
  new TilescopeError("invalid_option", `cannot vary ${name}: ${fault}`, { path: name });

function amountIn(text: string): number | undefined {
  const [, digits, prefix = ""] = AMOUNT.exec(text.trim()) ?? [];
  return digits === undefined ? undefined : tidy(Number(digits) * (FACTORS[prefix] ?? 1));
}

function rangeIn(name: string, text: string, isWhole: boolean): number[] {
  const [, from = "", to = "", sign = "+", by = "1"] = RANGE.exec(text) ?? [];
  const [first, last, step] = [from, to, by].map(amountIn);
  if (first === undefined || last === undefined || step === undefined) {
    throw refusal(name, `${show(text)} is no range such as 1..8, 0..100+25 or 16..1024*2`);
  }
  const at = (index: number) => tidy(sign === "+" ? first + index * step : first * step ** index);
  if (last < first || at(1) <= first) throw refusal(name, `the range ${show(text)} must rise`);
  const values: number[] = [];
  for (let value = first; value <= last; value = at(values.length)) {
    // A factor such as 1.5 is a fair way to space whole numbers.
    values.push(isWhole && sign !== "+" ? Math.round(value) : value);
    if (values.length > MOST_COMBINATIONS) {
      throw refusal(name, `the range ${show(text)} has more than ${MOST_COMBINATIONS} values`);
    }
  }
  return values;
}

function valuesIn(name: string, text: string, kind: Kind): unknown[] {
  return text.split(",").flatMap<unknown>((part) => {
    const word = part.trim();
    if ("choices" in kind) return kind.choices.find((choice) => String(choice) === word) ?? word;
    return word.includes("..") ? rangeIn(name, word, kind.isWhole) : (amountIn(word) ?? word);
  });
}

function admits(kind: Kind, value: unknown): value is SweepValue {
  if ("choices" in kind) {
    return isRecord(value) ? kind.orObject === true : kind.choices.some((one) => one === value);
  }
  const isNumber = typeof value === "number" && (!kind.isWhole || Number.isInteger(value));
  return isNumber && value >= kind.minimum && value <= kind.maximum;
}

function describe(kind: Kind): string {
  if ("choices" in kind) return `one of ${kind.choices.join(", ")}`;
  const number = kind.isWhole ? "a whole number" : "a number";
  if (kind.maximum === Number.MAX_SAFE_INTEGER) return `${number}, ${kind.minimum} or more`;
  return `${number} from ${kind.minimum} to ${kind.maximum}`;
}

/** Each value once, in the order given. */
export function readValues(name: string, given: unknown, kind: Kind): SweepValue[] {
  if (typeof given !== "string" && !isList(given)) {
    throw refusal(name, `its values must be a list or text, found ${show(given)}`);
  }
  if (given.length === 0) throw refusal(name, "it has no values");
  const values = typeof given === "string" ? valuesIn(name, given, kind) : Array.from(given);
  return [...new Set(values)].map((value) => {
    if (admits(kind, value)) return value;
    throw refusal(name, `each value must be ${describe(kind)}, found ${show(value)}`);
  });
}
