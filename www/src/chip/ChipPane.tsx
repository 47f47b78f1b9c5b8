import { useMemo, useState } from "react";
import { largest } from "../lib/collections";
import { exactBytes, formatCount, plural } from "../lib/format";
import { AMOUNT_RAMP } from "../lib/palettes";
import { integerBetween, optional } from "../lib/parse";
import { useCompiled, useStep, useTile } from "../state/results";
import { useInspect } from "../state/useAnswer";
import { useSelectedElement } from "../state/useElement";
import { selectTile, setView, useView } from "../state/view";
import { TableSwitch } from "../ui/buttons";
import { AlarmLegend, OwnerLegend, PagedTable, RampLegend, ROWS_PER_PAGE } from "../ui/data";
import { SelectField, TextField } from "../ui/fields";
import { Pane, Placeholder } from "../ui/Pane";
import { ChipCanvas } from "./ChipCanvas";
import {
  type ChipFigures,
  COLOURINGS,
  formatAmount,
  useChipFigures,
  useShowsActivity,
} from "./figures";

/** More arrows than this hide the tiles, so they are drawn only for a selected tile. */
const MOST_ARROWS = 50;

function useArrows(tile: number | undefined) {
  const step = useStep();
  const showsActivity = useShowsActivity();
  const { answer } = useInspect(
    showsActivity &&
      step?.kind === "exchange" && {
        kind: "transfers",
        step: step.index,
        tile,
        limit: MOST_ARROWS,
      },
  );
  return useMemo(() => {
    if (!answer || (tile === undefined && answer.total > MOST_ARROWS)) return [];
    return Array.from(answer.from, (from, pair) => ({ from, to: answer.to[pair] ?? from }));
  }, [answer, tile]);
}

function ChipTable({ figures: { heading, amounts, unit } }: { figures: ChipFigures }) {
  const [wanted, setFirst] = useState(0);
  const first = wanted < amounts.length ? wanted : 0;
  const rows = Array.from(amounts)
    .slice(first, first + ROWS_PER_PAGE)
    .map((amount, row) => [
      String(first + row),
      unit === "bytes" ? exactBytes(amount) : formatCount(amount),
    ]);
  const page = { rows, first, total: amounts.length, onPage: setFirst };
  return <PagedTable label="Tiles" columns={["Tile", heading]} {...page} />;
}

function Readout({ figures, overLimit }: { figures: ChipFigures; overLimit: Set<number> }) {
  const selected = useTile();
  const tile = useView((view) => view.hover?.tile) ?? selected;
  return (
    <span className="grow readout" role="status" aria-label="Tile readout">
      {tile === undefined ? (
        "Tiles in order, not a floor plan"
      ) : (
        <>
          <b>Tile {tile}</b>, {formatAmount(figures.amounts[tile] ?? 0, figures.unit)}
          {overLimit.has(tile) && ", over the limit"}
        </>
      )}
    </span>
  );
}

function Finding({ figures: { heading, amounts, unit } }: { figures: ChipFigures }) {
  const used = Array.from(amounts).filter((amount) => amount > 0);
  const most = largest(used);
  const bound = used.every((amount) => amount === most) ? "" : "up to ";
  const tiles = `${formatCount(used.length)} of ${plural(amounts.length, "tile")}`;
  const each = `${bound}${formatAmount(most, unit)}${used.length > 1 ? " each" : ""}`;
  return (
    <p className="finding">
      <b>{heading}:</b> {used.length === 0 ? "none" : `${tiles}, ${each}`}
    </p>
  );
}

export function ChipPane() {
  const profile = useCompiled()?.profile;
  const figures = useChipFigures();
  const colouring = useView((view) => view.colouring);
  const tile = useTile();
  const owner = useSelectedElement()?.tile;
  const arrows = useArrows(tile);
  const [asTable, setAsTable] = useState(false);
  const overLimit = useMemo(() => {
    const limit = profile?.target.bytesPerTile ?? 0;
    const peaks = Array.from(profile?.memory.bytesByTile ?? []);
    return new Set(peaks.flatMap((bytes, index) => (bytes > limit ? [index] : [])));
  }, [profile]);

  if (!profile || !figures) {
    return (
      <Pane title="Chip">
        <Placeholder text="The tiles appear once the graph compiles." />
      </Pane>
    );
  }

  const tools = (
    <>
      <SelectField
        label="Colour by"
        value={colouring ?? "selection"}
        options={[["selection", "Selection"], ...COLOURINGS]}
        onChange={(key) => setView({ colouring: key === "selection" ? undefined : key })}
      />
      <TextField
        label="Go to tile"
        value={tile === undefined ? "" : String(tile)}
        parse={optional(integerBetween(0, profile.target.tiles - 1))}
        onCommit={selectTile}
      />
      <span className="grow" />
      <TableSwitch isSelected={asTable} onChange={setAsTable} />
    </>
  );
  const most = largest(figures.amounts);

  return (
    <Pane title="Chip" tools={tools}>
      <div className="result">
        <Finding figures={figures} />
        {asTable ? (
          <ChipTable figures={figures} />
        ) : (
          <>
            <ChipCanvas {...{ figures, overLimit, arrows, tile, owner }} />
            <footer>
              <Readout figures={figures} overLimit={overLimit} />
              {overLimit.size > 0 && <AlarmLegend text="over the limit" />}
              {figures.owners && <OwnerLegend colours={figures.owners} />}
              {!figures.owners && most > 0 && (
                <RampLegend ramp={AMOUNT_RAMP} low="0" high={formatAmount(most, figures.unit)} />
              )}
            </footer>
          </>
        )}
      </div>
    </Pane>
  );
}
