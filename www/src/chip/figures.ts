import { useMemo } from "react";
import { formatBytes, formatCycles, plural } from "../lib/format";
import { type OwnerColours, ownerColours } from "../lib/palettes";
import { bytesPerElement } from "../lib/shape";
import { type Step, useCompiled, useShownTensor, useStep } from "../state/results";
import { useAnswer } from "../state/useAnswer";
import { type ChipColouring, useView, type View } from "../state/view";

/** One figure for each tile, and how to read it. */
export interface ChipFigures {
  /** What the figures are, as a column heading. */
  heading: string;
  amounts: ArrayLike<number> & Iterable<number>;
  unit: "bytes" | "cycles" | "elements";
  /** Set if tiles are coloured by their number, not by their amount. */
  owners?: OwnerColours;
}

export const COLOURINGS: [ChipColouring, string][] = [
  ["owners", "Mapping"],
  ["tensorBytes", "Tensor’s bytes"],
  ["peakMemory", "Peak memory"],
  ["stepMemory", "Memory at this step"],
  ["cycles", "Cycles"],
  ["sent", "Bytes sent"],
  ["received", "Bytes received"],
];

export const formatAmount = (amount: number, unit: ChipFigures["unit"]) =>
  unit === "bytes"
    ? formatBytes(amount)
    : unit === "cycles"
      ? formatCycles(amount)
      : plural(amount, "element");

const ACTIVITIES = {
  cycles: { field: "cycles", heading: "Estimated cycles", unit: "cycles" },
  sent: { field: "sentBytes", heading: "Bytes sent", unit: "bytes" },
  received: { field: "receivedBytes", heading: "Bytes received", unit: "bytes" },
} as const;

function following({ topic, mode }: View, step: Step | undefined): ChipColouring {
  if (topic === "memory") return "peakMemory";
  if (topic === "traffic") return "received";
  if (topic === "step" && step) return step.exchangeBytes > 0 ? "received" : "cycles";
  return mode === "mapping" ? "owners" : "tensorBytes";
}

function useColouring() {
  const step = useStep();
  return useView((view) => view.colouring ?? following(view, step));
}

/** Arrows belong with the figures of their step, not over a tensor's. */
export const useShowsActivity = () => useColouring() in ACTIVITIES;

/** Peak memory stands in for a figure that does not apply, such as that of a missing tensor. */
export function useChipFigures(): ChipFigures | undefined {
  const profile = useCompiled()?.profile;
  const step = useStep();
  const tensor = useShownTensor();
  const near = useView((view) => view.ownersAreNear);
  const colouring = useColouring();

  const ofTensor = colouring === "owners" || colouring === "tensorBytes";
  const activity = colouring in ACTIVITIES && ACTIVITIES[colouring as keyof typeof ACTIVITIES];
  const stepIndex =
    colouring === "stepMemory" ? (step?.index ?? profile?.memory.peakStep) : step?.index;

  const { answer } = useAnswer(
    profile && { colouring, tensor: ofTensor ? tensor?.name : undefined, stepIndex },
    async (inspect): Promise<Omit<ChipFigures, "owners"> | undefined> => {
      const when = stepIndex === undefined ? "the whole run" : `step ${stepIndex + 1}`;
      if (activity) {
        const amounts = (await inspect({ kind: "activity", step: stepIndex }))[activity.field];
        return { heading: `${activity.heading} in ${when}`, amounts, unit: activity.unit };
      }
      if (colouring === "stepMemory" && stepIndex !== undefined) {
        const { bytes } = await inspect({ kind: "memory", step: stepIndex });
        return { heading: `Memory in ${when}`, amounts: bytes, unit: "bytes" };
      }
      const placed = ofTensor && tensor && (await inspect({ kind: "tensor", tensor: tensor.name }));
      if (!placed) {
        return (
          profile && { heading: "Peak memory", amounts: profile.memory.bytesByTile, unit: "bytes" }
        );
      }
      if (colouring === "owners") {
        return {
          heading: `Elements of ${placed.name}`,
          amounts: placed.elements,
          unit: "elements",
        };
      }
      const amounts = placed.elements.map((count) => count * bytesPerElement(placed.dtype));
      return { heading: `Bytes of ${placed.name}`, amounts, unit: "bytes" };
    },
  );

  return useMemo(() => {
    if (answer?.unit !== "elements") return answer;
    return { ...answer, owners: ownerColours(Float64Array.from(answer.amounts), near) };
  }, [answer, near]);
}
