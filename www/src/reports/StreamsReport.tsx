// What the host receives on a stream, transfer by transfer: a training run's loss, for one.

import { type ReactNode, useState } from "react";
import { Button } from "react-aria-components";
import { cssColour } from "../charts/axes";
import { Figure } from "../charts/Figure";
import { columnItems, Plot } from "../charts/Plot";
import type { Column } from "../charts/table";
import { useZoom } from "../charts/zoom";
import { streamsOf } from "../document/bodies";
import { engine } from "../engine/client";
import { formatCount, formatList, formatValue, plural } from "../lib/format";
import { ALARM } from "../lib/palettes";
import { integerBetween } from "../lib/parse";
import { elementCount, unflatten } from "../lib/shape";
import { run } from "../state/loop";
import { type Compiled, useResults } from "../state/results";
import { useAnswer } from "../state/useAnswer";
import { cross } from "../ui/canvas";
import { SelectField, TextField } from "../ui/fields";
import { Placeholder } from "../ui/Pane";
import { Report, Unanswered } from "./Report";

/** From zero where the values allow it, with a little room at the ends. */
function rangeOf(values: Float64Array): [number, number] {
  const finite = values.filter(Number.isFinite);
  const low = finite.reduce((a, b) => Math.min(a, b), 0);
  const high = finite.reduce((a, b) => Math.max(a, b), 0);
  return low === high ? [0, 1] : [1.05 * low, 1.05 * high];
}

function Finding({ name, values, count }: { name: string; values: Float64Array; count: number }) {
  const [first = 0, last = 0] = [values[0], values.at(-1)];
  const [from, to] = [formatValue(first, 3), formatValue(last, 3)];
  const verb = last < first ? "falls" : last > first ? "rises" : "goes";
  return (
    <>
      <b>{values.length > 1 ? `${name} ${verb} from ${from} to ${to}` : `${name} is ${to}`}</b> in{" "}
      {plural(values.length, "transfer")} to the host{count > 1 && `, in run ${count}`}.
    </>
  );
}

interface CurveProps {
  name: string;
  values: Float64Array;
  count: number;
  tools: ReactNode;
}

function Curve({ name, values, count, tools }: CurveProps) {
  const zoom = useZoom([0, values.length], 4);
  const columns: Column<number>[] = [
    { heading: "Transfer", unit: "index", value: (at) => at + 1 },
    { heading: "Value", unit: "value", value: (at) => values[at] },
  ];
  return (
    <Figure
      name="Stream"
      finding={<Finding {...{ name, values, count }} />}
      tools={tools}
      zooms={[zoom]}
      table={{ label: "Stream", columns, rows: [...values.keys()] }}
    >
      <Plot
        name={`${name} by transfer`}
        x={{ label: "Transfer", kind: "index", counted: true, domain: [0, values.length], zoom }}
        y={{ label: name, domain: rangeOf(values) }}
        items={columnItems(values.length)}
        describe={(at) => `Transfer ${formatCount(at + 1)}: ${formatValue(values[at] ?? 0)}`}
        paint={(context, _, { xScale, yScale, y }) => {
          const colour = cssColour(context, "--less");
          const hasDots = xScale(1) - xScale(0) > 12;
          const line = new Path2D();
          context.fillStyle = colour;
          for (const [at, value] of values.entries()) {
            const x = xScale(at + 0.5);
            if (!Number.isFinite(value)) {
              cross(context, { x: x - 8, y, width: 16, height: 16 }, ALARM);
              continue;
            }
            line[Number.isFinite(values[at - 1]) ? "lineTo" : "moveTo"](x, yScale(value));
            if (!hasDots) continue;
            context.beginPath();
            context.arc(x, yScale(value), 3, 0, 2 * Math.PI);
            context.fill();
          }
          Object.assign(context, {
            strokeStyle: colour,
            lineWidth: 1.75,
            lineJoin: "round",
          }).stroke(line);
        }}
      />
    </Figure>
  );
}

function Body({ compiled: { graph, revision } }: { compiled: Compiled }) {
  const streams = streamsOf(graph, "d2h");
  const [chosen, setChosen] = useState({ name: "", element: 0 });
  const stream = streams.find(({ name }) => name === chosen.name) ?? streams[0];
  const size = elementCount(stream?.shape ?? []);
  const element = chosen.element < size ? chosen.element : 0;
  const count = useResults(({ finished }) => finished?.count);
  const isBusy = useResults(({ work }) => work !== undefined);
  const runProblem = useResults((results) => results.runProblem);
  const { answer, problem } = useAnswer(
    stream && count !== undefined && { name: stream.name, element },
    (_, asked) => engine("stream", revision, asked.name, asked.element),
    { ofValues: true },
  );
  if (!stream) return <Placeholder text="This graph has no stream to the host." />;
  if (count === undefined) {
    return (
      <Placeholder
        text={
          isBusy
            ? "Running the graph…"
            : (runProblem?.message ?? "A stream gets its values from a run.")
        }
      >
        {!isBusy && !runProblem && (
          <Button className="button" onPress={run}>
            Run the graph
          </Button>
        )}
      </Placeholder>
    );
  }
  if (!answer) return <Unanswered problem={problem} />;
  const { name, shape } = stream;
  const tools = (
    <>
      {streams.length > 1 && (
        <SelectField
          label="Stream"
          value={name}
          options={streams.map((one) => one.name)}
          onChange={(to) => setChosen({ name: to, element: 0 })}
        />
      )}
      {size > 1 && (
        <TextField
          label="Element"
          value={String(element)}
          parse={integerBetween(0, size - 1)}
          onCommit={(to) => setChosen({ name, element: to })}
        />
      )}
    </>
  );
  if (answer.length === 0)
    return <Placeholder text={`${name} has no elements.`}>{tools}</Placeholder>;
  const index = size > 1 ? formatList(unflatten(element, shape)) : "";
  return <Curve name={name + index} values={answer} count={count} tools={tools} />;
}

export const StreamsReport = () => (
  <Report name="streams" promise="what the host receives" body={Body} />
);
