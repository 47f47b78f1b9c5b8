// Named links: each opens the view that bears out a claim, with the right thing selected.

import type { Subject } from "../document/types";
import { largestBy } from "../lib/collections";
import { useResults } from "./results";
import { NOTHING_SELECTED, openReport } from "./view";

const compiled = () => useResults.getState().compiled;

export function showFullestTile() {
  const tile = compiled()?.profile.memory.fullestTile;
  const selection = { tile, tiles: undefined, step: undefined };
  openReport("memory", { ...selection, latest: "tile", topic: "memory", byIpu: false });
}

/** The whole run's trace. With no step selected it describes the longest. */
export const showLongestStep = () => openReport("trace", { step: undefined, topic: "step" });

/** The whole run's exchange. */
export const showExchange = () => openReport("exchange", { step: undefined, topic: "traffic" });

export function showLargestExchange() {
  const step = largestBy(compiled()?.steps ?? [], ({ exchangeBytes }) => exchangeBytes);
  if (!step?.exchangeBytes) return showExchange();
  openReport("exchange", { step: step.index, latest: "step", topic: "step" });
}

export function showValues(name: string | undefined, element?: number) {
  const subject: Subject | undefined = name === undefined ? undefined : { kind: "tensor", name };
  openReport("tensor", { ...NOTHING_SELECTED, subject, element, mode: "values", histogram: false });
}

/** Opens Precision, which names the op where each fault began. */
export const showOverflow = () => openReport("precision");
