// What the Sweep report is asked to do. Links and saved work hold it.

import { create } from "zustand";
import { isRecord } from "../lib/collections";
import { keepInView } from "./keptView";

export interface Varied {
  name: string;
  /** As typed. Undefined takes those that are suggested. */
  values?: string;
}

export const useSweepChoices = create<{ first: Varied; second?: Varied; figure: string }>(() => ({
  first: { name: "tiles" },
  figure: "cycles",
}));

const isText = (value: unknown) => typeof value === "string";
const isVaried = (value: unknown) =>
  isRecord(value) && isText(value.name) && isText(value.values ?? "");

export const keepSweepChoices = () =>
  keepInView("sweep", useSweepChoices, { first: isVaried, second: isVaried, figure: isText });
