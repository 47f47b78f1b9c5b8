import type { Answer } from "tilescope";
import { cssColour, type Frame, smallFont } from "../charts/axes";
import { boxOf, fill, labelBox, outline, zigzag } from "../charts/marks";
import type { Subject } from "../document/types";
import type { Step } from "../state/results";
import { atLeast, type Box, type Theme } from "../ui/canvas";
import { touches } from "./selection";
import { colourNameOf, durationOf, isHost } from "./steps";
import type { TimeAxis } from "./timeAxis";

export type Timeline = Answer<{ kind: "timeline"; maxRows: number }>;
type Context = CanvasRenderingContext2D;

/** The lanes above the tiles' rows. The last is the selected tile's, while rows are too thin. */
export type Lane = "op" | "step" | "tile";
export const LANE_PITCH = 19;

export interface TraceScene {
  steps: Step[];
  groups: Step[][];
  time: TimeAxis;
  tileCount: number;
  lanes: Lane[];
  rows: Timeline;
  /** The selected tile's row alone. */
  own?: Timeline;
  step?: number;
  focus?: Subject;
  tiles: number[];
}

export const laneBox = ({ lanes }: TraceScene, lane: Lane, across: Box): Box => ({
  ...across,
  y: 3 + lanes.indexOf(lane) * LANE_PITCH,
  height: LANE_PITCH - 3,
});

export const stepBox = ({ time }: TraceScene, frame: Frame, first: number, last = first) =>
  boxOf(frame, time.spanOf(first, last));

export const groupBox = (scene: TraceScene, frame: Frame, group: Step[]) =>
  stepBox(scene, frame, group[0]?.index ?? 0, group.at(-1)?.index);

export interface Slice {
  step: Step;
  x: number;
  width: number;
}

/** The steps in view. Of those that share a pixel the longest is kept, and thin ones come last. */
export function slicesOf(scene: TraceScene, frame: Frame): Slice[] {
  const [low = 0, high = 0] = frame.xScale.domain();
  const inView = scene.steps.slice(scene.time.stepAt(low), scene.time.stepAt(high) + 1);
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
  const names = ["compute", "exchange", "sync", "host", "waiting", "hover"] as const;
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
) {
  const colours = coloursOf(context);
  const [y, height] = [edge(0), edge(timeline.rows) - edge(0)];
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
    for (let row = 0, next = 1; row < timeline.rows; row = next++) {
      const busy = length(row);
      while (next < timeline.rows && length(next) === busy) next++;
      const bar = { x: x + sync, y: edge(row), width: busy, height: edge(next) - edge(row) };
      if (busy > 0) fill(context, bar, colours[colourNameOf(step)]);
    }
  }
}

export function paintTiles(context: Context, theme: Theme, frame: Frame, scene: TraceScene) {
  const { rows, tileCount } = scene;
  const edge = (row: number) =>
    frame.yScale(Math.min(rows.firstTile + row * rows.tilesPerRow, tileCount));
  const slices = slicesOf(scene, frame);
  paintRows(context, slices, rows, edge);
  for (let row = 1; row < rows.rows && edge(1) - edge(0) >= 5; row++) {
    fill(context, { ...frame, y: edge(row), height: 1 }, theme.surface);
  }
  for (const { x, width } of slices) {
    if (width > 8) fill(context, { ...frame, x: x + width - 1, width: 1 }, theme.surface);
  }
}

function paintLanes(context: Context, theme: Theme, frame: Frame, scene: TraceScene) {
  const { groups, focus, own, time } = scene;
  const colours = coloursOf(context);
  const slices = slicesOf(scene, frame);
  const apart = (box: Box) => (box.width > 8 ? { ...box, width: box.width - 1 } : box);
  context.font = smallFont(theme, 500);
  for (const [at, group] of groups.entries()) {
    const op = group[0]?.op;
    if (op === undefined) continue;
    const box = apart(laneBox(scene, "op", groupBox(scene, frame, group)));
    const chosen = focus?.kind === "op" && focus.name === op;
    fill(
      context,
      chosen ? atLeast(box, 2) : box,
      chosen ? theme.text : at % 2 ? colours.hover : theme.line,
    );
    labelBox(context, frame, box, op, chosen ? theme.surface : theme.text);
  }
  for (const { step, x, width } of slices) {
    const box = apart(laneBox(scene, "step", { ...frame, x, width }));
    fill(context, box, colours[colourNameOf(step)]);
    labelBox(context, frame, box, step.name, isHost(step) ? theme.text : "#000");
    if (time.isShortened(step.index) && width > 8) {
      zigzag(context, theme, { ...frame, x: x + width / 2, width: 0 });
    }
  }
  // Every step, not only those drawn, so that a thin one that is wanted still shows.
  for (const step of focus ? scene.steps.filter((one) => touches(one, focus)) : []) {
    const box = apart(laneBox(scene, "step", atLeast(stepBox(scene, frame, step.index), 3)));
    fill(context, { ...box, y: box.y + box.height - 1, height: 3 }, theme.text);
  }
  if (own && scene.lanes.includes("tile")) {
    const { y, height } = laneBox(scene, "tile", frame);
    paintRows(context, slices, own, (row) => y + row * height);
  }
}

/** The lanes in the top margin, their names, and the selection. */
export function paintMargins(context: Context, theme: Theme, frame: Frame, scene: TraceScene) {
  const whole = { ...frame, y: 0, height: frame.y + frame.height };
  context.save();
  context.beginPath();
  context.rect(whole.x, whole.y, whole.width, whole.height);
  context.clip();
  paintLanes(context, theme, frame, scene);
  context.restore();

  const names = { op: "Ops", step: "Steps", tile: `Tile ${scene.own?.firstTile}` };
  context.font = smallFont(theme, 600);
  context.textAlign = "right";
  context.textBaseline = "middle";
  context.fillStyle = theme.muted;
  for (const lane of scene.lanes) {
    const { y, height } = laneBox(scene, lane, frame);
    context.fillText(names[lane], frame.x - 6, y + height / 2, frame.x - 8);
  }

  const { tiles, step, time } = scene;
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
  if (step === undefined) return;
  const { y } = laneBox(scene, "step", frame);
  outline(
    context,
    theme,
    { ...atLeast(stepBox(scene, frame, step), 3), y, height: whole.height - y },
    whole,
  );
}
