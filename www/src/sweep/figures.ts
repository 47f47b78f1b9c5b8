// The figures of a sweep's rows, for the plot and the table.

import type { SweepRow } from "tilescope";
import type { Axis } from "../charts/axes";
import type { Column } from "../charts/table";
import { formatBytes, formatCycles, formatSeconds } from "../lib/format";
import { formatSetting, type Setting } from "./settings";

export interface SweepFigure {
  title: string;
  kind: Extract<Axis["kind"], "bytes" | "count" | "linear">;
  of: (row: SweepRow) => number | undefined;
  format: (value: number) => string;
}

type Reader = SweepFigure["of"];

const cycles = (title: string, of: Reader): SweepFigure => ({
  title,
  kind: "count",
  of,
  format: formatCycles,
});
const bytes = (title: string, of: Reader): SweepFigure => ({
  title,
  kind: "bytes",
  of,
  format: formatBytes,
});

export const FIGURES = {
  cycles: cycles("Estimated cycles", (row) => row.cycles?.total),
  seconds: {
    title: "Estimated time",
    kind: "linear",
    of: (row) => row.seconds,
    format: formatSeconds,
  },
  maxTileBytes: bytes("Fullest tile", (row) => row.maxTileBytes),
  totalBytes: bytes("Total memory", (row) => row.totalBytes),
  exchangeBytes: bytes("Exchange bytes", (row) => row.exchangeBytes),
  linkBytes: bytes("Link bytes", (row) => row.linkBytes),
  compute: cycles("Compute cycles", (row) => row.cycles?.compute),
  exchange: cycles("Exchange cycles", (row) => row.cycles?.exchange),
  sync: cycles("Sync cycles", (row) => row.cycles?.sync),
  host: cycles("Host cycles", (row) => row.cycles?.host),
} satisfies Record<string, SweepFigure>;

export const verdictOf = ({ error, fits }: SweepRow) =>
  error ? "refused" : fits ? "fits" : "does not fit";

function figureColumn({ title, kind, of }: SweepFigure): Column<SweepRow> {
  if (kind !== "linear") return { heading: title, unit: kind, value: of };
  const show = ({ seconds }: SweepRow) => seconds !== undefined && formatSeconds(seconds);
  return { heading: "Estimated seconds", unit: "value", value: of, show };
}

export function columnsOf(varied: Setting[], rows: SweepRow[]): Column<SweepRow>[] {
  const settings = varied.map(
    (setting): Column<SweepRow> => ({
      heading: setting.title,
      unit: typeof setting.current === "number" ? "value" : undefined,
      value({ values }) {
        const value = values[setting.name];
        return typeof value === "number" ? value : String(value);
      },
      show: ({ values }) => formatSetting(setting, values[setting.name]),
    }),
  );
  const figures = Object.values(FIGURES).map(figureColumn);
  const margin: Column<SweepRow> = {
    heading: "Margin",
    unit: "bytes",
    value: (row) => row.marginBytes,
  };
  const reason: Column<SweepRow> = { heading: "Why refused", value: ({ error }) => error?.message };
  return [
    ...settings,
    { heading: "Verdict", value: verdictOf },
    ...figures.toSpliced(3, 0, margin),
    ...(rows.some(({ error }) => error) ? [reason] : []),
  ];
}
