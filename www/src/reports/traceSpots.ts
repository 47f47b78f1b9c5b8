// What can be pointed at in the trace, and how the keys move among it.

import { boxOf } from "../charts/marks";
import { type Items, moveAlong } from "../charts/Plot";
import { clamp } from "../lib/collections";
import { tileCount } from "../lib/machine";
import { type Lane, laneOfTile } from "./lanes";
import {
  busyIn,
  groupBox,
  laneBox,
  slicesOf,
  stepBox,
  type Timeline,
  type TraceScene,
} from "./tracePaint";

/** A step, in the lane of that name or in the row of a tile. */
export interface Spot {
  step: number;
  row: string | number;
}

export const groupOf = ({ groups }: TraceScene, step: number) =>
  groups.findLast(([first]) => (first?.index ?? 0) <= step) ?? [];

export const laneOf = ({ lanes }: TraceScene, row: Spot["row"]) =>
  typeof row === "number" ? laneOfTile(lanes, row) : lanes.find(({ name }) => name === row);

const indicesIn = (lane: Lane | undefined) => lane?.steps.map(({ index }) => index) ?? [];

/** A step in the first lane of steps that has it. */
export function spotOf({ lanes }: TraceScene, step: number): Spot {
  const ofSteps = lanes.filter(({ kind }) => kind === "step");
  const lane = ofSteps.find(({ steps }) => steps.some(({ index }) => index === step)) ?? ofSteps[0];
  return { step, row: lane?.name ?? 0 };
}

const rowOf = ({ firstTile, tilesPerRow, rows }: Timeline, tile: number) =>
  clamp(Math.floor((tile - firstTile) / tilesPerRow), 0, rows - 1);

/** The tile that a spot stands for, which in a row of many is the slowest, and its busy cycles. */
export function workAt(scene: TraceScene, { step, row }: Spot) {
  const isRow = typeof row === "number";
  const timeline = isRow ? scene.rows : laneOf(scene, row)?.kind === "tile" && scene.own;
  if (!timeline) return undefined;
  const at = isRow ? rowOf(timeline, row) : 0;
  const tile = timeline.slowest[at * timeline.columns + step - timeline.firstStep] ?? 0;
  const takesPart = indicesIn(laneOfTile(scene.lanes, tile)).includes(step);
  return { tile, takesPart, busy: busyIn(timeline, at, step), among: timeline.tilesPerRow };
}

export function spotItems(scene: TraceScene): Items<Spot> {
  const { steps, lanes, rows, pitch, time } = scene;
  const count = tileCount(scene.machine);
  const firstOfRow = (tile: number) => rows.firstTile + rowOf(rows, tile) * rows.tilesPerRow;
  const names = lanes.flatMap((lane) => (lane.steps.length > 0 ? lane.name : []));

  function rowAfter(row: Spot["row"], by: number): Spot["row"] {
    if (typeof row !== "number")
      return names[Math.max(names.indexOf(row) + by, 0)] ?? rows.firstTile;
    const tile = row + by * rows.tilesPerRow;
    return row === 0 && by < 0 ? (names.at(-1) ?? row) : clamp(tile, 0, count - 1);
  }

  /** The same step if the row takes part in it, or else the row's step that is nearest in time. */
  function inRow(step: number, row: Spot["row"]): Spot {
    const own = indicesIn(laneOf(scene, row));
    const [begin, end] = time.spanOf(step);
    const stays = own.length === 0 || own.includes(step);
    return { step: stays ? step : time.stepAt((begin + end) / 2, own), row };
  }

  return {
    at({ x, y }, frame) {
      if (y > frame.y + frame.height) return undefined;
      const tile = clamp(Math.floor(frame.yScale.invert(y)), 0, count - 1);
      const above = y < frame.y && lanes[clamp(Math.floor((y - 2) / pitch), 0, lanes.length - 1)];
      const lane = above || laneOfTile(lanes, tile);
      const slices = lane ? slicesOf(scene, frame, lane) : [];
      const slice = slices.findLast((one) => x >= one.x && x < one.x + one.width);
      return slice && { step: slice.step.index, row: above ? above.name : firstOfRow(tile) };
    },
    move(key, { step, row } = spotOf(scene, 0)) {
      const down = { ArrowUp: -1, ArrowDown: 1 }[key];
      if (down) return inRow(step, rowAfter(row, down));
      const lane = laneOf(scene, row);
      const group = lane?.kind === "op" ? groupOf(scene, step) : [];
      const from = (key === "ArrowRight" ? group.at(-1) : group[0])?.index ?? step;
      const along = lane?.steps.length ? indicesIn(lane) : [...steps.keys()];
      const next = along[moveAlong(key, Math.max(along.indexOf(from), 0), along.length) ?? -1];
      return next === undefined ? undefined : { step: next, row };
    },
    box({ step, row }, frame) {
      if (typeof row === "number") {
        return boxOf(frame, time.spanOf(step), [row, Math.min(row + rows.tilesPerRow, count)]);
      }
      const lane = laneOf(scene, row);
      const across =
        lane?.kind === "op"
          ? groupBox(scene, frame, groupOf(scene, step))
          : stepBox(scene, frame, step);
      return { ...laneBox(scene, lane, across), beside: "x" };
    },
  };
}
