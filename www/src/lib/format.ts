const LOCALE = "en-US";
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

const grouped = new Intl.NumberFormat(LOCALE);

export const formatCount = (count: number) => grouped.format(Math.round(count));

const compact = new Intl.NumberFormat(LOCALE, { notation: "compact", maximumFractionDigits: 6 });

/** A round count, short enough for an axis: 20,000 as "20K". */
export const formatCompact = (count: number) =>
  count >= 1e4 && count % 100 === 0 ? compact.format(count) : formatCount(count);

export const plural = (count: number, noun: string) =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export const exactBytes = (bytes: number) => `${formatCount(bytes)} B`;

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BYTE_UNITS.length - 1);
  const scaled = bytes / 1024 ** power;
  const digits =
    Number.isInteger(scaled) || scaled >= 100 ? formatCount(scaled) : scaled.toFixed(1);
  return `${digits} ${BYTE_UNITS[power]}`;
}

export const formatCycles = (cycles: number) => `≈ ${plural(cycles, "cycle")}`;

export function formatSeconds(seconds: number): string {
  if (seconds < 1e-3) return `${formatValue(seconds * 1e6, 3)} µs`;
  return seconds < 1 ? `${formatValue(seconds * 1e3, 3)} ms` : `${formatValue(seconds, 3)} s`;
}

/** An element's value: whole numbers in full while they are short, others to `digits` digits. */
export function formatValue(value: number, digits = 5): string {
  if (Number.isNaN(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "-∞";
  const size = Math.abs(value);
  if (Number.isInteger(value) && size < 10 ** (2 * digits)) return String(value);
  const rounded = Number(value.toPrecision(digits));
  return size < 1e-3 || size >= 1e6 ? rounded.toExponential().replace("+", "") : String(rounded);
}

export const formatList = (items: readonly (number | string)[]) => `[${items.join(", ")}]`;

export function formatShare(part: number, whole: number): string {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  return percent > 0 && percent < 1 ? "<1%" : `${formatCount(percent)}%`;
}

/** "float16" as "f16", where room is short. */
export const shortType = (dtype: string) => dtype.replace(/^(f|i|u)[a-z]*(\d+)$/, "$1$2");

export const sentenceCase = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
