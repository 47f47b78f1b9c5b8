// A target as the text of its form's fields.

import type { Target } from "tilescope";
import type { TargetField } from "../engine/machineApi";
import { formatAmount, parseAmount } from "../lib/amounts";

export type Draft = Record<keyof Target, string>;
export type Faults = Partial<Draft>;

const MESH_ONLY = ["meshColumns", "hopCycles"];
const NOT_ON_A_MESH = ["tilesPerBus"];

export const appliesTo = (exchange: string, key: string) =>
  !(exchange === "mesh" ? NOT_ON_A_MESH : MESH_ONLY).includes(key);

export const CHOICES: Record<string, string> = { allToAll: "All to all", mesh: "2-D mesh" };

export const textOf = ({ unit }: TargetField, value: string | number) =>
  typeof value === "number" ? formatAmount(value, unit) : value;

export const draftOf = (fields: TargetField[], target: Target) =>
  Object.fromEntries(fields.map((field) => [field.key, textOf(field, target[field.key])])) as Draft;

function parse({ range, unit }: TargetField, text: string): string | number {
  if (!range) {
    if (text.trim() === "") throw new Error("Enter a name.");
    return text.trim();
  }
  const amount = parseAmount(text, unit);
  const [least, most] = range;
  if (amount < least) throw new Error(`The least is ${formatAmount(least, unit)}.`);
  if (amount > most) throw new Error(`The most is ${formatAmount(most, unit)}.`);
  return amount;
}

/** The fields that can be read, and why the others cannot. One that is hidden has no fault. */
export function readDraft(fields: TargetField[], draft: Draft) {
  const target: Record<string, string | number> = {};
  const faults: Faults = {};
  for (const field of fields) {
    try {
      target[field.key] = parse(field, draft[field.key]);
    } catch (error) {
      if (appliesTo(draft.exchange, field.key)) faults[field.key] = (error as Error).message;
    }
  }
  return { target: target as Partial<Target>, faults };
}
