import "./sweep.css";
import type { SweepRow } from "tilescope";
import { Figure } from "../charts/Figure";
import { largestBy, own } from "../lib/collections";
import { download } from "../lib/download";
import { formatCount, plural } from "../lib/format";
import { appliesTo } from "../machine/draft";
import { useGraph } from "../state/document";
import { machineOf } from "../state/machine";
import { useSweepChoices } from "../state/sweeping";
import { SelectField } from "../ui/fields";
import { Placeholder, TabContent } from "../ui/Pane";
import { columnsOf, FIGURES, type SweepFigure } from "./figures";
import { applyRow, isOutOfDate, type Swept, useSweep } from "./running";
import { SweepForm } from "./SweepForm";
import { SweepLegend, SweepPlot } from "./SweepPlot";
import { describeValues, type Setting, settingsOf } from "./settings";

/** What the rows say, once they are all there. */
function findingOf({ rows, varied, graph }: Swept, figure: SweepFigure): [string, string] {
  const fitting = rows.filter(({ fits }) => fits);
  const refused = rows.flatMap(({ error }) => error ?? []);
  const best = largestBy(fitting, (row) => -(figure.of(row) ?? 0));
  const [reason] = refused;
  if (reason && refused.length === rows.length) return ["All were refused.", reason.message];
  const over = rows.length - fitting.length - refused.length;
  const idle = varied.find(({ name }) => !appliesTo(machineOf(graph).exchange, name));
  const remarks = [
    best &&
      over > 0 &&
      `${formatCount(over)} of ${formatCount(rows.length)} ${over === 1 ? "does" : "do"} not fit.`,
    reason && `${formatCount(refused.length)} refused; the table says why.`,
    rows.some(({ lowerBound }) => lowerBound) && "Unsupported ops are left out.",
    idle &&
      !varied.some(({ name }) => name === "exchange") &&
      `This topology ignores ${idle.title}.`,
  ];
  const rest = remarks.filter(Boolean).join(" ");
  if (!best) return ["None fits.", rest];
  const least = figure.format(figure.of(best) ?? 0);
  if (fitting.length > 1 && fitting.every((row) => figure.of(row) === figure.of(best))) {
    return [`${least} for all that fit.`, rest];
  }
  return [
    `Lowest${over > 0 ? " that fits" : ""}: ${least}, with ${describeValues(varied, best.values)}.`,
    rest,
  ];
}

async function saveJson({ vary, rows }: Swept) {
  const file = { format: "tilescope-sweep", version: 1, vary, rows };
  download("sweep.json", `${JSON.stringify(file, undefined, 2)}\n`, "application/json");
}

function Results({ swept, settings }: { swept: Swept; settings: Setting[] }) {
  const { rows, varied, length } = swept;
  const isRunning = useSweep(({ cancel }) => cancel !== undefined);
  const chosen = useSweepChoices((choices) => choices.figure);
  const key = own(FIGURES, chosen) ? (chosen as keyof typeof FIGURES) : "cycles";
  const isStale = isOutOfDate(swept, useGraph());
  const isInUse = ({ values }: SweepRow) =>
    varied.every(({ name }) => settings.find((one) => one.name === name)?.current === values[name]);
  const plot = { swept, figure: FIGURES[key], current: isStale ? undefined : rows.find(isInUse) };

  const count = `${formatCount(rows.length)} of ${plural(length, "combination")}`;
  let [lead, rest] = findingOf(swept, plot.figure);
  if (isRunning) [lead, rest] = ["Sweeping:", `${count}.`];
  else if (isStale)
    [lead, rest] = ["Out of date.", "The graph or its other settings have changed."];
  else if (rows.length < length) [lead, rest] = ["Stopped", `after ${count}.`];

  return (
    <>
      {isRunning && <progress aria-label="Sweep" value={rows.length} max={length} />}
      <Figure
        name="Sweep"
        finding={
          <span aria-live={isRunning ? "off" : "polite"}>
            <b>{lead}</b> {rest}
          </span>
        }
        tools={
          <SelectField
            label="Plot"
            value={key}
            options={Object.entries(FIGURES).map(([name, { title }]) => [name, title] as const)}
            onChange={(figure) => useSweepChoices.setState({ figure })}
          />
        }
        legend={<SweepLegend {...plot} />}
        table={{
          label: "Combinations",
          columns: columnsOf(varied, rows),
          rows,
          onSelect: (row) => void applyRow(row),
          canSelect: ({ error }) => !error,
          isSelected: (row) => row === plot.current,
        }}
        exports={{ "Table (JSON)": () => saveJson(swept) }}
      >
        <SweepPlot {...plot} />
      </Figure>
    </>
  );
}

export function SweepReport() {
  const settings = settingsOf(useGraph());
  const swept = useSweep((state) => state.swept);
  return (
    <TabContent title="Sweep">
      <div className="result report sweep">
        <SweepForm settings={settings} />
        {swept ? (
          <Results swept={swept} settings={settings} />
        ) : (
          <Placeholder
            text={
              <>
                Compile this graph under other settings, and plot what each costs. Give a list of
                values, or a range such as <span className="code">1..8</span> or{" "}
                <span className="code">16..1024*2</span>. Then click a point to use its settings.
              </>
            }
          />
        )}
      </div>
    </TabContent>
  );
}
