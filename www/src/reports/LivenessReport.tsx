import type { Table } from "../charts/DataTable";
import { Figure } from "../charts/Figure";
import { Swatch } from "../charts/Legend";
import { useZoom } from "../charts/zoom";
import type { Subject } from "../document/types";
import { type Compiled, type Step, useStep, useTileLabel } from "../state/results";
import { useAnswer } from "../state/useAnswer";
import { selectStep } from "../state/view";
import { Bytes } from "../ui/data";
import { CategoryLegend, CategoryMark, colourOf, ShareLegend } from "./bytes";
import {
  AddressMap,
  isLiveAt,
  type Lifetime,
  LiveBytes,
  type Liveness,
  variableOf,
} from "./LivenessPlots";
import { Report, Unanswered } from "./Report";
import { useFocus, useShownTile, variableRows } from "./selection";
import { STEP_NUMBER } from "./steps";

function Finding({ liveness, focus }: { liveness: Liveness; focus?: Subject }) {
  const { tile, bytes, peakStep } = liveness;
  const label = useTileLabel();
  const own = variableOf(liveness, focus);
  return (
    <>
      <b>
        Tile {label(tile)} peaks at <Bytes count={bytes[peakStep] ?? 0} /> in step {peakStep + 1}.
      </b>{" "}
      {focus?.kind === "tensor" &&
        (own
          ? `${focus.name} is ${isLiveAt(own, peakStep) ? "" : "not "}live at the peak.`
          : `${focus.name} has no variable of its own on this tile.`)}
    </>
  );
}

function variablesTable(liveness: Liveness, focus: Subject | undefined): Table<Lifetime> {
  return {
    label: `Lifetimes on tile ${liveness.tile}`,
    rows: liveness.variables,
    sorting: { heading: "Bytes", descending: true },
    lead: ({ category }) => <CategoryMark category={category} />,
    columns: [
      { heading: "Variable", value: ({ name }) => name },
      { heading: "Bytes", unit: "bytes", value: ({ bytes }) => bytes },
      { heading: "Address", unit: "count", value: ({ address }) => address },
      { heading: "From step", unit: "index", value: ({ steps }) => steps[0] + 1 },
      { heading: "To step", unit: "index", value: ({ steps }) => steps[1] },
      {
        heading: "At peak",
        value: (one) => (isLiveAt(one, liveness.peakStep) ? "live" : "free"),
      },
      { heading: "Kind", value: ({ category }) => category },
    ],
    ...variableRows(focus),
  };
}

const stepsTable = (liveness: Liveness, steps: Step[], step?: number): Table<Step> => ({
  label: "Live bytes by step",
  rows: steps,
  columns: [
    STEP_NUMBER,
    { heading: "Name", value: ({ name }) => name },
    { heading: "Op", value: ({ op }) => op },
    { heading: "Live bytes", unit: "bytes", value: ({ index }) => liveness.bytes[index] },
  ],
  onSelect: ({ index }) => selectStep(index),
  isSelected: ({ index }) => index === step,
});

function Body({ compiled }: { compiled: Compiled }) {
  const tile = useShownTile(compiled);
  const step = useStep()?.index;
  const focus = useFocus();
  const { answer, problem } = useAnswer({ tile }, async (inspect) => ({
    liveness: await inspect({ kind: "liveness", tile }),
    steps: compiled.steps,
  }));
  const zoom = useZoom([0, Math.max(answer?.steps.length ?? 0, 1)], 12);
  const addresses = useZoom([0, Math.max(answer?.liveness.addressBytes ?? 0, 1)], 64);
  if (!answer) return <Unanswered problem={problem} />;

  const { liveness, steps } = answer;
  const shared = { liveness, steps, step, focus, zoom };
  const own = variableOf(liveness, focus);
  return (
    <Figure
      name="Liveness"
      finding={<Finding {...{ liveness, focus }} />}
      legend={
        <>
          <Swatch colour={colourOf("overhead")}>always live</Swatch>
          <Swatch colour="var(--memory-live)">the rest</Swatch>
          {own && <ShareLegend tensor={own.tensor ?? own.name} />}
          <CategoryLegend
            has={(category) => liveness.variables.some((one) => one.category === category)}
          />
        </>
      }
      table={variablesTable(liveness, focus)}
      secondTable={stepsTable(liveness, steps, step)}
      zooms={[zoom, addresses]}
    >
      <LiveBytes {...shared} limit={compiled.profile.target.bytesPerTile} />
      <AddressMap {...shared} addresses={addresses} />
    </Figure>
  );
}

export const LivenessReport = () => (
  <Report
    name="liveness"
    promise="what a tile holds in each step, and at which address"
    body={Body}
  />
);
