import { useMemo, useRef, useState } from "react";
import { DataTable } from "../charts/DataTable";
import { saveCsv, savePng } from "../charts/export";
import { ExportButton } from "../charts/Figure";
import { isGenerated, operandsOf, upstreamOf } from "../document/queries";
import type { GraphDocument } from "../document/types";
import { formatList } from "../lib/format";
import { elementCount } from "../lib/shape";
import { useWholeGraph } from "../state/document";
import { useShownTensor, useStep } from "../state/results";
import { selectStep, setView, type TensorMode, useShownTensorName, useView } from "../state/view";
import { Segments, TableSwitch } from "../ui/buttons";
import { Placeholder, TabContent } from "../ui/Pane";
import { Toggle } from "../ui/viewer";
import { AxesMenu, ElementField, Steppers } from "./controls";
import { ElementTable, saveElements } from "./ElementTable";
import { findingOf } from "./finding";
import { HistogramPlot } from "./HistogramPlot";
import { NoValues } from "./Missing";
import { setTensorView, useTensorView } from "./settings";
import { type Summary, showsErrors, useSummary } from "./summary";
import { TensorGrid } from "./TensorGrid";
import { barsTable, type Histogram, useBrushedBars, useHistogram } from "./useHistogram";
import "./tensor.css";

const MODES: Record<TensorMode, string> = { mapping: "Mapping", values: "Values", error: "Error" };

function HistogramSwitch() {
  const mode = useView((view) => view.mode);
  const isSelected = useView((view) => view.histogram === true) && mode !== "mapping";
  return (
    <Toggle
      label="Histogram"
      help="Count the values or errors. Drag over bars to light their elements."
      isSelected={isSelected}
      onChange={(histogram) => setView({ histogram, mode: mode === "mapping" ? "values" : mode })}
    />
  );
}

/** The step that writes a tensor, if the selected step is before it. */
function useAwaitedStep(summary: Summary | undefined) {
  const step = useStep();
  const writtenAt = summary?.writtenAt;
  return step && typeof writtenAt === "number" && step.index < writtenAt ? writtenAt : undefined;
}

function restsOnGeneratedData(graph: GraphDocument, tensor: string) {
  const earlier = upstreamOf(graph, tensor);
  const read = graph.ops.filter(({ name }) => earlier.has(name)).flatMap(operandsOf);
  const sources = new Set([tensor, ...read]);
  return graph.tensors.some(({ name }) => sources.has(name) && isGenerated(graph, name));
}

function Finding({ summary, histogram }: { summary: Summary; histogram?: Histogram }) {
  const graph = useWholeGraph();
  const { name, dtype, shape, statistics } = summary;
  const ofErrors = showsErrors(summary) && statistics !== undefined;
  const generated = useMemo(
    () => ofErrors && restsOnGeneratedData(graph, name),
    [ofErrors, graph, name],
  );
  return (
    <p className="grow tensor-finding">
      <b className="clipped" title={name}>
        {name}
      </b>{" "}
      {dtype} {formatList(shape)}: {findingOf(summary, histogram)}
      {generated && ", "}
      {generated && (
        <span
          className="generated"
          title="Errors depend on the data. Load your own in the inspector."
        >
          on generated data
        </span>
      )}
    </p>
  );
}

export function TensorPane() {
  const name = useShownTensorName();
  const tensor = useShownTensor();
  const mode = useView((view) => view.mode);
  const layout = useTensorView((view) => view.viewpoint?.layout);
  const [asTable, setAsTable] = useState(false);
  const { answer: summary, problem } = useSummary(tensor?.name);
  const histogram = useHistogram(summary);
  const isBrushed = useBrushedBars(histogram);
  const awaited = useAwaitedStep(summary);
  const result = useRef<HTMLDivElement>(null);

  if (!tensor) {
    return (
      <TabContent title="Tensor">
        <Placeholder text={`${name ?? "A tensor"} appears here once the graph compiles.`} />
      </TabContent>
    );
  }

  function obstacle() {
    if (problem) return <Placeholder text={problem.message} />;
    if (!summary) return undefined;
    const { name, shape, of, statistics } = summary;
    if (elementCount(shape) === 0) return <Placeholder text={`${name} has no elements.`} />;
    if (of && !statistics)
      return <NoValues name={tensor?.name ?? name} ofErrors={showsErrors(summary)} />;
    return undefined;
  }
  const placeholder = obstacle();
  const shown = placeholder ? undefined : summary;

  function body(of: Summary) {
    const key = of.shape.join();
    if (asTable && histogram) return <DataTable {...barsTable(histogram, isBrushed)} />;
    if (asTable) return <ElementTable key={key} summary={of} />;
    return (
      <>
        <Steppers shape={of.shape} />
        <TensorGrid
          key={`${key} ${layout}`}
          summary={of}
          histogram={histogram && <HistogramPlot histogram={histogram} />}
        />
      </>
    );
  }

  function exportsOf(of: Summary) {
    const title = `${of.name} ${MODES[mode]}`;
    const picture = async () => {
      const finding = result.current?.querySelector(".tensor-finding")?.textContent;
      if (result.current) await savePng(title, result.current, finding ?? title);
    };
    return {
      ...(!asTable && { "Picture (PNG)": picture }),
      "Table (CSV)": () =>
        histogram ? saveCsv(`${of.name} histogram`, barsTable(histogram)) : saveElements(of),
    };
  }

  const tools = (
    <>
      <Segments
        label="Show"
        options={MODES}
        value={mode}
        onChange={(chosen) => setView({ mode: chosen })}
      />
      <HistogramSwitch />
      {tensor.shape.length > 0 && <ElementField shape={tensor.shape} />}
      {tensor.shape.length > 1 && <AxesMenu shape={tensor.shape} />}
      <span className="button-group view-actions">
        <TableSwitch isSelected={asTable} onChange={setAsTable} />
        {shown && <ExportButton name="Tensor" exports={exportsOf(shown)} />}
      </span>
    </>
  );

  return (
    <TabContent title="Tensor" tools={tools}>
      <div
        className="result tensor-view"
        ref={result}
        data-awaited={awaited !== undefined && shown?.of ? "" : undefined}
      >
        {summary && (
          <div className="finding">
            <Finding summary={summary} histogram={histogram} />
            {shown && histogram && (
              <Segments
                label="Bins"
                options={{ linear: "Linear", powers: "Power of two" }}
                value={histogram.byPowers ? "powers" : "linear"}
                onChange={(bins) => setTensorView({ bins })}
              />
            )}
          </div>
        )}
        {shown && awaited !== undefined && (
          <p className="tensor-awaited">
            <b>Not yet computed.</b> This is {shown.name} as{" "}
            <button type="button" className="link" onClick={() => selectStep(awaited)}>
              step {awaited + 1}
            </button>{" "}
            will leave it.
          </p>
        )}
        {shown ? body(shown) : placeholder}
      </div>
    </TabContent>
  );
}
