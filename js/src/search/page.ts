// A report as one HTML file, with its charts as inline SVG and no script.

import type { ReportRow } from "./report.js";
import { type Findings, formatError, formatTime, kibibytes, notesOf, tableOf } from "./table.js";

const COLOURS = { float32: "#0072b2", float16: "#d55e00", mixed: "#009e73" };
const [WIDTH, LEFT, RIGHT] = [640, 76, 90];
const INNER = WIDTH - LEFT - RIGHT;
const MOST_POINTS = 400;
/** The errors' axis runs from 10^-8 to 1. */
const ERROR_DECADES = 8;

const STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 54rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.05rem; margin: 1.8rem 0 .4rem; }
.scroll { overflow-x: auto; } table { border-collapse: collapse; width: 100%; white-space: nowrap; }
th, td { padding: .35rem .6rem; text-align: right; border-bottom: 1px solid #8885; font-variant-numeric: tabular-nums; }
tr > :nth-child(-n + 2) { text-align: left; }
svg { width: 100%; font-size: 12px; fill: currentColor; }`;

const escaped = (text: string) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const label = (x: number, y: number, text: string, anchor = "start", colour = "currentColor") =>
  `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" text-anchor="${anchor}" fill="${colour}">${escaped(text)}</text>`;
const dashed = (path: string) => `<path d="${path}" stroke="currentColor" stroke-dasharray="4 4"/>`;
const chart = (title: string, height: number, marks: string[]) =>
  `<h2>${title}</h2>\n<svg viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="${title}">${marks.join("")}</svg>`;

function memoryChart({ rows, target }: Findings): string {
  const sorted = rows.map(({ bytesByTile }) => bytesByTile.toSorted((a, b) => b - a));
  const top = Math.max(target.bytesPerTile, ...sorted.map(([fullest = 0]) => fullest));
  const y = (bytes: number) => 170 - (160 * bytes) / top;
  const curves = rows.map(({ precision }, index) => {
    const tiles = sorted[index] ?? [];
    const count = Math.min(tiles.length, MOST_POINTS);
    // Each step shows the fullest of its tiles.
    const steps = Array.from({ length: count }, (_, at) => {
      const bytes = tiles[Math.floor((at * tiles.length) / count)] ?? 0;
      return `${at === 0 ? `M${LEFT} ` : "V"}${y(bytes).toFixed(1)}h${(INNER / count).toFixed(2)}`;
    });
    const colour = COLOURS[precision];
    const name = label(LEFT + INNER + 10, 40 + 18 * index, precision, "start", colour);
    return `<path d="${steps.join("")}" stroke="${colour}" stroke-width="2" fill="none"/>${name}`;
  });
  return chart("Peak memory of each tile", 195, [
    `<path d="M${LEFT} 10V170h${INNER}" stroke="#888" fill="none"/>`,
    dashed(`M${LEFT} ${y(target.bytesPerTile)}h${INNER}`),
    label(LEFT - 6, y(target.bytesPerTile) + 4, kibibytes(target.bytesPerTile), "end"),
    label(LEFT - 6, 174, "0", "end"),
    label(
      LEFT + INNER / 2,
      188,
      "tiles, the fullest first; the dashed line is the limit",
      "middle",
    ),
    ...curves,
  ]);
}

/** `of` gives a bar's length from 0 to 1, and its label. */
function bars(rows: ReportRow[], of: (row: ReportRow) => [number, string]): string[] {
  return rows.map((row, index) => {
    const [[share, text], y] = [of(row), 4 + 24 * index];
    const width = Math.max(INNER * share, 1);
    const bar = `<rect x="${LEFT}" y="${y}" width="${width.toFixed(1)}" height="16" fill="${COLOURS[row.precision]}"/>`;
    return (
      label(LEFT - 6, y + 12, row.precision, "end") + bar + label(LEFT + width + 6, y + 12, text)
    );
  });
}

function timeChart({ rows }: Findings): string {
  const longest = Math.max(...rows.map(({ seconds }) => seconds)) || 1;
  const marks = bars(rows, ({ seconds }) => [seconds / longest, formatTime(seconds)]);
  return chart("Estimated time of one run", 24 * rows.length, marks);
}

function errorChart({ rows, tolerance }: Findings): string {
  const share = (error: number) => Math.min(Math.max(1 + Math.log10(error) / ERROR_DECADES, 0), 1);
  const [x, bottom] = [LEFT + INNER * share(tolerance), 24 * rows.length];
  return chart("Error, on a logarithmic scale", bottom + 20, [
    ...bars(rows, ({ error }) => [share(error), formatError(error)]),
    dashed(`M${x.toFixed(1)} 0V${bottom}`),
    label(x, bottom + 14, "tolerance", "middle"),
  ]);
}

export function reportPage(findings: Findings, title: string): string {
  const line = (cells: string[], index: number) => {
    const tag = index === 0 ? "th" : "td";
    return `<tr>${cells.map((cell) => `<${tag}>${escaped(cell)}</${tag}>`).join("")}</tr>`;
  };
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escaped(title)}</title>
<style>${STYLE}</style>
<main>
<h1>${escaped(title)}</h1>
<div class="scroll" tabindex="0"><table>${tableOf(findings).map(line).join("\n")}</table></div>
${notesOf(findings)
  .map((note) => `<p>${escaped(note)}</p>`)
  .join("\n")}
${[memoryChart, timeChart, errorChart].map((draw) => draw(findings)).join("\n")}
<p>Times are estimates for a model of the machine, and verdicts describe Tilescope’s mapping, not Poplar’s.</p>
</main>
</html>
`;
}
