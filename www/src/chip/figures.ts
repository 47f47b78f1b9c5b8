import { useMemo } from "react";
import { formatBytes, formatCycles, plural } from "../lib/format";
import { tileCount } from "../lib/machine";
import { useComparison } from "../state/pinned";
import { useCompiled, useResults, useShownTensor, useStep } from "../state/results";
import { useAnswer } from "../state/useAnswer";
import { type ChipColouring, useSubject, useView } from "../state/view";
import { isHostStep, useColouring } from "./following";

/** One figure for each tile, and how to read it. */
export interface ChipFigures {
  colouring: ChipColouring;
  /** What the figures are, as a column heading. */
  heading: string;
  amounts: ArrayLike<number> & Iterable<number>;
  unit: "bytes" | "cycles" | "elements" | "overflows";
  /** Why every figure is zero, if that is not a result. */
  excuse?: string;
  /** The tensor, if the figures are its mapping. */
  mapped?: { tensor: string; tilesUsed: number };
}

export const COLOURINGS: [ChipColouring, string][] = [
  ["owners", "Mapping"],
  ["tensorBytes", "Tensor’s bytes"],
  ["peakMemory", "Peak memory"],
  ["stepMemory", "Memory at this step"],
  ["cycles", "Cycles"],
  ["sent", "Bytes sent"],
  ["received", "Bytes received"],
  ["overflows", "Overflows"],
  ["difference", "B − A"],
];

const FORMATS = {
  bytes: formatBytes,
  cycles: formatCycles,
  elements: (count: number) => plural(count, "element"),
  overflows: (count: number) => plural(count, "overflow"),
};

export function formatAmount(amount: number, { unit, colouring }: ChipFigures) {
  const sign = amount < 0 ? "−" : amount > 0 && colouring === "difference" ? "+" : "";
  return sign + FORMATS[unit](Math.abs(amount));
}

/** Whether the figures are memory, and so can be set against a tile's limit. */
export const takesMemory = ({ colouring }: ChipFigures) =>
  colouring === "peakMemory" || colouring === "stepMemory" || colouring === "tensorBytes";

const ACTIVITIES = {
  cycles: { field: "cycles", heading: "Estimated cycles", unit: "cycles" },
  sent: { field: "sentBytes", heading: "Bytes sent", unit: "bytes" },
  received: { field: "receivedBytes", heading: "Bytes received", unit: "bytes" },
} as const;

export const isActivity = (colouring: ChipColouring): colouring is keyof typeof ACTIVITIES =>
  colouring in ACTIVITIES;

/** The part of the run that activity is counted over: the step or op selected last, or all of it. */
export function useScope(): { step?: number; op?: string } {
  const step = useStep()?.index;
  const subject = useSubject();
  const stepLeads = useView((view) => view.topic === "step");
  const isCompiled = useCompiled()?.profile.ops.some(({ name }) => name === subject?.name);
  const op = subject?.kind === "op" && isCompiled ? subject.name : undefined;
  return step !== undefined && (stepLeads || op === undefined) ? { step } : { op };
}

/** The tensor in the tensor view, unless the chip follows a step in which the host moves one. */
function useTensorOnChip() {
  const shown = useShownTensor()?.name;
  const step = useStep();
  const followsStep = useView((view) => view.topic === "step" && view.colouring === undefined);
  return (
    (followsStep && step && isHostStep(step) ? (step.writes[0] ?? step.reads[0]) : undefined) ??
    shown
  );
}

/** Peak memory stands in for a figure that does not apply, such as that of a missing tensor. */
export function useChipFigures(): ChipFigures | undefined {
  const compiled = useCompiled();
  const colouring = useColouring();
  const [scope, tensor, step] = [useScope(), useTensorOnChip(), useStep()];
  const differences = useComparison()?.bytesByTile;
  const hasRun = useResults(({ finished, valuesLost }) => finished !== undefined && !valuesLost);
  const ofTensor = colouring === "owners" || colouring === "tensorBytes";

  const { answer } = useAnswer(
    compiled && {
      colouring,
      scope: isActivity(colouring) && scope,
      tensor: ofTensor && tensor,
      step: colouring === "stepMemory" && step?.index,
      hasRun: colouring === "overflows" && hasRun,
    },
    async (inspect): Promise<ChipFigures | undefined> => {
      if (!compiled) return undefined;
      const { profile, steps } = compiled;
      const figures = (
        heading: string,
        amounts: ChipFigures["amounts"],
        unit: ChipFigures["unit"],
      ) => ({ colouring, heading, amounts, unit });
      if (isActivity(colouring)) {
        const { field, heading, unit } = ACTIVITIES[colouring];
        const when = scope.step === undefined ? (scope.op ?? "the run") : `step ${scope.step + 1}`;
        const activity = await inspect({ kind: "activity", ...scope });
        return figures(`${heading} in ${when}`, activity[field], unit);
      }
      if (colouring === "stepMemory" && steps.length > 0) {
        const index = step?.index ?? profile.memory.peakStep;
        const { bytes } = await inspect({ kind: "memory", step: index });
        return figures(`Memory in step ${index + 1}`, bytes, "bytes");
      }
      if (colouring === "overflows") {
        const counts = hasRun
          ? (await inspect({ kind: "overflowsByTile" })).counts
          : new Float64Array(tileCount(profile.target));
        return {
          ...figures("Overflows", counts, "overflows"),
          excuse: hasRun ? "none in any tile’s arithmetic" : "they need a run",
        };
      }
      if (ofTensor && tensor !== undefined) {
        const { elements, elementBytes, tilesUsed } = await inspect({ kind: "tensor", tensor });
        if (colouring === "owners") {
          return {
            ...figures(`Elements of ${tensor}`, elements, "elements"),
            mapped: { tensor, tilesUsed },
          };
        }
        return figures(
          `Bytes of ${tensor}`,
          elements.map((count) => count * elementBytes),
          "bytes",
        );
      }
      return {
        ...figures("Peak memory", profile.memory.bytesByTile, "bytes"),
        colouring: "peakMemory",
      };
    },
    { ofValues: colouring === "overflows" },
  );

  return useMemo(() => {
    if (colouring !== "difference" || !differences || !answer) return answer;
    return {
      ...answer,
      colouring,
      heading: "Peak memory, B − A",
      amounts: differences,
      unit: "bytes",
    };
  }, [answer, colouring, differences]);
}
