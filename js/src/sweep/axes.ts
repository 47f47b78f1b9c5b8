// What a sweep can vary, and the checks that come before any compile.

import { entriesOf } from "../arguments.js";
import { didYouMean, targets } from "../engine.js";
import { TilescopeError } from "../error.js";
import { targetSchema } from "../generated/target.js";
import { Ir } from "../ir.js";
import { Session } from "../session.js";
import { type Kind, MOST_COMBINATIONS, readValues, refusal, type SweepValue } from "./values.js";

interface Setting {
  /** What it belongs to, and its key there. */
  of: "session" | "target" | "dims" | "graph";
  key: string;
  kind: Kind;
}

export interface Axis extends Setting {
  /** As the caller spelt it. */
  name: string;
  values: SweepValue[];
}

const DIMENSION = "dim.";
const SIZE: Kind = { minimum: 0, maximum: Number.MAX_SAFE_INTEGER, isWhole: true };

function settings(): Setting[] {
  const fields = Object.entries(targetSchema.properties).flatMap<Setting>(([key, field]) => {
    // These two options override the target's fields of the same names.
    const of = key === "tiles" || key === "ipus" ? "session" : "target";
    if ("enum" in field) return { of, key, kind: { choices: field.enum } };
    return "minimum" in field ? { of, key, kind: { ...field, isWhole: true } } : [];
  });
  const options: Record<string, Kind> = {
    target: { choices: targets().map(({ name }) => name), orObject: true },
    availableMemoryProportion: { minimum: 0, maximum: 1, isWhole: false },
    partials: { choices: ["float32", "float16"] },
    numerics: { choices: ["accurate", "popart"] },
    overflow: { choices: ["infinity", "saturate", "nan"] },
  };
  return [
    ...Object.entries(options).map(([key, kind]) => ({ of: "session" as const, key, kind })),
    { of: "graph", key: "float16", kind: { choices: [false, true] } },
    ...fields,
  ];
}

function settingNamed(name: string, symbols: string[]): Setting {
  const known = settings();
  const camelCase = name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
  const key = camelCase === "memoryProportion" ? "availableMemoryProportion" : camelCase;
  const setting = known.find((one) => one.key === key);
  if (setting) return setting;
  const symbol = symbols.find((one) => name === DIMENSION + one || name === one);
  if (symbol !== undefined) return { of: "dims", key: symbol, kind: SIZE };
  const sizes =
    symbols.length > 0
      ? `the model's symbolic dimensions are ${symbols.join(", ")}`
      : "the model has no symbolic dimension";
  if (name.startsWith(DIMENSION)) throw refusal(name, sizes);
  const keys = known.map((one) => one.key);
  const fault = `nothing has that name${didYouMean(name, [...keys, ...symbols])}`;
  throw refusal(name, `${fault}; ${sizes}, and the settings are ${keys.join(", ")}`);
}

function checkTargets({ name, values }: Axis): void {
  for (const target of values.filter((value) => typeof value === "object")) {
    try {
      new Session(new Ir(), { target }).dispose();
    } catch (error) {
      throw refusal(name, (error as TilescopeError).message);
    }
  }
}

export const countOf = (axes: Axis[]) =>
  axes.reduce((count, { values }) => count * values.length, 1);

export function readAxes(vary: unknown, symbols: string[]): Axis[] {
  const axes: Axis[] = [];
  for (const [name, given] of entriesOf(vary, "invalid_option", "what a sweep varies")) {
    const setting = settingNamed(name, symbols);
    const twin = axes.find(({ of, key }) => of === setting.of && key === setting.key);
    if (twin) throw refusal(name, `it is varied already, as ${twin.name}`);
    axes.push({ ...setting, name, values: readValues(name, given, setting.kind) });
  }
  if (axes.length === 0) throw new TilescopeError("invalid_option", "a sweep must vary something");
  if (countOf(axes) > MOST_COMBINATIONS) {
    const found = axes.map(({ values }) => values.length).join(" × ");
    const message = `a sweep may have ${MOST_COMBINATIONS} combinations, found ${found}`;
    throw new TilescopeError("too_large", message);
  }
  axes.forEach(checkTargets);
  return axes;
}
