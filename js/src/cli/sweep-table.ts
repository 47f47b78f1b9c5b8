// A sweep's rows as text: aligned for reading, or as CSV with exact figures.

import type { SweepRow } from "../index.js";
import { VERDICTS } from "../search/table.js";
import { formatBytes, formatCount, formatSeconds, formatTable, oneLine } from "./print.js";

type Cell = string | number | boolean | undefined;

const namesOf = (rows: SweepRow[]) => Object.keys(rows[0]?.values ?? {});

export function formatSweep(rows: SweepRow[]): string {
  const hasLinks = rows.some(({ linkBytes }) => linkBytes);
  const figures = ["fullest tile", "margin", "total", "estimated cycles", "time", "exchange"];
  const names = namesOf(rows);
  const heading = [...names, "verdict", ...figures, ...(hasLinks ? ["links"] : [])];
  const lines = rows.map((row) => {
    const values = Object.values(row.values).map((value) =>
      Number.isInteger(value) ? formatCount(value as number) : String(value),
    );
    if (row.error) return [...values, "refused"];
    return [
      ...values,
      VERDICTS[row.verdict],
      formatBytes(row.maxTileBytes),
      `${row.marginBytes < 0 ? "-" : ""}${formatBytes(Math.abs(row.marginBytes))}`,
      formatBytes(row.totalBytes),
      formatCount(row.cycles.total),
      formatSeconds(row.seconds),
      formatBytes(row.exchangeBytes),
      ...(hasLinks ? [formatBytes(row.linkBytes)] : []),
    ];
  });
  const isFigure = (column: number) =>
    column > names.length || typeof Object.values(rows[0]?.values ?? {})[column] === "number";
  const reasons = rows.flatMap(({ values, error }) => {
    const settings = Object.entries(values).map(([name, value]) => `${name}=${value}`);
    return error ? `${settings.join(", ")}: ${error.message}` : [];
  });
  return [formatTable([heading, ...lines], isFigure), reasons.map(oneLine).join("\n")]
    .join("\n\n")
    .trimEnd();
}

const CSV_COLUMNS: Record<string, (row: SweepRow) => Cell> = {
  fits: (row) => row.fits,
  verdict: (row) => row.verdict,
  maxTileBytes: (row) => row.maxTileBytes,
  marginBytes: (row) => row.marginBytes,
  totalBytes: (row) => row.totalBytes,
  cycles: (row) => row.cycles?.total,
  computeCycles: (row) => row.cycles?.compute,
  exchangeCycles: (row) => row.cycles?.exchange,
  syncCycles: (row) => row.cycles?.sync,
  hostCycles: (row) => row.cycles?.host,
  seconds: (row) => row.seconds,
  exchangeBytes: (row) => row.exchangeBytes,
  linkBytes: (row) => row.linkBytes,
  lowerBound: (row) => row.lowerBound,
  error: (row) => row.error?.message,
};

/** Text is quoted where it must be, and kept from being read as a formula. */
function csvCell(cell: unknown): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const inert = cell.replace(/^(?=\s*[-+=@＝＋－＠]|[\t\r])/, "'");
  return /[\n\r\t",;]/.test(inert) ? `"${inert.replace(/"/g, '""')}"` : inert;
}

export function sweepCsv(rows: SweepRow[]): string {
  const lines = rows.map((row) => [
    ...Object.values(row.values),
    ...Object.values(CSV_COLUMNS).map((read) => read(row)),
  ]);
  const heading = [...namesOf(rows), ...Object.keys(CSV_COLUMNS)];
  return [heading, ...lines].map((cells) => `${cells.map(csvCell).join(",")}\n`).join("");
}
