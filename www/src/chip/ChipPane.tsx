import { useMemo, useRef, useState } from "react";
import type { Profile } from "tilescope";
import { DataTable, type Table } from "../charts/DataTable";
import { saveCsv, savePng } from "../charts/export";
import { ExportButton } from "../charts/Figure";
import { ipuColumns } from "../charts/tileColumns";
import { largest } from "../lib/collections";
import { formatCount, plural } from "../lib/format";
import { type Machine, tileCount, tileLabel } from "../lib/machine";
import { integerBetween, optional } from "../lib/parse";
import { useComparison } from "../state/pinned";
import { useCompiled, useTile } from "../state/results";
import { useSelectedElement } from "../state/useElement";
import { useOwnersNear, useSelectedTiles } from "../state/useTiles";
import { hoverTile, selectTile, setView, useView } from "../state/view";
import { TableSwitch } from "../ui/buttons";
import { AlarmLegend } from "../ui/data";
import { SelectField, TextField } from "../ui/fields";
import { Pane, Placeholder } from "../ui/Pane";
import { OwnersLegend, ScaleLegend } from "../ui/ScaleLegend";
import { Term } from "../ui/Term";
import { Toggle } from "../ui/viewer";
import { ChipCanvas } from "./ChipCanvas";
import { type ChipFigures, COLOURINGS, formatAmount, takesMemory, useChipFigures } from "./figures";
import { useArrows, usePointedTiles } from "./links";
import { type ScaleOptions, scaleFor } from "./scale";
import "./chip.css";

function findingOf(figures: ChipFigures, machine: Machine): string {
  const { amounts, colouring, excuse } = figures;
  const used = Array.from(amounts).filter((amount) => amount !== 0);
  if (used.length === 0) return excuse ?? (colouring === "difference" ? "no change" : "none");
  if (colouring === "difference") {
    const fell = used.filter((amount) => amount < 0).length;
    return `lower on ${plural(fell, "tile")}, higher on ${formatCount(used.length - fell)}`;
  }
  const most = largest(used);
  const tiles = `${formatCount(used.length)} of ${plural(amounts.length, "tile")}`;
  const amount = formatAmount(most, figures);
  const tile = tileLabel(machine, Array.from(amounts).indexOf(most));
  if (used.length === 1) return `${amount}, on tile ${tile} alone`;
  if (used.every((other) => other === most)) return `${tiles}, ${amount} each`;
  return `${tiles}, up to ${amount} on tile ${tile}`;
}

function tableOf(
  figures: ChipFigures,
  machine: Machine,
  overLimit: Set<number>,
  selected: number[],
): Table<number> {
  const { heading, amounts, unit } = figures;
  const chosen = new Set(selected);
  const limit = { heading: "Limit", value: (tile: number) => (overLimit.has(tile) ? "over" : "") };
  return {
    label: "Tiles",
    rows: Array.from(amounts, (_, tile) => tile),
    columns: [
      { heading: "Tile", value: (tile) => tile, unit: "index" },
      ...ipuColumns(machine),
      { heading, value: (tile) => amounts[tile], unit: unit === "bytes" ? unit : "count" },
      ...(overLimit.size > 0 ? [limit] : []),
    ],
    onSelect: selectTile,
    isSelected: (tile) => chosen.has(tile),
    onHover: (tile) => hoverTile(tile, "chip"),
  };
}

/** The tiles that are over the limit: in the step, if it is a step's memory that is shown. */
function tilesOver({ target, memory }: Profile, { colouring, amounts }: ChipFigures) {
  const bytes = Array.from(colouring === "stepMemory" ? amounts : memory.bytesByTile);
  return new Set(bytes.flatMap((held, tile) => (held > target.bytesPerTile ? [tile] : [])));
}

function Tools({ tiles }: { tiles: number }) {
  const tile = useTile();
  const compares = useComparison()?.bytesByTile !== undefined;
  const options = COLOURINGS.filter(([key]) => key !== "difference" || compares);
  const colouring = useView((view) => options.find(([key]) => key === view.colouring)?.[0]);
  return (
    <>
      <SelectField
        label="Colour by"
        value={colouring ?? "selection"}
        options={[["selection", "Selection"], ...options]}
        onChange={(key) => setView({ colouring: key === "selection" ? undefined : key })}
      />
      <TextField
        label="Go to tile"
        value={tile === undefined ? "" : String(tile)}
        parse={optional(integerBetween(0, tiles - 1))}
        onCommit={selectTile}
      />
    </>
  );
}

interface SwitchProps {
  figures: ChipFigures;
  options: ScaleOptions;
  onChange: (options: ScaleOptions) => void;
}

const ScaleSwitches = ({ figures, options, onChange }: SwitchProps) => (
  <span className="row chip-switches">
    <Toggle
      label="Log scale"
      help="Tell small figures apart beside a large one"
      isSelected={options.log}
      onChange={(log) => onChange({ ...options, log })}
    >
      Log
    </Toggle>
    {takesMemory(figures) && (
      <Toggle
        label="Share of limit"
        help="End the scale at a tile’s memory, not at the largest figure"
        isSelected={options.ofLimit}
        onChange={(ofLimit) => onChange({ ...options, ofLimit })}
      />
    )}
  </span>
);

function Chip({ profile, figures }: { profile: Profile; figures: ChipFigures }) {
  const { target } = profile;
  const limit = target.bytesPerTile;
  const [asTable, setAsTable] = useState(false);
  const [options, setOptions] = useState({ log: false, ofLimit: false });
  const near = useOwnersNear(figures.mapped?.tensor, figures.mapped?.tilesUsed);
  const scale = useMemo(
    () => scaleFor(figures, options, { limit, near }),
    [figures, options, limit, near],
  );
  const overLimit = useMemo(() => tilesOver(profile, figures), [profile, figures]);
  const selected = useSelectedTiles();
  const owner = useSelectedElement()?.tile;
  const { arrows, links, total } = useArrows(figures);
  const lit = usePointedTiles();
  const finding = useMemo(() => findingOf(figures, target), [figures, target]);
  const table = useMemo(
    () => tableOf(figures, target, overLimit, selected),
    [figures, target, overLimit, selected],
  );
  const body = useRef<HTMLDivElement>(null);

  const picture = async () => {
    if (body.current) await savePng("chip", body.current, `${figures.heading}: ${finding}`);
  };
  const exports = {
    ...(!asTable && { "Picture (PNG)": picture }),
    "Table (CSV)": () => saveCsv("chip", table),
  };
  const tools = (
    <>
      <Tools tiles={tileCount(target)} />
      <span className="button-group view-actions">
        <TableSwitch isSelected={asTable} onChange={setAsTable} />
        <ExportButton name="Chip" exports={exports} />
      </span>
    </>
  );

  return (
    <Pane title="Chip" tools={tools}>
      <div className="result chip-view" ref={body}>
        <p className="finding">
          <span className="grow" title={`${figures.heading}: ${finding}`}>
            <b className="clipped">{figures.heading}:</b> {finding}
          </span>
        </p>
        {asTable ? (
          <DataTable {...table} />
        ) : (
          <ChipCanvas
            key={`${target.ipus} ${target.tiles} ${target.exchange} ${target.meshColumns}`}
            {...{ target, figures, scale, overLimit, arrows, links, owner, lit }}
            shareOf={options.ofLimit && takesMemory(figures) ? limit : undefined}
          >
            {scale.owners && <OwnersLegend {...scale.owners} />}
            {scale.legend && <ScaleLegend {...scale.legend} />}
            {total > 0 && (
              <span className="legend">
                {arrows.length === 0
                  ? "Select a tile for arrows"
                  : `${plural(arrows.length, "arrow")}${arrows.length < total ? ` of ${formatCount(total)}` : ""}`}
              </span>
            )}
            {target.ioTiles > 0 && (
              <span className="legend">
                <i className="io-swatch" />
                <Term of="I/O tiles" />
              </span>
            )}
            {overLimit.size > 0 && <AlarmLegend text="over the limit" />}
            {scale.legend && (
              <ScaleSwitches figures={figures} options={options} onChange={setOptions} />
            )}
          </ChipCanvas>
        )}
      </div>
    </Pane>
  );
}

export function ChipPane() {
  const profile = useCompiled()?.profile;
  const figures = useChipFigures();
  if (profile && figures) return <Chip profile={profile} figures={figures} />;
  return (
    <Pane title="Chip">
      <Placeholder text="The tiles appear once the graph compiles." />
    </Pane>
  );
}
