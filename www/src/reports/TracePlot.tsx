import { useMemo, useState } from "react";
import { Plot, type PlotProps } from "../charts/Plot";
import type { Zoom } from "../charts/zoom";
import { formatBytes, formatCount, formatCycles, formatShare } from "../lib/format";
import { describeIpus, type Machine, tileCount, tileLabel } from "../lib/machine";
import { type Compiled, type Step, useTile } from "../state/results";
import { useAnswer } from "../state/useAnswer";
import { useSelectedTiles } from "../state/useTiles";
import { hoverSubject, hoverTile, select, selectStep, useView } from "../state/view";
import { ipuTicks } from "./ipuAxis";
import { areInSequence, type Lane, laneOfTile, lanePitch, stepLanesOf } from "./lanes";
import { Unanswered } from "./Report";
import { pickTile, useFocus } from "./selection";
import { durationOf, groupByOp, isHost } from "./steps";
import type { TimeAxis } from "./timeAxis";
import { paintMargins, paintTiles, type TraceScene } from "./tracePaint";
import { groupOf, laneOf, type Spot, spotItems, spotOf, workAt } from "./traceSpots";

/** Bounds the answer for a long program, by giving it fewer rows. */
const MOST_CELLS = 500_000;
const LEAST_ROW_HEIGHT = 2;
/** With more tiles than this, the selected one gets a lane of its own. */
const MOST_CLEAR_ROWS = 32;
const OPS_LANE = "Ops";

function StepFacts({ step, machine }: { step: Step; machine: Machine }) {
  const { index, name, repeats, slowestTile, vertices, balance } = step;
  const facts = [
    `${formatCycles(step.cycles)}${repeats > 1 ? ` × ${formatCount(repeats)}` : ""}`,
    isHost(step) && (step.kind === "hostWrite" ? "from the host" : "to the host"),
    step.kind === "link" && `${formatBytes(step.linkBytes)} over the links`,
    machine.ipus > 1 && step.ipus.length > 0 && `on ${describeIpus(step.ipus)}`,
    step.isOnIoTiles && "on I/O tiles",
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
  if (laneOf(scene, spot.row)?.kind === "op" && step.op !== undefined) {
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
  if (!work || isHost(step)) return <StepFacts step={step} machine={scene.machine} />;
  const tile = <b>Tile {tileLabel(scene.machine, work.tile)}</b>;
  if (!work.takesPart)
    return (
      <>
        {tile} takes no part in step {step.index + 1}
      </>
    );
  const waits = Math.max(step.cycles - step.parts.sync - work.busy, 0);
  return (
    <>
      {tile}
      {work.among > 1 && `, the slowest of ${work.among},`} in step {step.index + 1}:{" "}
      {step.kind === "compute" ? "computes" : "exchanges"} for {formatCycles(work.busy)}, waits for{" "}
      {formatCount(waits)}
    </>
  );
}

/** Apart from its parent, so that a pointer in another view moves a mark and repaints nothing. */
function PlotOfSpots({ scene, ...props }: PlotProps<Spot> & { scene: TraceScene }) {
  const { steps } = scene;
  const hovered = useView((view) => view.hoveredSubject);
  const tile = useView(({ hover }) => (hover?.over === "report" ? undefined : hover?.tile));
  const ofOp = hovered?.kind === "op" ? steps.find(({ op }) => op === hovered.name) : undefined;
  const ofTile = tile === undefined ? undefined : { step: props.selected?.step ?? 0, row: tile };
  const inLane =
    ofOp &&
    (laneOf(scene, OPS_LANE) ? { step: ofOp.index, row: OPS_LANE } : spotOf(scene, ofOp.index));
  return <Plot {...props} previewed={inLane ?? ofTile} />;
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
  const machine = profile.target;
  const count = tileCount(machine);
  const [focus, tile, tiles] = [useFocus(), useTile(), useSelectedTiles()];
  const [{ height, top }, setRoom] = useState({ height: 160, top: 43 });
  const groups = useMemo(() => groupByOp(steps), [steps]);
  const lasting = useMemo((): Lane[] => {
    const ofOps: Lane = { kind: "op", name: OPS_LANE, steps, tiles: [0, count] };
    return [...(areInSequence(steps) ? [ofOps] : []), ...stepLanesOf(steps, profile)];
  }, [steps, profile, count]);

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

  const shown = count > MOST_CLEAR_ROWS ? answer.own?.firstTile : undefined;
  const home = shown === undefined ? undefined : laneOfTile(lasting, shown);
  const lanes: Lane[] = home
    ? [...lasting, { ...home, kind: "tile", name: `Tile ${shown}` }]
    : lasting;
  const pitch = lanePitch(lanes.length, top + height);
  const scene: TraceScene = {
    ...answer,
    steps,
    groups,
    time,
    machine,
    lanes,
    pitch,
    step,
    focus,
    tiles,
  };
  const opAt = (spot: Spot | undefined) => {
    const name = spot?.row === OPS_LANE ? steps[spot.step]?.op : undefined;
    return name === undefined ? undefined : { kind: "op" as const, name };
  };

  return (
    <PlotOfSpots
      name="Ops, steps and tiles over time"
      scene={scene}
      x={{ label: "≈ Cycle", domain: [0, time.length], ticks: time.ticks, zoom: cycles }}
      y={{
        label: "Tile",
        kind: "index",
        domain: [0, count],
        ticks: ipuTicks(machine, tileZoom),
        down: true,
        apart: true,
        zoom: tileZoom,
      }}
      margins={{ top: lanes.length * pitch + (lanes.length > 3 ? 11 : 5) }}
      paint={(context, theme, frame) => paintTiles(context, theme, frame, scene)}
      annotate={(context, theme, frame) => paintMargins(context, theme, frame, scene)}
      items={spotItems(scene)}
      describe={(spot) => <Readout {...{ scene, spot }} />}
      selected={spotOf(scene, step ?? fallback)}
      onResize={(frame) => setRoom({ height: frame.height, top: frame.y })}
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
