// Everything that reaches the terminal. Results go to standard output, remarks to standard error.

import { grouped } from "../search/table.js";
import { clearProgress } from "./progress.js";

/** What moves the cursor, or turns the rest of a line around. */
const CONTROLS = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** Names come from users' files, and must not act on the terminal or pass for a line of ours. */
export const oneLine = (text: string) =>
  text.replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);

export function print(text: string): void {
  clearProgress();
  process.stdout.write(`${text.split("\n").map(oneLine).join("\n")}\n`);
}

export function remark(kind: "note" | "warning" | "error", text: string): void {
  clearProgress();
  process.stderr.write(`${kind}: ${oneLine(text)}\n`);
}

/** Non-finite values and 64-bit integers become strings, as in graph files. */
export function printJson(document: object): void {
  const needsText = (value: unknown) =>
    typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
  print(JSON.stringify(document, (_, value) => (needsText(value) ? String(value) : value)));
}

export const formatCount = grouped;

export const counted = (count: number, noun: string) =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export function formatValue(value: number | bigint, digits = 6): string {
  const isExact = typeof value === "bigint" || Number.isInteger(value);
  return String(isExact ? value : Number(value.toPrecision(digits)));
}

export function formatType({ dtype, shape }: { dtype: string; shape: readonly number[] }): string {
  return `${dtype}[${shape.join(", ")}]`;
}

function inUnits(value: number, step: number, units: string[]): string {
  const exact = Math.floor(Math.log(Math.max(value, 1)) / Math.log(step));
  const power = Math.min(exact, units.length - 1);
  return `${formatValue(value / step ** power, 4)} ${units[power]}`;
}

export const formatBytes = (bytes: number) =>
  inUnits(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
export const formatSeconds = (seconds: number) =>
  inUnits(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]);

/** Columns two spaces apart. Those of figures are aligned to the right. */
export function formatTable(cells: string[][], isFigure?: (column: number) => boolean): string {
  const rows = cells.map((row) => row.map(oneLine));
  const widths: number[] = [];
  for (const row of rows) {
    for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, cell.length);
  }
  const pad = (cell: string, i: number) =>
    isFigure?.(i) ? cell.padStart(widths[i] ?? 0) : cell.padEnd(widths[i] ?? 0);
  const line = (row: string[]) => row.map(pad).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}

export function remarkNotices(...lists: (readonly string[])[]): void {
  for (const notice of new Set(lists.flat())) remark("note", notice);
}
