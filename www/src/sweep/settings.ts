// What the Sweep report can vary, with the value that each has in the document.

import type { SweepValue } from "tilescope";
import { importOf, sizesOf } from "../document/imported";
import type { GraphDocument } from "../document/types";
import type { TargetField } from "../engine/machineApi";
import { formatAmount, type Unit } from "../lib/amounts";
import { clamp } from "../lib/collections";
import { DEFAULT_TARGET, machineOf } from "../state/machine";
import { useResults } from "../state/results";

export interface Setting {
  /** As `sweep` knows it. */
  name: string;
  title: string;
  group: string;
  unit?: Unit;
  current: SweepValue;
  /** Values to begin with, as text. */
  suggested: string;
}

export const DIMENSION = "dim.";

/** Doublings on either side of the present value. Commas part values, so none is inside one. */
function around(value: number, [least, most]: [number, number], unit: Unit = ""): string {
  const middle = Math.max(value, 4);
  const values = [0.25, 0.5, 1, 2, 4].map((by) => clamp(Math.round(middle * by), least, most));
  const texts = [...new Set(values)].map((one) => formatAmount(one, unit).replaceAll(",", ""));
  return texts.join(", ");
}

export function settingsOf(graph: GraphDocument): Setting[] {
  const { targets, targetFields } = useResults.getState();
  const machine = machineOf(graph);
  const { session = {} } = graph;
  const size = ([symbol, current]: [string, number]): Setting => ({
    name: DIMENSION + symbol,
    title: symbol,
    group: "Sizes",
    current,
    suggested: around(current, [1, Number.MAX_SAFE_INTEGER]),
  });
  const field = ({ key, title, group, unit, choices, range }: TargetField): Setting[] => {
    const current = machine[key];
    const suggested = range ? around(Number(current), range, unit) : choices?.join(", ");
    return suggested ? [{ name: key, title, group, unit, current, suggested }] : [];
  };
  const options: [name: string, title: string, current: SweepValue, suggested: string][] = [
    [
      "target",
      "Target",
      session.target ?? DEFAULT_TARGET,
      targets.map(({ name }) => name).join(", "),
    ],
    [
      "availableMemoryProportion",
      "Memory proportion",
      session.availableMemoryProportion ?? 0.6,
      "0.1..0.9+0.1",
    ],
    ["float16", "float16", graph.ui.float16 !== undefined, "false, true"],
    ["partials", "Partials", session.partials ?? "float32", "float32, float16"],
    ["numerics", "Arithmetic", session.numerics ?? "accurate", "accurate, popart"],
  ];
  return [
    ...[...sizesOf(importOf(graph))].map(size),
    ...options.map(([name, title, current, suggested]) => ({
      name,
      title,
      group: "Options",
      current,
      suggested,
    })),
    ...targetFields.toSorted((a, b) => Number(!a.range) - Number(!b.range)).flatMap(field),
  ];
}

export const formatSetting = ({ unit = "" }: Setting, value: SweepValue | undefined) =>
  Number.isInteger(value) ? formatAmount(value as number, unit) : String(value);

/** One combination in words, such as "Tiles 64, batch 8". */
export const describeValues = (varied: Setting[], values: Record<string, SweepValue>) =>
  varied.map((one) => `${one.title} ${formatSetting(one, values[one.name])}`).join(", ");
