// What the other views put on the chip: transfers, and the tiles of what is pointed at.

import { useMemo } from "react";
import { ipuOf } from "../lib/machine";
import { useCompiled, useStep, useTile } from "../state/results";
import { useAnswer, useInspect } from "../state/useAnswer";
import { useView } from "../state/view";
import { type ChipFigures, isActivity, useScope } from "./figures";

/** More arrows than this hide the tiles, so they are drawn only for a selected tile. */
const MOST_ARROWS = 50;

/** The transfers of an exchange step or, beside bytes sent or received, of the selected tile. */
export function useArrows(figures: ChipFigures | undefined) {
  const [step, tile, scope] = [useStep(), useTile(), useScope()];
  const colouring = figures?.colouring ?? "owners";
  const ofStep = scope.step !== undefined && (step?.kind === "exchange" || step?.kind === "link");
  const target = useCompiled()?.profile.target;
  const wanted = ofStep
    ? isActivity(colouring) || colouring === "stepMemory"
    : tile !== undefined && (colouring === "sent" || colouring === "received");
  const { answer } = useInspect(
    wanted && { kind: "transfers", ...scope, tile, limit: MOST_ARROWS },
  );
  return useMemo(() => {
    const total = answer?.total ?? 0;
    const pairs = Array.from(answer?.from ?? [], (from, at) => ({
      from,
      to: answer?.to[at] ?? from,
    }));
    if (!target || tile !== undefined || total <= MOST_ARROWS) {
      return { arrows: pairs, links: [], total };
    }
    const crossings = pairs
      .map(({ from, to }) => ({ from: ipuOf(target, from), to: ipuOf(target, to) }))
      .filter(({ from, to }) => from !== to);
    const links = new Map(crossings.map((link) => [`${link.from} ${link.to}`, link]));
    return { arrows: [], links: [...links.values()], total };
  }, [answer, tile, target]);
}

/** The tiles that hold the tensor, or work for the op, that is pointed at in another view. */
export function usePointedTiles(): ReadonlySet<number> | undefined {
  const subject = useView((view) => view.hoveredSubject);
  return useAnswer(subject, async (inspect, { kind, name }) => {
    const amounts =
      kind === "op"
        ? (await inspect({ kind: "activity", op: name })).cycles
        : (await inspect({ kind: "tensor", tensor: name })).elements;
    return new Set(Array.from(amounts.keys()).filter((tile) => amounts[tile]));
  }).answer;
}
