// A report's table as words, for the terminal and for its page.

import type { ReportResult, ReportRow } from "./report.js";

export type Findings = Omit<ReportResult, "toHtml">;

export const VERDICTS = { fits: "fits", unbalanced: "unbalanced", tooLarge: "too large" };

export const grouped = (count: number) => count.toLocaleString("en-US");

export const formatError = (error: number) =>
  Number.isFinite(error) ? error.toExponential(1) : "not finite";

export const formatTime = (seconds: number) =>
  `${grouped(Number((seconds * 1e6).toPrecision(3)))} µs`;

export const kibibytes = (bytes: number) => `${grouped(Number((bytes / 1024).toFixed(1)))} KiB`;

/** The headings, and then the rows. */
export function tableOf({ rows, batch }: Findings): string[][] {
  const columns: [string, (row: ReportRow) => string][] = [
    ["precision", ({ precision }) => precision],
    ["verdict", ({ verdict }) => VERDICTS[verdict]],
    ["margin", ({ marginBytes }) => kibibytes(marginBytes)],
    ["IPUs needed", ({ ipusNeeded }) => (ipusNeeded === null ? "over 16" : `${ipusNeeded}`)],
    [
      "largest batch",
      ({ largestBatch }) =>
        largestBatch !== null ? grouped(largestBatch) : batch === undefined ? "fixed" : "any",
    ],
    ["estimated time", ({ seconds }) => formatTime(seconds)],
    ["error", ({ error }) => formatError(error)],
  ];
  return [
    columns.map(([heading]) => heading),
    ...rows.map((row) => columns.map(([, of]) => of(row))),
  ];
}

export function notesOf({ target, rows, reference, numerics, tolerance, finding }: Findings) {
  const machine = `${target.ipus > 1 ? `${target.ipus} × ` : ""}${target.name}, ${grouped(target.tiles)} tiles`;
  const kept = rows.flatMap((row) => row.kept);
  return [
    `On ${machine}. Errors are against ${reference}, under ${numerics} numerics; the tolerance is ${tolerance}.`,
    `In float16: ${finding}`,
    ...(kept.length > 0 ? [`Mixed keeps in float32: ${kept.join(", ")}`] : []),
  ];
}
