// What each search found.

import { Button } from "react-aria-components";
import type { ReportRow } from "tilescope";
import { DataNote, someOf } from "../charts/DataNote";
import { DataTable } from "../charts/DataTable";
import type { Column } from "../charts/table";
import type { Reply } from "../engine/client";
import { download } from "../lib/download";
import { formatBytes, formatCount, formatSeconds, plural } from "../lib/format";
import { formatError, MEMORY_VERDICTS } from "../state/findings";
import { signed } from "../ui/Delta";
import { applyChanges, applyMixed } from "./searching";

const errorText = (error: number) => (Number.isFinite(error) ? formatError(error) : "not finite");

const cyclesText = (extra: number) =>
  extra === 0
    ? "No more cycles."
    : `≈ ${formatCount(Math.abs(extra))} ${extra > 0 ? "more" : "fewer"} cycles.`;

export function Suggestions({ summary, suggestions }: Reply<"searchFit">) {
  if (suggestions.length === 0) return <p>{summary}</p>;
  return (
    <ul>
      {suggestions.map((each) => (
        <li key={each.summary} className="fix-offer">
          <p>
            <b>{each.summary}</b>
            <span className="muted">
              Saves {formatBytes(each.savedBytes)}, with {formatBytes(each.marginBytes)} to spare.{" "}
              {cyclesText(each.extraCycles)}
              {each.losesPrecision && " Changes the results."}
            </span>
          </p>
          <Button
            className="button small"
            aria-label={`Apply: ${each.summary}`}
            onPress={() => applyChanges(each.changes)}
          >
            Apply
          </Button>
        </li>
      ))}
    </ul>
  );
}

export function KeptOps({ found }: { found: Reply<"searchPrecision"> }) {
  const { mixed, float16, reference, numerics } = found;
  const { met, kept } = mixed;
  const offer =
    kept.length === 0
      ? "Plain float16 meets the tolerance."
      : `Keep ${plural(kept.length, "op")} in float32: ${someOf(kept)}.`;
  return (
    <div className="fix-offer">
      <p>
        <b>{met ? offer : "Even float32 misses the tolerance."}</b>
        <span className="muted">
          The error against {reference} is {errorText(mixed.error)}
          {numerics === "popart" &&
            ` as PopART computes, and ${errorText(mixed.accurateError)} with accurate arithmetic`}
          .{kept.length > 0 && ` In plain float16 it is ${errorText(float16.error)}.`}{" "}
          <DataNote short />
        </span>
      </p>
      {met && (
        <Button
          className="button small"
          aria-label={`Apply: ${offer}`}
          onPress={() => applyMixed(found)}
        >
          Apply
        </Button>
      )}
    </div>
  );
}

const figure = (
  heading: string,
  value: (row: ReportRow) => number | null,
  show: (value: number) => string,
  otherwise = "",
): Column<ReportRow> => ({
  heading,
  unit: "value",
  value: (row) => value(row) ?? undefined,
  show: (row) => (value(row) === null ? otherwise : show(value(row) as number)),
});

const margin = (bytes: number) => (bytes < 0 ? signed(bytes, formatBytes) : formatBytes(bytes));

export function Precisions({ rows, batch, reference, numerics, html }: Reply<"searchReport">) {
  const columns: Column<ReportRow>[] = [
    { heading: "Precision", value: ({ precision }) => precision },
    { heading: "Verdict", value: ({ verdict }) => MEMORY_VERDICTS[verdict] },
    figure("Margin", (row) => row.marginBytes, margin),
    figure("IPUs", (row) => row.ipusNeeded, formatCount, "over 16"),
    figure("Largest batch", (row) => row.largestBatch, formatCount, batch ? "any" : "fixed"),
    figure("≈ Time", (row) => row.seconds, formatSeconds),
    figure("Error", (row) => row.error, errorText),
  ];
  const kept = rows.flatMap((row) => row.kept);
  return (
    <>
      <DataTable label="Precisions" columns={columns} rows={rows} ordered />
      <div className="fix-offer">
        <p className="muted">
          {numerics === "popart" && "As PopART computes. "}Errors are against {reference}.
          {kept.length > 0 && ` Mixed keeps ${someOf(kept)} in float32.`}
        </p>
        <Button className="button small" onPress={() => download("report.html", html, "text/html")}>
          Save as HTML
        </Button>
      </div>
    </>
  );
}
