import { use } from "react";
import { Switch } from "react-aria-components";
import { setGradients } from "../document/edits";
import { formatCount, plural } from "../lib/format";
import { AMOUNT_RAMP } from "../lib/palettes";
import { showAlert } from "../state/alerts";
import { edit, useGraph, useWholeGraph } from "../state/document";
import { useResults, useTileLabel } from "../state/results";
import { useSelectedTiles } from "../state/useTiles";
import { AlarmLegend, RampLegend } from "../ui/data";
import { SelectField } from "../ui/fields";
import { METRICS, type Metric, PaintContext, useMetric, usePrecision } from "./paint";

const METRIC_OPTIONS = Object.entries(METRICS) as [Metric, string][];

export const ColourField = () => (
  <SelectField
    label="Colour by"
    value={useMetric((state) => state.metric)}
    options={METRIC_OPTIONS}
    onChange={(metric) => useMetric.setState({ metric })}
  />
);

/** The outputs that are not known to be anything but floats. */
function useDifferentiable() {
  const { outputs } = useGraph();
  const tensors = useResults(({ validation }) => validation?.tensors);
  const others = new Set(tensors?.flatMap((t) => (t.dtype.startsWith("float") ? [] : t.name)));
  return outputs.filter((name) => !others.has(name));
}

export function GradientsSwitch() {
  const { gradients } = useGraph().ui;
  const of = useDifferentiable().at(-1);
  function onChange(on: boolean) {
    if (!on || of !== undefined)
      return void edit((graph) => setGradients(graph, on ? of : undefined));
    const details = ["Gradients are taken of an output of a float type, and this graph has none."];
    showAlert({ title: "There is nothing to differentiate", details });
  }
  return (
    <Switch className="switch" isSelected={gradients !== undefined} onChange={onChange}>
      <i />
      Gradients
    </Switch>
  );
}

function ColourLegend() {
  const { colouring } = use(PaintContext);
  const metric = useMetric((state) => state.metric);
  const precision = usePrecision();
  if (!colouring) {
    return metric === "error" && <span>{precision?.notice ?? "Errors need a run."}</span>;
  }
  return (
    <span className="toolbar">
      {colouring.title}:
      <RampLegend ramp={AMOUNT_RAMP} low={colouring.low} high={colouring.high} />
      {colouring.alarmed && <AlarmLegend text="not finite" />}
    </span>
  );
}

function TileNote() {
  const { onTiles } = use(PaintContext);
  const { ops } = useWholeGraph();
  const tiles = useSelectedTiles();
  const label = useTileLabel();
  if (!onTiles || tiles.length === 0) return null;
  return (
    <span>
      {tiles.length > 1
        ? `These ${formatCount(tiles.length)} tiles work`
        : `Tile ${label(tiles[0] ?? 0)} works`}{" "}
      for {formatCount(onTiles.size)} of {plural(ops.length, "op")}
    </span>
  );
}

/** Says what the marks on the nodes mean, and is empty while there are none. */
export function Key() {
  const { gradients } = useGraph().ui;
  const options = useDifferentiable();
  return (
    <div className="graph-key toolbar">
      {gradients && (
        <span className="row">
          <SelectField
            label="Differentiate"
            value={gradients.of}
            options={options}
            onChange={(of) => edit((graph) => setGradients(graph, of))}
          />
          <span className="legend">
            <i className="backward-swatch" />
            backward
          </span>
        </span>
      )}
      <ColourLegend />
      <TileNote />
    </div>
  );
}
