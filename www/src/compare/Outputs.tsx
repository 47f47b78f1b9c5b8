import { Button } from "react-aria-components";
import type { TensorComparison } from "tilescope";
import { DataNote } from "../charts/DataNote";
import { Figure } from "../charts/Figure";
import type { Column } from "../charts/table";
import { engine } from "../engine/client";
import { formatCount } from "../lib/format";
import { showValues } from "../state/evidence";
import { formatError, worstOutput } from "../state/findings";
import { run } from "../state/loop";
import { type Pinned, usePinned } from "../state/pinned";
import { type Compiled, type Precision, useResults } from "../state/results";
import { useAnswer } from "../state/useAnswer";
import { runPinned, stopMeasuring } from "./pinning";

interface Output {
  name: string;
  errors: Record<"a" | "b", number | undefined>;
  compared?: TensorComparison;
  /** Why it could not be compared. */
  unmatched?: string;
}

const errorColumn = (side: "a" | "b"): Column<Output> => ({
  heading: `Error in ${side.toUpperCase()}`,
  help: "The largest error against float64, over the largest float64 magnitude",
  unit: "value",
  value: ({ errors }) => errors[side],
  show: ({ errors }) => formatError(errors[side]),
});

const COLUMNS: Column<Output>[] = [
  { heading: "Output", value: ({ name }) => name },
  {
    heading: "Largest difference",
    unit: "value",
    value: ({ compared, unmatched }) =>
      compared?.identical ? "identical bits" : (compared?.largestDifference ?? unmatched),
  },
  { heading: "Elements that differ", unit: "count", value: ({ compared }) => compared?.differing },
  errorColumn("a"),
  errorColumn("b"),
];

function findingOf(rows: Output[], a?: Precision, b?: Precision): string {
  if (rows.every(({ compared }) => compared?.identical)) return "Every output has identical bits.";
  const [before, after] = [a, b].map((precision) => precision && worstOutput(precision)?.error);
  if (before === undefined || after === undefined || before === after) {
    const differing = rows.filter(({ compared }) => !compared?.identical).length;
    return `Outputs that differ: ${formatCount(differing)} of ${formatCount(rows.length)}.`;
  }
  return `The error against float64 is ${after < before ? "lower" : "higher"} in B: ${formatError(after)}, where A has ${formatError(before)}.`;
}

function Missing({ pinned, fits }: { pinned: Pinned; fits: boolean }) {
  const measuring = usePinned((state) => state.measuring);
  const busy = useResults(({ work }) => work !== undefined);
  const anyway = (fitting: boolean) => (fitting ? "" : " anyway");
  const [text, label, perform] = measuring
    ? ["Running A…", "Stop", stopMeasuring]
    : !pinned.graph
      ? ["A profile holds no values, so outputs cannot be compared."]
      : !pinned.outputs
        ? [
            "A was pinned without a run, so it has no outputs yet.",
            `Run A${anyway(pinned.profile.fits)}`,
            runPinned,
          ]
        : busy
          ? ["Running B…"]
          : ["B has not run, so it has no outputs yet.", `Run B${anyway(fits)}`, run];
  return (
    <p className="report-note row">
      <span className="grow">{text}</span>
      {label && (
        <Button className="button small" onPress={perform}>
          {label}
        </Button>
      )}
    </p>
  );
}

/** How the outputs differ from each other, and from float64. */
export function Outputs({ pinned, compiled }: { pinned: Pinned; compiled: Compiled }) {
  const live = useResults(({ finished, valuesLost }) => (valuesLost ? undefined : finished));
  const kept = pinned.outputs;
  const { answer, problem } = useAnswer(
    live && kept && { pin: pinned.id },
    () => engine("compareOutputs", compiled.revision, kept ?? new Map()),
    { ofValues: true },
  );
  if (!live || !kept) return <Missing pinned={pinned} fits={compiled.profile.fits} />;
  if (!answer) return <p className="report-note">{problem?.message ?? "Comparing the outputs…"}</p>;

  const errorIn = (precision: Precision | undefined, output: string) =>
    precision?.tensors.find(({ name, isOutput }) => isOutput && name === output)?.error;
  const rows = Array.from(new Set([...compiled.outputs, ...kept.keys()]), (name) => ({
    name,
    errors: { a: errorIn(pinned.precision, name), b: errorIn(live.precision, name) },
    compared: answer.get(name),
    unmatched: answer.has(name) ? "shapes differ" : `only in ${kept.has(name) ? "A" : "B"}`,
  }));
  if (rows.length === 0) return null;
  return (
    <Figure
      name="Outputs"
      finding={
        <>
          <b>{findingOf(rows, pinned.precision, live.precision)}</b> <DataNote short />
        </>
      }
      table={{
        label: "Outputs",
        columns: COLUMNS,
        rows,
        canSelect: ({ name }) => compiled.outputs.includes(name),
        onSelect: ({ name, compared }) => showValues(name, compared?.index),
      }}
    />
  );
}
