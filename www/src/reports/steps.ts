import type { Column } from "../charts/table";
import type { Step } from "../state/results";

export const isHost = ({ kind }: Pick<Step, "kind">) => kind === "hostWrite" || kind === "hostRead";

/** All of a step's executions in one run. */
export const durationOf = ({ cycles, repeats }: Pick<Step, "cycles" | "repeats">) =>
  cycles * repeats;

export const colourNameOf = (step: Step) =>
  isHost(step)
    ? "host"
    : step.kind === "control"
      ? "sync"
      : (step.kind as "compute" | "exchange" | "link");

/** The page counts steps from 1. */
export const STEP_NUMBER: Column<Step> = {
  heading: "Step",
  unit: "index",
  value: ({ index }) => index + 1,
};

/** Consecutive steps of one op. A host transfer has no op, and stands alone. */
export function groupByOp(steps: Step[]): Step[][] {
  const groups: Step[][] = [];
  for (const step of steps) {
    const last = groups.at(-1);
    if (last && step.op !== undefined && last[0]?.op === step.op) last.push(step);
    else groups.push([step]);
  }
  return groups;
}
