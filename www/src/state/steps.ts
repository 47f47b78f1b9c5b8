import { formatBytes, plural } from "../lib/format";
import type { Step } from "./results";

export const STEP_KINDS: Record<Step["kind"], { label: string; meaning: string }> = {
  hostWrite: { label: "Host write", meaning: "The host sends a tensor to the tiles that hold it." },
  hostRead: {
    label: "Host read",
    meaning: "The host collects a tensor from the tiles that hold it.",
  },
  exchange: {
    label: "Exchange",
    meaning: "Tiles wait for each other, then swap the data that they need next.",
  },
  compute: {
    label: "Compute",
    meaning: "Each tile works on its own memory, and can reach no other.",
  },
};

/** What a step does, as a phrase. */
export function describeStep({ kind, name, tiles, exchangeBytes, repeats }: Step): string {
  const where = plural(tiles, "tile");
  const phrases = {
    hostWrite: `${name}, to ${where}`,
    hostRead: `${name}, from ${where}`,
    compute: `${name}, on ${where}`,
    exchange:
      exchangeBytes > 0
        ? `${name}, ${formatBytes(exchangeBytes)} to ${where}`
        : `${name}, copied within each tile`,
  };
  return repeats > 1 ? `${phrases[kind]}, ${plural(repeats, "time")}` : phrases[kind];
}
