import { useMemo, useState } from "react";
import { ToggleButton } from "react-aria-components";
import type { Answer } from "tilescope";
import { DataTable, type Table } from "../charts/DataTable";
import { csvExport, Figure } from "../charts/Figure";
import { ipuColumns } from "../charts/tileColumns";
import { useZoom } from "../charts/zoom";
import type { Subject } from "../document/types";
import { formatShare, sentenceCase } from "../lib/format";
import { ipuOf, type Machine, tileCount, tileLabel } from "../lib/machine";
import { type Compiled, useStep } from "../state/results";
import { type Inspect, useAnswer, useInspect } from "../state/useAnswer";
import { useSelectedTiles } from "../state/useTiles";
import { hoverTile, selectStep, selectTile, setView, useView } from "../state/view";
import { Segments } from "../ui/buttons";
import { Bytes } from "../ui/data";
import { Term } from "../ui/Term";
import {
  CATEGORIES,
  type Category,
  CategoryLegend,
  CategoryMark,
  ownName,
  ShareLegend,
} from "./bytes";
import { IpusTable } from "./IpusTable";
import { MemoryFinding } from "./MemoryFinding";
import { type Memory, MemoryPlot, type Share } from "./MemoryPlot";
import { Report, TextLink, Unanswered } from "./Report";
import { useFocus, useShownTile, variableRows } from "./selection";

type Held = Answer<{ kind: "tile"; tile: number }>;

const FULLEST_LISTED = 5;

const LEVELS = { tiles: "Tiles", ipus: "IPUs" };

function LevelSwitch() {
  const byIpu = useView((view) => view.byIpu);
  return (
    <Segments
      label="Show memory by"
      options={LEVELS}
      value={byIpu ? "ipus" : "tiles"}
      onChange={(level) => setView({ byIpu: level === "ipus" })}
    />
  );
}

async function shareOf(
  inspect: Inspect,
  { name, kind }: Compiled["tensors"][number],
  steps: ArrayLike<number>,
): Promise<Share> {
  const { elements, elementBytes, live } = await inspect({ kind: "tensor", tensor: name });
  const isLive = (step = -1) => live !== undefined && step >= live[0] && step < live[1];
  const bytes = elements.map((count, tile) => (isLive(steps[tile]) ? count * elementBytes : 0));
  return { tensor: name, category: kind, bytes };
}

function tilesTable(
  memory: Memory,
  machine: Machine,
  rows: number[],
  selected: number[],
): Table<number> {
  const figure = (heading: string, of: Float64Array) => ({
    heading,
    unit: "bytes" as const,
    value: (tile: number) => of[tile],
  });
  return {
    label: "Memory by tile",
    rows,
    columns: [
      { heading: "Tile", unit: "index", value: (tile) => tile },
      ...ipuColumns(machine),
      figure("Bytes", memory.bytes),
      ...CATEGORIES.filter((category) => memory.byCategory[category].some(Boolean)).map(
        (category) => figure(sentenceCase(category), memory.byCategory[category]),
      ),
    ],
    onSelect: selectTile,
    onHover: (tile) => hoverTile(tile, "report"),
    isSelected: (tile) => selected.includes(tile),
  };
}

interface Entry {
  name: string;
  category?: Category;
  tensor?: string;
  op?: string;
  bytes: number;
}

function ledgerOf(held: Held, focus: Subject | undefined): Table<Entry> {
  return {
    label: `Variables on tile ${held.tile}`,
    rows: [
      ...held.variables,
      { name: "Overhead", category: "overhead", bytes: held.overheadBytes },
    ],
    foot: [{ name: "Total", bytes: held.bytes }],
    ordered: true,
    lead: ({ category }) => category && <CategoryMark category={category} />,
    columns: [
      { heading: "Variable", value: ({ name }) => name, show: ownName },
      { heading: "Op", value: ({ op }) => op },
      { heading: "Bytes", unit: "bytes", value: ({ bytes }) => bytes },
      { heading: "Share", unit: "share", value: ({ bytes }) => bytes / held.bytes },
    ],
    ...variableRows(focus),
  };
}

function Fullest(props: {
  memory: Memory;
  machine: Machine;
  tiles: number[];
  shown: number;
  limit: number;
}) {
  return (
    <div className="fullest">
      <p className="report-caption">Fullest tiles</p>
      <ol aria-label="Fullest tiles">
        {props.tiles.map((tile) => {
          const bytes = props.memory.bytes[tile] ?? 0;
          return (
            <li key={tile}>
              <button
                type="button"
                aria-current={tile === props.shown || undefined}
                data-over={bytes > props.limit || undefined}
                onClick={() => selectTile(tile)}
                onPointerEnter={() => hoverTile(tile, "report")}
                onPointerLeave={() => hoverTile(undefined, "report")}
              >
                <span>Tile {tile}</span>{" "}
                {props.machine.ipus > 1 && (
                  <span className="muted">IPU {ipuOf(props.machine, tile)}</span>
                )}{" "}
                <Bytes count={bytes} />
              </button>
            </li>
          );
        })}
      </ol>
    </div>
  );
}

function ByTile({ compiled }: { compiled: Compiled }) {
  const { profile, tensors } = compiled;
  const step = useStep()?.index;
  const focus = useFocus();
  const tile = useShownTile(compiled);
  const tiles = useSelectedTiles();
  const [sorted, setSorted] = useState(false);
  const zoom = useZoom([0, tileCount(profile.target)], 16);

  const tensor = focus?.kind === "tensor" && tensors.find(({ name }) => name === focus.name);
  const { answer, problem } = useAnswer({ step, tensor }, async (inspect) => {
    const memory = await inspect({ kind: "memory", step });
    const steps = step === undefined ? memory.peakSteps : memory.bytes.map(() => step);
    return {
      compiled,
      step,
      memory,
      share: tensor ? await shareOf(inspect, tensor, steps) : undefined,
    };
  });
  const held = useInspect({ kind: "tile", tile, step }).answer;
  const bytes = answer?.memory.bytes;
  const ranked = useMemo(
    () => (bytes ? [...bytes.keys()].sort((a, b) => (bytes[b] ?? 0) - (bytes[a] ?? 0)) : []),
    [bytes],
  );
  if (!answer) return <Unanswered problem={problem} />;

  const { memory } = answer;
  const share = answer.share?.bytes.some(Boolean) ? answer.share : undefined;
  const machine = answer.compiled.profile.target;
  const limit = machine.bytesPerTile;
  const ledger = held && ledgerOf(held, focus);
  const [fullest = 0] = ranked;
  const finding =
    answer.step === undefined ? (
      <MemoryFinding compiled={answer.compiled} />
    ) : (
      <>
        <b>
          In step {answer.step + 1}, tile {tileLabel(machine, fullest)} is the fullest:
        </b>{" "}
        <Bytes count={memory.bytes[fullest] ?? 0} /> of <Bytes count={limit} />.{" "}
        <TextLink onPress={() => selectStep(undefined)}>Show each tile’s peak</TextLink>
      </>
    );

  return (
    <>
      <Figure
        name="Memory by tile"
        finding={finding}
        tools={
          <>
            <ToggleButton className="button small" isSelected={sorted} onChange={setSorted}>
              Sorted
            </ToggleButton>
            {machine.ipus > 1 && <LevelSwitch />}
          </>
        }
        legend={
          <>
            <CategoryLegend has={(category) => memory.byCategory[category].some(Boolean)} />
            {share && <ShareLegend tensor={share.tensor} />}
          </>
        }
        table={tilesTable(memory, machine, sorted ? ranked : [...memory.bytes.keys()], tiles)}
        exports={ledger && csvExport(ledger)}
        zooms={[zoom]}
      >
        <MemoryPlot
          {...{ memory, machine, share, limit, zoom, tile, tiles }}
          order={sorted ? ranked : undefined}
          most={answer.compiled.profile.memory.maxTileBytes}
        />
      </Figure>
      <div className="memory-detail">
        <Fullest
          {...{ memory, machine, limit }}
          tiles={ranked.slice(0, FULLEST_LISTED)}
          shown={tile}
        />
        {held && ledger && (
          <div className="report-list">
            <p className="report-caption">
              <span>
                <b>Tile {tileLabel(machine, held.tile)}</b>{" "}
                {answer.step === undefined ? "at its peak, " : "in "}step {held.step + 1}
              </span>
              <span>
                <Term of="overhead" /> {formatShare(held.overheadBytes, held.bytes)}
                {held.gapBytes > 0 && (
                  <>
                    , <Term of="gap">gaps</Term> add <Bytes count={held.gapBytes} />
                  </>
                )}
              </span>
            </p>
            <DataTable {...ledger} />
          </div>
        )}
      </div>
    </>
  );
}

function Body({ compiled }: { compiled: Compiled }) {
  const byIpu = useView((view) => view.byIpu) && compiled.profile.target.ipus > 1;
  return byIpu ? (
    <IpusTable profile={compiled.profile} tools={<LevelSwitch />} />
  ) : (
    <ByTile compiled={compiled} />
  );
}

export const MemoryReport = () => (
  <Report name="memory" promise="how full each tile is, and with what" body={Body} />
);
