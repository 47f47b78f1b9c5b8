// A plan in words. A field that is not listed here is still shown, under its own name.

import type { Answer } from "tilescope";
import { own } from "../lib/collections";
import { sentenceCase } from "../lib/format";

export type PlanReport = Answer<{ kind: "plans"; op: string }>;
export type Weighed = PlanReport["chosen"];
export type Plan = Weighed["plan"];

const FIELDS: Record<string, [title: string, help: string]> = {
  batch: ["Batch", "The parts that the batch, or a convolution’s groups, is cut into"],
  rows: ["Rows", "The parts that the rows, or a convolution’s samples and field, are cut into"],
  columns: ["Columns", "The parts that the columns, or the output channels, are cut into"],
  inner: ["Inner", "The parts of the summed axis. More than 1 makes partial sums to exchange"],
  serial: ["Passes", "Passes of a loop over the columns, which trade cycles for memory"],
  held: ["Held", "The operand that sits in the matrix unit, while the other streams through"],
};

export function wordsFor(field: string) {
  const [title, help] = own(FIELDS, field) ?? [sentenceCase(field)];
  return { title, help };
}

export function describePlan(plan: object) {
  const cuts = Object.entries(plan).filter(([, parts]) => parts > 1);
  return cuts.map(([axis, parts]) => `${axis}\u00a0÷\u00a0${parts}`).join(", ") || "no split";
}
