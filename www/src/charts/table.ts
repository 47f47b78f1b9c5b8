import type { ReactNode } from "react";
import { exactBytes, formatCount, formatShare, formatValue } from "../lib/format";

export type Cell = string | number | undefined;

export interface Column<Row> {
  heading: string;
  /** What is sorted and exported. */
  value: (row: Row) => Cell;
  /** Marks a column of figures, and says how to write them. A share is from 0 to 1. */
  unit?: keyof typeof UNITS;
  /** What is shown, where that is not simply the value. */
  show?: (row: Row) => ReactNode;
  /** What the column means, for a heading that is a term. */
  help?: string;
}

export interface Sorting {
  heading: string;
  descending: boolean;
}

export interface Table<Row> {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  /** The order at first. Without one, the rows keep theirs. */
  sorting?: Sorting;
  /** The order means something, and cannot be changed. */
  ordered?: boolean;
  /** What goes before a row's first cell, such as a swatch or the button that unfolds it. */
  lead?: (row: Row) => ReactNode;
  /** Makes each row's first cell a button. */
  onSelect?: (row: Row) => void;
  canSelect?: (row: Row) => boolean;
  isSelected?: (row: Row) => boolean;
  onHover?: (row: Row | undefined) => void;
  /** Rows that stay at the foot of every page, such as a total. */
  foot?: readonly Row[];
  /** For more rows than can be held: `rows` is then the page from `first`, and is not sorted. */
  page?: {
    first: number;
    total: number;
    onPage: (first: number) => void;
    /** The rows to export. If they are not all, the user is told. */
    all?: () => Promise<readonly Row[]>;
  };
}

const UNITS = {
  bytes: exactBytes,
  count: formatCount,
  index: String,
  share: (share: number) => formatShare(share, 1),
  value: (value: number) => formatValue(value),
};

export function cellText<Row>({ value, unit }: Column<Row>, row: Row): string {
  const cell = value(row);
  return typeof cell === "number" ? UNITS[unit ?? "value"](cell) : (cell ?? "");
}

const names = new Intl.Collator("en", { numeric: true });

/** Stable. Empty cells come last either way, and NaN counts as the largest figure. */
export function sorted<Row>(rows: readonly Row[], { value }: Column<Row>, descending: boolean) {
  const rank = (figure: number) => (Number.isNaN(figure) ? Number.POSITIVE_INFINITY : figure);
  const compare = (a: Cell, b: Cell) => {
    if (a === undefined || b === undefined)
      return Number(a === undefined) - Number(b === undefined);
    const order =
      typeof a === "number" && typeof b === "number"
        ? Number(rank(a) > rank(b)) - Number(rank(a) < rank(b))
        : names.compare(String(a), String(b));
    return descending ? -order : order;
  };
  return rows.toSorted((a, b) => compare(value(a), value(b)));
}

function csvField(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  // A spreadsheet would run such a name as a formula.
  const text = /^\s*[=+\-@＝＋－＠]|^[\t\r]/.test(cell) ? `'${cell}` : cell;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const csvLine = (cells: Cell[]) => `${cells.map(csvField).join(",")}\r\n`;

export const csvHeadings = <Row>(columns: Column<Row>[]) =>
  csvLine(
    columns.map(({ heading, unit }) =>
      unit === "bytes" && !/bytes/i.test(heading) ? `${heading} (bytes)` : heading,
    ),
  );

/** Figures are exact, and without units or separators. */
export const csvRows = <Row>(columns: Column<Row>[], rows: readonly Row[]) =>
  rows.map((row) => csvLine(columns.map(({ value }) => value(row)))).join("");
