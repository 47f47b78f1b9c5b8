import { useState } from "react";
import { Button } from "react-aria-components";
import { formatList } from "../lib/format";
import { parseIntegers } from "../lib/parse";
import { elementCount, flatten, unflatten } from "../lib/shape";
import { run } from "../state/loop";
import { useCompiled, useResults, useShownTensor } from "../state/results";
import { setView, useShownTensorName, useView } from "../state/view";
import { Segments, TableSwitch } from "../ui/buttons";
import { TextField } from "../ui/fields";
import { Placeholder, TabContent } from "../ui/Pane";
import { MappingFacts, useSummary, ValueFacts } from "./summary";
import { TensorGrid } from "./TensorGrid";
import { TensorTable } from "./TensorTable";

function ElementField({ shape }: { shape: number[] }) {
  const element = useView((view) => view.element);
  const inside = element !== undefined && element < elementCount(shape);
  function parse(text: string) {
    const index = parseIntegers(text);
    if (index.length === 0) return undefined;
    const fits =
      index.length === shape.length &&
      index.every((at, axis) => at >= 0 && at < (shape[axis] ?? 0));
    if (fits) return flatten(index, shape);
    throw new Error(`Enter an index within the shape ${formatList(shape)}.`);
  }
  return (
    <TextField
      label="Element"
      placeholder={shape.map(() => 0).join(", ")}
      value={inside ? unflatten(element, shape).join(", ") : ""}
      parse={parse}
      onCommit={(flatIndex) => setView({ element: flatIndex })}
    />
  );
}

function NoValues({ name }: { name: string }) {
  const running = useResults(({ work }) => work !== undefined);
  const runProblem = useResults((results) => results.runProblem);
  const ran = useResults(({ finished, valuesLost }) => finished !== undefined && !valuesLost);
  const fits = useCompiled()?.profile.fits;
  if (running) return <Placeholder text="Running…" />;
  if (runProblem) return <Placeholder text={runProblem.message} />;
  const text = ran
    ? `This graph is large, so the last run did not keep ${name}.`
    : fits
      ? "Values come from a run."
      : "A real chip could not run this graph, but the simulator can.";
  return (
    <Placeholder text={text}>
      <Button className="button" onPress={run}>
        Compute {name}
      </Button>
    </Placeholder>
  );
}

export function TensorPane() {
  const name = useShownTensorName();
  const tensor = useShownTensor();
  const mode = useView((view) => view.mode);
  const [asTable, setAsTable] = useState(false);
  const { answer: summary, problem } = useSummary(tensor?.name, mode === "values");

  if (!tensor) {
    return (
      <TabContent title="Tensor">
        <Placeholder text={`${name ?? "A tensor"} appears here once the graph compiles.`} />
      </TabContent>
    );
  }

  function body(shown: string) {
    if (problem) return <Placeholder text={problem.message} />;
    if (!summary) return null;
    if (elementCount(summary.shape) === 0)
      return <Placeholder text={`${summary.name} has no elements.`} />;
    if (summary.wantedValues && !summary.statistics) return <NoValues name={shown} />;
    const key = summary.shape.join();
    return asTable ? (
      <TensorTable key={key} summary={summary} />
    ) : (
      <TensorGrid key={key} summary={summary} />
    );
  }

  const tools = (
    <>
      <Segments
        label="Show"
        options={{ mapping: "Mapping", values: "Values", error: "Error" }}
        value={mode}
        onChange={(chosen) => setView({ mode: chosen })}
      />
      {tensor.shape.length > 0 && <ElementField shape={tensor.shape} />}
      <span className="grow" />
      <TableSwitch isSelected={asTable} onChange={setAsTable} />
    </>
  );

  return (
    <TabContent title="Tensor" tools={tools}>
      <div className="result">
        {summary && (
          <div className="finding">
            <span>
              <b>{summary.name}</b> {summary.dtype} {formatList(summary.shape)}
            </span>
            {summary.statistics ? (
              <ValueFacts statistics={summary.statistics} />
            ) : (
              <MappingFacts summary={summary} />
            )}
          </div>
        )}
        {body(tensor.name)}
      </div>
    </TabContent>
  );
}
