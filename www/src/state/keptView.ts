// The part of the view that links and saved work hold.

import { isRecord } from "../lib/collections";
import { type ChipColouring, EDITORS, REPORTS, useView, type View } from "./view";

type Test = (value: unknown) => boolean;

const isIndex: Test = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
const oneOf =
  (...choices: unknown[]): Test =>
  (value) =>
    choices.includes(value);

const COLOURINGS: Record<ChipColouring, true> = {
  owners: true,
  tensorBytes: true,
  peakMemory: true,
  stepMemory: true,
  cycles: true,
  sent: true,
  received: true,
  overflows: true,
  difference: true,
};

const PARTS = {
  subject: (value) =>
    isRecord(value) && oneOf("op", "tensor")(value.kind) && typeof value.name === "string",
  element: isIndex,
  valueRange: (value) =>
    isRecord(value) && typeof value.low === "number" && typeof value.high === "number",
  tile: isIndex,
  tiles: (value) => Array.isArray(value) && value.length > 1 && value.every(isIndex),
  step: isIndex,
  latest: oneOf("subject", "tile", "step"),
  topic: oneOf("subject", "step", "memory", "traffic"),
  editor: oneOf(...Object.keys(EDITORS)),
  report: oneOf(...Object.keys(REPORTS)),
  mode: oneOf("mapping", "values", "error"),
  histogram: oneOf(true, false),
  colouring: oneOf(...Object.keys(COLOURINGS)),
  pane: oneOf("graph", "chip", "report"),
} satisfies { [Part in keyof View]?: Test };

const NAMES = Object.keys(PARTS) as (keyof typeof PARTS)[];

export const keptView = (view = useView.getState()): Partial<View> =>
  Object.fromEntries(NAMES.map((name) => [name, view[name]]));

export const keepsTheSame = (a: View, b: View) => NAMES.every((name) => a[name] === b[name]);

/** Parts that are missing or make no sense go back to their defaults. */
export function restoreView(kept: unknown) {
  if (!isRecord(kept)) return;
  const defaults = useView.getInitialState();
  const parts = NAMES.map((name) => [name, PARTS[name](kept[name]) ? kept[name] : defaults[name]]);
  useView.setState(Object.fromEntries(parts));
}
