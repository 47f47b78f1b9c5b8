// The part of the view that links and saved work hold.

import type { StoreApi } from "zustand";
import { isRecord, own } from "../lib/collections";
import { type ChipColouring, EDITORS, REPORTS, useView, type View } from "./view";

type Test = (value: unknown) => boolean;

export const isIndex: Test = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
export const oneOf =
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
  inside: (value) => typeof value === "string",
  editor: oneOf(...Object.keys(EDITORS)),
  report: oneOf(...Object.keys(REPORTS)),
  mode: oneOf("mapping", "values", "error"),
  histogram: oneOf(true, false),
  colouring: oneOf(...Object.keys(COLOURINGS)),
  pane: oneOf("graph", "chip", "report"),
} satisfies { [Part in keyof View]?: Test };

interface Kept {
  store: StoreApi<object>;
  parts: Record<string, Test>;
}

const kept = new Map<string, Kept>();
const listeners = new Set<() => void>();

/**
 * Has links and saved work hold parts of a view's store, under `name`. The parts must be plain
 * data, and each one's test must pass only what is safe to draw.
 */
export function keepInView<State extends object>(
  name: string,
  store: StoreApi<State>,
  parts: { [Part in keyof State]?: Test },
) {
  kept.set(name, { store, parts } as unknown as Kept);
  const names = Object.keys(parts) as (keyof State)[];
  store.subscribe((state, previous) => {
    if (names.every((part) => state[part] === previous[part])) return;
    for (const listener of listeners) listener();
  });
}

keepInView("page", useView, PARTS);

export const whenViewChanges = (listener: () => void) => listeners.add(listener);

const partOf = (state: unknown, name: string) => (isRecord(state) ? own(state, name) : undefined);

export function keptView(): object {
  const views = [...kept].map(([name, { store, parts }]) => [
    name,
    Object.fromEntries(Object.keys(parts).map((part) => [part, partOf(store.getState(), part)])),
  ]);
  return Object.fromEntries(views);
}

/** The deepest part is a viewpoint, with its camera. */
const DEEPEST_PART = 2;

/** Storage can hold what no link can, and under keys that a part's own test ignores. */
function fitsInLink(value: unknown, levels = DEEPEST_PART): boolean {
  if (typeof value !== "object" || value === null) return typeof value !== "bigint";
  if (levels === 0 || (Array.isArray(value) && value.includes(undefined))) return false;
  return Object.values(value).every((part) => fitsInLink(part, levels - 1));
}

/** Parts that are missing or make no sense go back to their defaults. */
export function restoreView(views: unknown) {
  for (const [name, { store, parts }] of kept) {
    const view = partOf(views, name);
    if (view === undefined) continue;
    const values = Object.entries(parts).map(([part, isSound]) => {
      const value = partOf(view, part);
      return [
        part,
        isSound(value) && fitsInLink(value) ? value : partOf(store.getInitialState(), part),
      ];
    });
    store.setState(Object.fromEntries(values));
  }
}
