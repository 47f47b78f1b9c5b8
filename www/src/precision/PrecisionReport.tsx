import { DataNote } from "../charts/DataNote";
import { Figure } from "../charts/Figure";
import type { Column, Table } from "../charts/table";
import { formatCount, formatValue, plural, shortType } from "../lib/format";
import { formatError, isGrave, type Row } from "../state/findings";
import { type Precision, useResults } from "../state/results";
import { hoverSubject, select, useShownTensorName, useSubject } from "../state/view";
import { TabContent } from "../ui/Pane";
import { ErrorPlot } from "./ErrorPlot";
import { NotRun } from "./NotRun";
import { Actions, OriginCard } from "./Origins";
import "./sections.css";

function counted(heading: string, count: (row: Row) => number, help: string): Column<Row> {
  const show = (row: Row) =>
    count(row) > 0 ? <b>{formatCount(count(row))}</b> : <span className="muted">0</span>;
  return { heading, help, unit: "count", value: count, show };
}

const COLUMNS: Column<Row>[] = [
  { heading: "Tensor", value: ({ name }) => name },
  { heading: "Op", value: ({ op }) => op },
  {
    heading: "Status",
    value: ({ status }) => status,
    show: ({ status }) => (
      <span className={status === "ok" ? "muted" : "tag"} data-status={status}>
        {status}
      </span>
    ),
  },
  {
    heading: "Error",
    help: "The largest error against float64, over the largest float64 magnitude",
    unit: "value",
    value: ({ error }) => error,
    show: ({ error }) => formatError(error),
  },
  counted("Overflows", ({ overflows }) => overflows, "Counted as they arise, even if saturated"),
  counted("To zero", ({ underflows }) => underflows, "Values that underflowed to zero"),
  counted("NaN", ({ nans }) => nans, "Values that are not a number"),
  counted("∞", ({ infinities }) => infinities, "Infinite values"),
  {
    heading: "Largest",
    help: "The largest finite magnitude",
    unit: "value",
    value: ({ largest }) => largest,
    show: ({ largest }) => formatValue(largest, 3),
  },
  {
    heading: "Limit",
    help: "The largest value that the tensor’s type holds",
    unit: "value",
    value: ({ limit }) => limit,
    show: ({ limit, dtype }) => (
      <span className="muted" title={dtype}>
        {limit === undefined ? shortType(dtype) : formatValue(limit, 3)}
      </span>
    ),
  },
];

function Findings({ precision }: { precision: Precision }) {
  const { origins, tensors, summary, notice, compared } = precision;
  const shown = useShownTensorName();
  const row = useSubject() && tensors.find(({ name }) => name === shown);
  // Of several origins, the selected tensor's, or else the first grave one.
  const origin =
    origins.find(({ tensor }) => tensor === row?.name) ??
    origins.find(({ tensor }) => tensor === row?.origin) ??
    origins.find(isGrave) ??
    origins[0];
  const table: Table<Row> = {
    label: "Precision by tensor",
    columns: COLUMNS,
    rows: tensors,
    onSelect: ({ name }) => select({ kind: "tensor", name }),
    onHover: (over) => hoverSubject(over && { kind: "tensor", name: over.name }),
    isSelected: ({ name }) => name === (row?.name ?? origin?.tensor),
  };

  return (
    <div className="result sections">
      <div className="report-note stack">
        {origin ? <OriginCard origin={origin} precision={precision} /> : <b>{summary}</b>}
        {notice && <p>{notice}</p>}
        <DataNote />
        {!origin && row?.op !== undefined && (
          <Actions
            tensor={row.name}
            index={row.error ? row.worstIndex : undefined}
            float32From={row.dtype === "float16" ? [row.name] : []}
          />
        )}
      </div>
      <Figure
        name="Precision by tensor"
        finding={
          origins.length > 1
            ? `${plural(origins.length, "origin")} among ${plural(tensors.length, "tensor")}. Select one to see its cause.`
            : `${plural(tensors.length, "tensor")}, in execution order.`
        }
        table={table}
      />
      {compared && <ErrorPlot table={table} />}
    </div>
  );
}

export function PrecisionReport() {
  const precision = useResults(({ finished }) => finished?.precision);
  return (
    <TabContent title="Precision">
      {precision ? <Findings precision={precision} /> : <NotRun />}
    </TabContent>
  );
}
