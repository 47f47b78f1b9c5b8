import { DataTable } from "../charts/DataTable";
import type { Column } from "../charts/table";
import { formatBytes } from "../lib/format";
import { describePlan, type Plan, type PlanReport, type Weighed, wordsFor } from "./words";

export interface PlansProps {
  report: PlanReport;
  /** The report's plans, with the one in use among them. */
  plans: Weighed[];
  onPin: (weighed: Weighed) => void;
  onHover: (weighed: Weighed | undefined) => void;
}

/** The fields of a plan that matter for this product. */
export const fieldsOf = ({ chosen, sizes: [batch] }: PlanReport) =>
  (Object.keys(chosen.plan) as (keyof Plan)[]).filter((field) => field !== "batch" || batch > 1);

function Temporaries({ bytes, bound }: { bytes: number; bound: number }) {
  const isOver = bytes > bound;
  return (
    <span className="plan-bytes" data-over={isOver || undefined}>
      {formatBytes(bytes)}
      {isOver && <span className="visually-hidden">, over the bound</span>}
      <i style={{ backgroundSize: `${Math.min((100 * bytes) / bound, 100)}%` }} />
    </span>
  );
}

export function PlanTable({ report, plans, onPin, onHover }: PlansProps) {
  const { chosen, isPinned, boundBytes } = report;
  const status = (weighed: Weighed) =>
    weighed !== chosen ? "Pin" : isPinned ? "Pinned" : "Chosen";
  const columns: Column<Weighed>[] = [
    {
      heading: "Plan",
      value: status,
      show: (weighed) => (
        <>
          {status(weighed)}
          <span className="visually-hidden"> {describePlan(weighed.plan)}</span>
        </>
      ),
    },
    {
      heading: "Cycles",
      unit: "count",
      help: "The planner’s estimate, which assumes that both operands must be fetched",
      value: ({ cycles }) => cycles,
    },
    {
      heading: "Exchange",
      unit: "count",
      help: "The cycles among those that go into syncs and exchanges",
      value: ({ exchangeCycles }) => exchangeCycles,
    },
    {
      heading: "Temporaries",
      unit: "bytes",
      help: `On the fullest tile, against the bound of ${formatBytes(boundBytes)}`,
      value: ({ temporaryBytes }) => temporaryBytes,
      show: ({ temporaryBytes }) => <Temporaries bytes={temporaryBytes} bound={boundBytes} />,
    },
    ...fieldsOf(report).map((field): Column<Weighed> => {
      const { title, help } = wordsFor(field);
      const unit = typeof chosen.plan[field] === "number" ? "count" : undefined;
      return { heading: title, help, unit, value: ({ plan }) => plan[field] };
    }),
    { heading: "Tiles", unit: "count", value: ({ tiles }) => tiles },
  ];
  return (
    <DataTable
      label="Plans"
      columns={columns}
      rows={plans}
      sorting={{ heading: "Cycles", descending: false }}
      onSelect={onPin}
      onHover={onHover}
      isSelected={(weighed) => weighed === chosen}
    />
  );
}
