// The lanes above the trace's tiles. Steps that overlap in time never share one.

import type { Profile } from "tilescope";
import type { Span } from "../charts/zoom";
import { clamp } from "../lib/collections";
import { tileSetOf } from "../lib/machine";
import type { Step } from "../state/results";
import { durationOf } from "./steps";

export interface Lane {
  /** A lane of the kind "tile" is the selected tile's, while rows are too thin. */
  kind: "op" | "step" | "tile";
  name: string;
  steps: Step[];
  /** The tiles that take its steps. */
  tiles: Span;
}

const USUAL_PITCH = 19;
const LEAST_PITCH = 4;
/** Many lanes get thinner rather than take more of the plot than this. */
const MOST_SHARE = 0.55;

export const lanePitch = (lanes: number, height: number) =>
  lanes <= 3
    ? USUAL_PITCH
    : clamp(Math.floor((MOST_SHARE * height) / lanes), LEAST_PITCH, USUAL_PITCH);

/** One for each IPU's compute tiles, and one for its I/O tiles if they are used. */
export function stepLanesOf(steps: Step[], { target, ops }: Profile): Lane[] {
  const crossings = new Set(ops.flatMap(({ name, op }) => (op === "io_tile_copy" ? name : [])));
  const usesIo = ({ isOnIoTiles, op }: Step) => isOnIoTiles || crossings.has(op ?? "");
  return Array.from({ length: target.ipus }, (_, ipu): Lane[] => {
    const own = steps.filter(({ ipus }) => ipus.includes(ipu));
    const laneOf = (name: string, isIo: boolean, taken: Step[]): Lane => ({
      kind: "step",
      name,
      steps: taken,
      tiles: tileSetOf(target, ipu, isIo),
    });
    const onIo = own.filter(usesIo);
    const onCompute = own.filter(({ isOnIoTiles }) => !isOnIoTiles);
    const isAlone = target.ipus === 1;
    return [
      laneOf(isAlone ? "Steps" : `IPU ${ipu}`, false, onCompute),
      ...(onIo.length > 0 ? [laneOf(isAlone ? "I/O" : `I/O ${ipu}`, true, onIo)] : []),
    ];
  }).flat();
}

/** Whether each op ends before the next begins, so that one lane can hold them all. */
export function areInSequence(steps: Step[]): boolean {
  const timed = steps.filter((step) => step.op !== undefined && durationOf(step) > 0);
  return timed.every((step, at) => {
    const before = timed[at - 1];
    return !before || step.start >= before.start + durationOf(before);
  });
}

export const laneOfTile = (lanes: Lane[], tile: number) =>
  lanes.find(({ kind, tiles }) => kind === "step" && tile >= tiles[0] && tile < tiles[1]);
