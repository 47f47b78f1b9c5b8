import { useMemo, useState } from "react";
import type { Table } from "../charts/DataTable";
import { Figure } from "../charts/Figure";
import { Swatch } from "../charts/Legend";
import { useZoom, type Zoom } from "../charts/zoom";
import { engine } from "../engine/client";
import { largestBy } from "../lib/collections";
import { download, fileName } from "../lib/download";
import { formatCycles, formatShare } from "../lib/format";
import { tileCount } from "../lib/machine";
import { currentGraph } from "../state/document";
import { type Compiled, type Step, useStep, useTile } from "../state/results";
import { STEP_KINDS } from "../state/steps";
import { useInspect } from "../state/useAnswer";
import { useSelectedElement } from "../state/useElement";
import { useSelectedTiles } from "../state/useTiles";
import { selectStep } from "../state/view";
import { Segments } from "../ui/buttons";
import { Cycles } from "../ui/data";
import { useProgramTree } from "./programTree";
import { Report, TextLink } from "./Report";
import { useFocus } from "./selection";
import { durationOf, isHost, STEP_NUMBER } from "./steps";
import { TracePlot } from "./TracePlot";
import { TimeAxis } from "./timeAxis";

const MODES = { timeline: "Timeline", list: "List" };
const ACTIVITIES = ["compute", "exchange", "link", "sync", "waiting", "host"];

async function saveTrace({ revision }: Compiled, tiles?: number[] | "all") {
  const name = fileName(currentGraph().ui.title, "trace.json");
  download(name, await engine("traceFile", revision, { tiles }), "application/json");
}

function Finding({ longest, compiled }: { longest?: Step; compiled: Compiled }) {
  const { total } = compiled.profile.cycles;
  const linking = compiled.steps.reduce(
    (sum, step) => sum + (step.kind === "link" ? durationOf(step) : 0),
    0,
  );
  if (!longest)
    return <b>The chip computes nothing: {formatCycles(total)}, all of them the host’s.</b>;
  const link = (
    <span className="amount">
      <TextLink onPress={() => selectStep(longest.index)}>step {longest.index + 1}</TextLink>,
    </span>
  );
  if (linking > 0) {
    return (
      <>
        <b>
          Links take <Cycles count={linking} />,
        </b>{" "}
        {formatShare(linking, total)} of the run. Longest on a chip: {link}{" "}
        <Cycles count={durationOf(longest)} />.
      </>
    );
  }
  return (
    <>
      <b>
        The longest step on the chip is{" "}
        {longest.kind === "exchange" ? "an exchange" : `a ${longest.kind} step`}:
      </b>{" "}
      {link} <Cycles count={durationOf(longest)} />, {formatShare(durationOf(longest), total)} of
      the run.
    </>
  );
}

function useStepsTable({ steps, profile }: Compiled, selected: number | undefined): Table<Step> {
  const tile = useTile();
  const own = useInspect(
    tile !== undefined && { kind: "timeline", maxRows: 1, tiles: [tile, tile + 1] },
  ).answer;
  const table: Table<Step> = {
    label: "Steps",
    rows: steps,
    columns: [
      STEP_NUMBER,
      { heading: "Kind", value: ({ kind }) => STEP_KINDS[kind].label },
      { heading: "Name", value: ({ name }) => name },
      { heading: "≈ Cycles", unit: "count", value: durationOf },
      { heading: "Slowest tile", unit: "index", value: ({ slowestTile }) => slowestTile },
      { heading: "Vertices", unit: "count", value: ({ vertices }) => vertices || undefined },
      { heading: "Balance", unit: "share", value: ({ balance }) => balance },
      { heading: "≈ Start", unit: "count", value: ({ start }) => start },
      { heading: "Op", value: ({ op }) => op },
    ],
    onSelect: ({ index }) => selectStep(index),
    isSelected: ({ index }) => index === selected,
  };
  if (profile.target.ipus > 1) {
    table.columns.splice(-1, 0, { heading: "IPUs", value: ({ ipus }) => ipus.join(", ") });
  }
  if (own) {
    const value = ({ index, repeats }: Step) => (own.busy[index] ?? 0) * repeats;
    table.columns.splice(4, 0, {
      heading: `≈ Busy on tile ${own.firstTile}`,
      unit: "count",
      value,
    });
  }
  return table;
}

function Body({ compiled }: { compiled: Compiled }) {
  const { steps, profile } = compiled;
  const [mode, setMode] = useState<keyof typeof MODES>("timeline");
  const [shorten, setShorten] = useState(true);
  const written = useSelectedElement()?.step;
  const step = useStep()?.index ?? written;
  const tiles = useSelectedTiles();
  const time = useMemo(() => new TimeAxis(steps, shorten), [steps, shorten]);
  const longest = useMemo(
    () =>
      largestBy(
        steps.filter((one) => !isHost(one)),
        durationOf,
      ),
    [steps],
  );
  const cycles = useZoom([0, Math.max(time.length, 1)], 50);
  const tileZoom = useZoom([0, tileCount(profile.target)], 16);
  const focus = useFocus();
  const tree = useProgramTree(steps, step, focus);
  const table = useStepsTable(compiled, step);

  const shared = {
    name: "Trace",
    finding: <Finding {...{ longest, compiled }} />,
    tools: <Segments label="Show the trace as" options={MODES} value={mode} onChange={setMode} />,
    exports: {
      "Trace for Perfetto (JSON)": () => saveTrace(compiled),
      ...(tiles.length > 0 && {
        "Trace with the selected tiles (JSON)": () => saveTrace(compiled, tiles),
      }),
      "Trace with every tile (JSON)": () => saveTrace(compiled, "all"),
    },
  };
  // The buttons zoom time alone, but Fit brings back the tiles too.
  const buttons: Zoom = {
    ...cycles,
    isZoomed: cycles.isZoomed || tileZoom.isZoomed,
    fit() {
      cycles.fit();
      tileZoom.fit();
    },
  };
  const legend = (
    <>
      {ACTIVITIES.filter((activity) => activity !== "link" || profile.target.ipus > 1).map(
        (activity) => (
          <Swatch key={activity} colour={`var(--${activity})`}>
            {activity === "host" && shorten && time.hostDominates ? "host, shortened" : activity}
          </Swatch>
        ),
      )}
      {focus && (
        <Swatch line colour="var(--text)">
          <span className="legend-name">{focus.name}</span>
        </Swatch>
      )}
      {time.hostDominates && (
        <label className="legend-option">
          <input
            type="checkbox"
            checked={!shorten}
            onChange={({ target }) => {
              setShorten(!target.checked);
              cycles.fit();
            }}
          />
          To scale
        </label>
      )}
    </>
  );

  if (mode === "list" || steps.length === 0) return <Figure {...shared} table={tree} />;
  return (
    <Figure {...shared} {...{ table, legend }} zooms={[buttons]}>
      <TracePlot {...{ compiled, time, cycles, tileZoom, step }} fallback={longest?.index} />
    </Figure>
  );
}

export const TraceReport = () => (
  <Report name="trace" promise="where the cycles go, step by step and tile by tile" body={Body} />
);
