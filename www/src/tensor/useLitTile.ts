import { useMemo } from "react";
import { useTile } from "../state/results";
import { useInspect } from "../state/useAnswer";
import { useView } from "../state/view";
import { type Arrangement, runsOf } from "./arrangement";
import type { Picture } from "./picture";
import type { Summary } from "./summary";

/** A share of more elements, or of more runs, is large enough to show in the samples. */
const MOST_ELEMENTS = 2 ** 20;
const MOST_RUNS = 4096;

/** The tile that is pointed at on the chip, or else selected, and where its elements are. */
export function useLitTile(
  summary: Summary,
  arrangement: Arrangement,
  steps: number[],
  picture?: Picture,
) {
  const selected = useTile();
  const litTile = useView(({ hover }) => (hover?.over === "chip" ? hover.tile : selected));
  const sampled = picture && picture.owners.rowStep * picture.owners.columnStep > 1;
  const small = litTile !== undefined && (summary.elements[litTile] ?? 0) <= MOST_ELEMENTS;
  const { answer } = useInspect(
    sampled && small && { kind: "share", tensor: summary.name, tile: litTile },
  );
  return useMemo(() => {
    const runs = answer && runsOf(arrangement, answer.intervals, MOST_RUNS);
    return { litTile, litRuns: runs?.filter((run) => run.steps.join() === steps.join()) };
  }, [litTile, answer, arrangement, steps]);
}
