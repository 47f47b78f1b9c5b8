import { useMemo, useState } from "react";
import { boxOf } from "../charts/marks";
import { type Items, moveAlong, Plot, type PlotProps } from "../charts/Plot";
import type { Zoom } from "../charts/zoom";
import { clamp } from "../lib/collections";
import { formatCount, formatCycles, formatShare } from "../lib/format";
import { type Compiled, type Step, useTile } from "../state/results";
import { useAnswer } from "../state/useAnswer";
import { useSelectedTiles } from "../state/useTiles";
import { hoverSubject, hoverTile, select, selectStep, useView } from "../state/view";
import { Unanswered } from "./Report";
import { pickTile, useFocus } from "./selection";
import { durationOf, groupByOp, isHost } from "./steps";
import type { TimeAxis } from "./timeAxis";
import {
  busyIn,
  groupBox,
  LANE_PITCH,
  type Lane,
  laneBox,
  paintMargins,
  paintTiles,
  slicesOf,
  stepBox,
  type Timeline,
  type TraceScene,
} from "./tracePaint";

/** A step, in one of the lanes or in the row of a tile. */
interface Spot {
  step: number;
  row: Lane | number;
}

/** Bounds the answer for a long program, by giving it fewer rows. */
const MOST_CELLS = 500_000;
const LEAST_ROW_HEIGHT = 2;

const groupOf = ({ groups }: TraceScene, step: number) =>
  groups.findLast(([first]) => (first?.index ?? 0) <= step) ?? [];

const rowOf = ({ firstTile, tilesPerRow, rows }: Timeline, tile: number) =>
  clamp(Math.floor((tile - firstTile) / tilesPerRow), 0, rows - 1);

/** The tile that a spot stands for, which in a row of many is the slowest, and its busy cycles. */
function workAt({ rows, own }: TraceScene, { step, row }: Spot) {
  const timeline = row === "tile" ? own : typeof row === "number" && rows;
  if (!timeline) return undefined;
  const at = typeof row === "number" ? rowOf(timeline, row) : 0;
  const tile = timeline.slowest[at * timeline.columns + step - timeline.firstStep] ?? 0;
  return { tile, busy: busyIn(timeline, at, step), among: timeline.tilesPerRow };
}

function spotItems(scene: TraceScene): Items<Spot> {
  const { steps, lanes, rows, tileCount, time } = scene;
  const firstOfRow = (tile: number) => rows.firstTile + rowOf(rows, tile) * rows.tilesPerRow;

  function rowAfter(row: Spot["row"], by: number): Spot["row"] {
    if (typeof row !== "number") {
      const lane = Math.max(lanes.indexOf(row) + by, 0);
      return lanes[lane] ?? rows.firstTile;
    }
    const tile = row + by * rows.tilesPerRow;
    return row === 0 && by < 0 ? (lanes.at(-1) ?? row) : clamp(tile, 0, tileCount - 1);
  }

  return {
    at({ x, y }, frame) {
      if (y > frame.y + frame.height) return undefined;
      const slice = slicesOf(scene, frame).findLast((one) => x >= one.x && x < one.x + one.width);
      const step = slice?.step.index ?? time.stepAt(frame.xScale.invert(x));
      const lane = lanes[clamp(Math.floor((y - 2) / LANE_PITCH), 0, lanes.length - 1)] ?? "step";
      return { step, row: y < frame.y ? lane : firstOfRow(frame.yScale.invert(y)) };
    },
    move(key, { step, row } = { step: 0, row: "step" }) {
      const down = { ArrowUp: -1, ArrowDown: 1 }[key];
      if (down) return { step, row: rowAfter(row, down) };
      const group = row === "op" ? groupOf(scene, step) : [];
      const from = (key === "ArrowRight" ? group.at(-1) : group[0])?.index ?? step;
      const next = moveAlong(key, from, steps.length);
      return next === undefined ? undefined : { step: next, row };
    },
    box({ step, row }, frame) {
      if (typeof row === "number") {
        return boxOf(frame, time.spanOf(step), [row, Math.min(row + rows.tilesPerRow, tileCount)]);
      }
      const across =
        row === "op" ? groupBox(scene, frame, groupOf(scene, step)) : stepBox(scene, frame, step);
      return { ...laneBox(scene, row, across), beside: "x" };
    },
  };
}

function StepFacts({ step }: { step: Step }) {
  const { index, name, repeats, slowestTile, vertices, balance } = step;
  const facts = [
    `${formatCycles(step.cycles)}${repeats > 1 ? ` × ${formatCount(repeats)}` : ""}`,
    isHost(step) && (step.kind === "hostWrite" ? "from the host" : "to the host"),
    slowestTile !== undefined && `slowest tile ${slowestTile}`,
    vertices > 0 && `${formatCount(vertices)} ${vertices === 1 ? "vertex" : "vertices"}`,
    balance !== undefined && `balance ${formatShare(balance, 1)}`,
  ];
  return (
    <>
      <b>Step {index + 1}</b>, {name}: {facts.filter(Boolean).join(", ")}
    </>
  );
}

function Readout({ scene, spot }: { scene: TraceScene; spot: Spot }) {
  const step = scene.steps[spot.step];
  const work = workAt(scene, spot);
  if (!step) return null;
  if (spot.row === "op" && step.op !== undefined) {
    const group = groupOf(scene, spot.step);
    const cycles = group.reduce((sum, one) => sum + durationOf(one), 0);
    const [first, last] = [group[0], group.at(-1)].map((one) => (one?.index ?? 0) + 1);
    return (
      <>
        <b>{step.op}</b>: {formatCycles(cycles)},{" "}
        {first === last ? `step ${first}` : `steps ${first} to ${last}`}
      </>
    );
  }
  if (!work || isHost(step)) return <StepFacts step={step} />;
  const waits = Math.max(step.cycles - step.parts.sync - work.busy, 0);
  return (
    <>
      <b>Tile {work.tile}</b>
      {work.among > 1 && `, the slowest of ${work.among},`} in step {step.index + 1}:{" "}
      {step.kind === "compute" ? "computes" : "exchanges"} for {formatCycles(work.busy)}, waits for{" "}
      {formatCount(waits)}
    </>
  );
}

/** Apart from its parent, so that a pointer in another view moves a mark and repaints nothing. */
function PlotOfSpots({ steps, ...props }: PlotProps<Spot> & { steps: Step[] }) {
  const hovered = useView((view) => view.hoveredSubject);
  const tile = useView(({ hover }) => (hover?.over === "report" ? undefined : hover?.tile));
  const ofOp = hovered?.kind === "op" ? steps.find(({ op }) => op === hovered.name) : undefined;
  const ofTile = tile === undefined ? undefined : { step: props.selected?.step ?? 0, row: tile };
  return <Plot {...props} previewed={ofOp ? { step: ofOp.index, row: "op" } : ofTile} />;
}

interface Props {
  compiled: Compiled;
  time: TimeAxis;
  cycles: Zoom;
  tileZoom: Zoom;
  /** The step that is ringed, and the one to describe if none is. */
  step?: number;
  fallback?: number;
}

export function TracePlot({ compiled, time, cycles, tileZoom, step, fallback = 0 }: Props) {
  const { steps, profile } = compiled;
  const tileCount = profile.target.tiles;
  const [focus, tile, tiles] = [useFocus(), useTile(), useSelectedTiles()];
  const [height, setHeight] = useState(160);
  const groups = useMemo(() => groupByOp(steps), [steps]);

  const inView: [number, number] = [Math.floor(tileZoom.view[0]), Math.ceil(tileZoom.view[1])];
  const maxRows = Math.max(
    Math.floor(Math.min(height / LEAST_ROW_HEIGHT, MOST_CELLS / steps.length)),
    1,
  );
  const { answer, problem } = useAnswer({ inView, maxRows, tile }, async (inspect) => ({
    rows: await inspect({ kind: "timeline", maxRows, tiles: inView }),
    own:
      tile === undefined
        ? undefined
        : await inspect({ kind: "timeline", maxRows: 1, tiles: [tile, tile + 1] }),
  }));
  if (!answer) return <Unanswered problem={problem} />;

  const lanes: Lane[] = answer.own && tileCount > 32 ? ["op", "step", "tile"] : ["op", "step"];
  const scene: TraceScene = {
    ...answer,
    steps,
    groups,
    time,
    tileCount,
    lanes,
    step,
    focus,
    tiles,
  };
  const opAt = (spot: Spot | undefined) => {
    const name = spot?.row === "op" ? steps[spot.step]?.op : undefined;
    return name === undefined ? undefined : { kind: "op" as const, name };
  };

  return (
    <PlotOfSpots
      name="Ops, steps and tiles over time"
      steps={steps}
      x={{ label: "≈ Cycle", domain: [0, time.length], ticks: time.ticks, zoom: cycles }}
      y={{
        label: "Tile",
        kind: "index",
        domain: [0, tileCount],
        down: true,
        apart: true,
        zoom: tileZoom,
      }}
      margins={{ top: lanes.length * LANE_PITCH + 5 }}
      paint={(context, theme, frame) => paintTiles(context, theme, frame, scene)}
      annotate={(context, theme, frame) => paintMargins(context, theme, frame, scene)}
      items={spotItems(scene)}
      describe={(spot) => <Readout {...{ scene, spot }} />}
      selected={{ step: step ?? fallback, row: "step" }}
      onResize={(size) => setHeight(size.height)}
      onHover={(spot) => {
        hoverSubject(opAt(spot));
        hoverTile(spot && workAt(scene, spot)?.tile, "report");
      }}
      onSelect={(spot, extend) => {
        if (opAt(spot)) return select(opAt(spot));
        const work = workAt(scene, spot);
        if (work) pickTile(work.tile, extend);
        selectStep(spot.step);
      }}
    />
  );
}
