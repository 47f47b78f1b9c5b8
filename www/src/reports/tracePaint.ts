import type { Answer } from "tilescope";
import { cssColour, type Frame, smallFont } from "../charts/axes";
import { boxOf, fill, labelBox, outline, zigzag } from "../charts/marks";
import type { Subject } from "../document/types";
import { clamp } from "../lib/collections";
import { type Machine, tileCount } from "../lib/machine";
import type { Step } from "../state/results";
import { atLeast, type Box, type Theme } from "../ui/canvas";
import { paintIpuEdges } from "./ipuAxis";
import type { Lane } from "./lanes";
import { touches } from "./selection";
import { colourNameOf, durationOf, isHost } from "./steps";
import type { TimeAxis } from "./timeAxis";

export type Timeline = Answer<{ kind: "timeline"; maxRows: number }>;
type Context = CanvasRenderingContext2D;

export interface TraceScene {
  steps: Step[];
  groups: Step[][];
  time: TimeAxis;
  machine: Machine;
  lanes: Lane[];
  /** From the top of one lane to the top of the next. */
  pitch: number;
  rows: Timeline;
  /** The selected tile's row alone. */
  own?: Timeline;
  step?: number;
  focus?: Subject;
  tiles: number[];
}

export const laneBox = (
  { lanes, pitch }: TraceScene,
  lane: Lane | undefined,
  across: Box,
): Box => ({
  ...across,
  y: 3 + (lane ? lanes.indexOf(lane) : 0) * pitch,
  height: pitch - (pitch > 14 ? 3 : 1),
});

const stepLanes = ({ lanes }: TraceScene) => lanes.filter(({ kind }) => kind === "step");

export const stepBox = ({ time }: TraceScene, frame: Frame, first: number, last = first) =>
  boxOf(frame, time.spanOf(first, last));

export const groupBox = (scene: TraceScene, frame: Frame, group: Step[]) =>
  stepBox(scene, frame, group[0]?.index ?? 0, group.at(-1)?.index);

export interface Slice {
  step: Step;
  x: number;
  width: number;
}

/** A lane's steps in view. Of those that share a pixel the longest is kept, and thin ones come last. */
export function slicesOf(scene: TraceScene, frame: Frame, lane: Lane): Slice[] {
  const [low = 0, high = 0] = frame.xScale.domain();
  const inView = lane.steps.filter(({ index }) => {
    const [begin, end] = scene.time.spanOf(index);
    return end >= low && begin <= high;
  });
  const least = inView.length > frame.width / 6 ? 1 : 3;
  const wide: Slice[] = [];
  const thin = new Map<number, Slice>();
  for (const step of inView) {
    const { x, width } = stepBox(scene, frame, step.index);
    const pixel = Math.min(Math.round(x + (width - least) / 2), frame.x + frame.width - least);
    const rival = thin.get(pixel)?.step;
    if (width >= least) wide.push({ step, x, width });
    else if (!rival || durationOf(step) > durationOf(rival)) {
      thin.set(pixel, { step, x: pixel, width: least });
    }
  }
  return [...wide, ...thin.values()];
}

function coloursOf(context: Context) {
  const names = ["compute", "exchange", "link", "sync", "host", "waiting", "hover"] as const;
  const entries = names.map((name) => [name, cssColour(context, `--${name}`)]);
  return Object.fromEntries(entries) as Record<(typeof names)[number], string>;
}

export const busyIn = ({ busy, columns, firstStep }: Timeline, row: number, step: number) =>
  busy[row * columns + step - firstStep] ?? 0;

/** In each step a row syncs, works, then waits for the slowest. `edge` gives the top of a row. */
function paintRows(
  context: Context,
  slices: Slice[],
  timeline: Timeline,
  edge: (row: number) => number,
  [first, end] = [0, timeline.rows],
) {
  const colours = coloursOf(context);
  const [y, height] = [edge(first), edge(end) - edge(first)];
  for (const { step, x, width } of slices) {
    const column = { x, y, width, height };
    fill(context, column, colours.waiting);
    if (isHost(step)) {
      context.globalAlpha = 0.45;
      fill(context, column, colours.host);
      context.globalAlpha = 1;
      continue;
    }
    const perCycle = width / Math.max(step.cycles, 1);
    const sync = step.parts.sync * perCycle;
    fill(context, { ...column, width: sync }, colours.sync);
    // Neighbours that are busy for as long make one rectangle.
    const length = (row: number) => {
      const busy = busyIn(timeline, row, step.index);
      return busy > 0
        ? Math.min(Math.max(Math.round(busy * perCycle), 1), Math.max(width - sync, 1))
        : 0;
    };
    for (let row = first, next = first + 1; row < end; row = next++) {
      const busy = length(row);
      while (next < end && length(next) === busy) next++;
      const bar = { x: x + sync, y: edge(row), width: busy, height: edge(next) - edge(row) };
      if (busy > 0) fill(context, bar, colours[colourNameOf(step)]);
    }
  }
}

/** The rows of one lane's tiles. A row that two lanes share is cut where they meet. */
function paintBand(context: Context, theme: Theme, frame: Frame, scene: TraceScene, lane: Lane) {
  const { firstTile, tilesPerRow, rows } = scene.rows;
  const [low, high] = lane.tiles;
  const rowAt = (tile: number) => clamp((tile - firstTile) / tilesPerRow, 0, rows);
  const edge = (row: number) => frame.yScale(clamp(firstTile + row * tilesPerRow, low, high));
  const own: [number, number] = [Math.floor(rowAt(low)), Math.ceil(rowAt(high))];
  const slices = own[1] > own[0] ? slicesOf(scene, frame, lane) : [];
  paintRows(context, slices, scene.rows, edge, own);
  const band = boxOf(frame, [0, 0], lane.tiles);
  for (const { x, width } of slices) {
    if (width > 8) fill(context, { ...band, x: x + width - 1, width: 1 }, theme.surface);
  }
}

export function paintTiles(context: Context, theme: Theme, frame: Frame, scene: TraceScene) {
  const { rows, machine } = scene;
  const edge = (row: number) =>
    frame.yScale(Math.min(rows.firstTile + row * rows.tilesPerRow, tileCount(machine)));
  fill(context, frame, cssColour(context, "--waiting"));
  for (const lane of stepLanes(scene)) paintBand(context, theme, frame, scene, lane);
  for (let row = 1; row < rows.rows && edge(1) - edge(0) >= 5; row++) {
    fill(context, { ...frame, y: edge(row), height: 1 }, theme.surface);
  }
  paintIpuEdges(context, theme, frame, machine, "y");
  for (const { x, width } of scene.time.breaks.map((span) => boxOf(frame, span))) {
    if (width > 8) zigzag(context, theme, { ...frame, x: x + width / 2, width: 0 });
  }
}

const apart = (box: Box) => (box.width > 8 ? { ...box, width: box.width - 1 } : box);

function paintOps(context: Context, theme: Theme, frame: Frame, scene: TraceScene, lane: Lane) {
  const { groups, focus } = scene;
  const pale = cssColour(context, "--hover");
  for (const [at, group] of groups.entries()) {
    const op = group[0]?.op;
    if (op === undefined) continue;
    const box = apart(laneBox(scene, lane, groupBox(scene, frame, group)));
    const chosen = focus?.kind === "op" && focus.name === op;
    fill(context, chosen ? atLeast(box, 2) : box, chosen ? theme.text : at % 2 ? pale : theme.line);
    labelBox(context, frame, box, op, chosen ? theme.surface : theme.text);
  }
}

/** With no lane of ops above it, a step's own name would not say what it is for. */
function labelOf({ lanes }: TraceScene, step: Step) {
  const name = step.kind === "link" ? "link" : step.name;
  const needsOp = lanes[0]?.kind !== "op" && step.kind === "compute" && step.op !== undefined;
  return needsOp ? `${step.op}: ${name}` : name;
}

function paintSteps(context: Context, theme: Theme, frame: Frame, scene: TraceScene, lane: Lane) {
  const { focus } = scene;
  const colours = coloursOf(context);
  fill(context, laneBox(scene, lane, frame), colours.waiting);
  for (const { step, x, width } of slicesOf(scene, frame, lane)) {
    const box = apart(laneBox(scene, lane, { ...frame, x, width }));
    fill(context, box, colours[colourNameOf(step)]);
    labelBox(context, frame, box, labelOf(scene, step), isHost(step) ? theme.text : "#000");
  }
  // Every step, not only those drawn, so that a thin one that is wanted still shows.
  for (const step of focus ? lane.steps.filter((one) => touches(one, focus)) : []) {
    const box = apart(laneBox(scene, lane, atLeast(stepBox(scene, frame, step.index), 3)));
    const height = Math.min(scene.pitch - box.height + 1, 3);
    fill(context, { ...box, y: box.y + box.height - 1, height }, theme.text);
  }
}

function paintOwnRow(context: Context, _: Theme, frame: Frame, scene: TraceScene, lane: Lane) {
  const { y, height } = laneBox(scene, lane, frame);
  if (scene.own)
    paintRows(context, slicesOf(scene, frame, lane), scene.own, (row) => y + row * height);
}

const LANE_PAINTERS = { op: paintOps, step: paintSteps, tile: paintOwnRow };

function paintLaneNames(context: Context, theme: Theme, frame: Frame, scene: TraceScene) {
  const every = Math.ceil(11 / scene.pitch);
  context.font = smallFont(theme, 600);
  context.textAlign = "right";
  context.textBaseline = "middle";
  context.fillStyle = theme.muted;
  for (const lane of scene.lanes.filter((_, at) => at % every === 0)) {
    const { y, height } = laneBox(scene, lane, frame);
    context.fillText(lane.name, frame.x - 6, y + height / 2, frame.x - 8);
  }
}

/** One ring down through the tiles, or where lanes work apart, one in each lane that takes the step. */
function paintSelectedStep(context: Context, theme: Theme, whole: Frame, scene: TraceScene) {
  if (scene.step === undefined) return;
  const across = atLeast(stepBox(scene, whole, scene.step), 3);
  const lanes = stepLanes(scene);
  for (const lane of lanes.filter(({ steps }) => steps.some(({ index }) => index === scene.step))) {
    const box = laneBox(scene, lane, across);
    outline(
      context,
      theme,
      lanes.length > 1 ? box : { ...box, height: whole.height - box.y },
      whole,
    );
  }
}

/** The lanes in the top margin, their names, and the selection. */
export function paintMargins(context: Context, theme: Theme, frame: Frame, scene: TraceScene) {
  const whole = { ...frame, y: 0, height: frame.y + frame.height };
  context.save();
  context.beginPath();
  context.rect(whole.x, whole.y, whole.width, whole.height);
  context.clip();
  context.font = smallFont(theme, 500);
  for (const lane of scene.lanes) LANE_PAINTERS[lane.kind](context, theme, frame, scene, lane);
  context.restore();
  paintLaneNames(context, theme, frame, scene);

  const { tiles, time } = scene;
  for (let first = 0, end = 1; first < tiles.length; first = end++) {
    const tile = tiles[first] ?? 0;
    while (tiles[end] === tile + end - first) end++;
    outline(
      context,
      theme,
      atLeast(boxOf(frame, [0, time.length], [tile, tile + end - first]), 3),
      frame,
    );
  }
  paintSelectedStep(context, theme, whole, scene);
}
