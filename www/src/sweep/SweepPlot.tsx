import type { SweepRow } from "tilescope";
import { type Axis, FARTHEST_LIMIT } from "../charts/axes";
import { Swatch } from "../charts/Legend";
import { Plot } from "../charts/Plot";
import { dot, halo, logAxis, pixelOf, pointItems, polyline } from "../charts/points";
import { largest } from "../lib/collections";
import { formatBytes } from "../lib/format";
import { ALARM, AMOUNT_RAMP, alongRamp, toCss } from "../lib/palettes";
import { cross } from "../ui/canvas";
import { RampLegend } from "../ui/data";
import { FIGURES, type SweepFigure, verdictOf } from "./figures";
import { applyRow, type Swept } from "./running";
import { describeValues, formatSetting, type Setting } from "./settings";

/** Okabe and Ito's colours, but for those that are faint on white or close to the alarm's. */
const LINE_COLOURS = ["#2f86c9", "#e69f00", "#009e73", "#9a6fd0", "#d55e00", "#56b4e9"];

const colourOf = (line: number, lines: number) =>
  lines > LINE_COLOURS.length
    ? toCss(alongRamp(AMOUNT_RAMP, line / (lines - 1)))
    : (LINE_COLOURS[line] as string);

const limitOf = ({ maxTileBytes = 0, marginBytes = 0 }: SweepRow) => maxTileBytes + marginBytes;

/** The tiles' sizes, if the figure is held against them. */
const limitsOf = (rows: SweepRow[], figure: SweepFigure) =>
  figure === FIGURES.maxTileBytes
    ? [...new Set(rows.filter(({ error }) => !error).map(limitOf))]
    : [];

/** Those that the axis reaches up to. */
function nearLimits(rows: SweepRow[], figure: SweepFigure) {
  const highest = largest(rows.map((row) => figure.of(row) ?? 0));
  return limitsOf(rows, figure).filter((limit) => limit <= FARTHEST_LIMIT * highest);
}

/** Numbers go where they belong, on a log scale if that spaces them more evenly. Words go in a row. */
function axisOf(setting: Setting, values: Swept["vary"][string]) {
  const numbers = values.filter((value) => typeof value === "number").sort((a, b) => a - b);
  const isScaled = numbers.length > 1;
  const placeOf = (value: unknown) => (isScaled ? Number(value) : values.indexOf(value as string));
  const [low = 0, high = 0] = isScaled ? [numbers[0], numbers.at(-1)] : [0, values.length - 1];
  const widest = (places: number[]) =>
    largest(places.slice(1).map((place, at) => place - (places[at] as number)));
  const isLog =
    low > 0 &&
    widest(numbers.map(Math.log)) / Math.log(high / low) < widest(numbers) / (high - low);
  const [margin, ratio] = [isScaled ? (high - low) / 25 : 0.5, (high / low) ** (1 / 25)];
  const axis: Axis = {
    label: setting.title,
    kind: isLog ? "log" : "linear",
    domain: isLog ? [low / ratio, high * ratio] : [low - margin, high + margin],
    ticks: () =>
      (isScaled ? numbers : values).map((value) => ({
        at: placeOf(value),
        text: formatSetting(setting, value),
      })),
  };
  return { axis, placeOf };
}

/** Beyond this ratio, a linear scale would flatten the smaller figures into one line. */
const WIDEST_LINEAR_RATIO = 20;

function figureAxis({ title, kind, format: formatFigure }: SweepFigure, values: number[]): Axis {
  const label = title.replace("Estimated", "≈");
  const format = kind === "linear" ? formatFigure : undefined;
  const [least, most] = [Math.min(...values), largest(values)];
  if (least > 0 && most > WIDEST_LINEAR_RATIO * least)
    return logAxis(`${label}, log scale`, values, kind, format);
  return { label, kind, format, domain: [0, 1.12 * (most || 1)] };
}

interface SweepPlotProps {
  swept: Swept;
  figure: SweepFigure;
  /** The row whose settings the document has. */
  current?: SweepRow;
}

export function SweepPlot({ swept: { varied, vary, rows }, figure, current }: SweepPlotProps) {
  const [along, across] = varied as [Setting, Setting?];
  const { axis, placeOf } = axisOf(along, vary[along.name] ?? []);
  const lines = (across && vary[across.name]) ?? [undefined];
  const points = rows
    .filter(({ error }) => !error)
    .map((row) => ({
      row,
      line: lines.findIndex((value) => value === (across && row.values[across.name])),
      x: placeOf(row.values[along.name]),
      y: figure.of(row) ?? 0,
    }))
    .sort((a, b) => a.line - b.line || a.x - b.x);
  const byLine = Map.groupBy(points, ({ line }) => line);

  const limits = limitsOf(rows, figure);
  const near = nearLimits(rows, figure);
  const selected = points.findIndex(({ row }) => row === current);

  return (
    <Plot
      name={`${figure.title} against ${along.title}`}
      x={axis}
      y={figureAxis(figure, [...points.map(({ y }) => y), ...near])}
      items={pointItems(points)}
      selected={selected < 0 ? undefined : selected}
      describe={(index) => {
        const { row, y = 0 } = points[index] ?? {};
        return (
          row && `${describeValues(varied, row.values)}: ${figure.format(y)}, ${verdictOf(row)}`
        );
      }}
      onSelect={(index) => points[index] && void applyRow(points[index].row)}
      paint={(context, _, frame) => {
        const [limit] = limits;
        if (limit !== undefined && limits.length === 1) {
          const ends = [frame.x, frame.x + frame.width].map((x) => ({ x, y: frame.yScale(limit) }));
          polyline(context, ends, ALARM, [5, 4]);
        }
        for (const [line, members] of byLine) {
          if (limits.length > 1) {
            const bounds = members.map(({ x, row }) => pixelOf({ x, y: limitOf(row) }, frame));
            polyline(context, bounds, ALARM, [5, 4]);
          }
          const pixels = members.map((point) => pixelOf(point, frame));
          // Nothing lies between two words, but a line still shows which points belong together.
          polyline(
            context,
            pixels,
            colourOf(line, lines.length),
            typeof along.current === "number" ? [] : [2, 4],
          );
        }
      }}
      // Points on an edge of the frame are drawn whole.
      annotate={(context, theme, frame) => {
        for (const point of points) {
          const at = pixelOf(point, frame);
          if (point.row.fits)
            dot(context, at, points.length > 200 ? 2 : 3.5, colourOf(point.line, lines.length));
          else {
            dot(context, at, 5, theme.surface);
            cross(context, { x: at.x - 7, y: at.y - 7, width: 14, height: 14 }, ALARM);
          }
        }
        if (points[selected]) halo(context, pixelOf(points[selected], frame), theme.text);
      }}
    />
  );
}

export function SweepLegend({ swept: { varied, vary, rows }, figure, current }: SweepPlotProps) {
  const [, across] = varied;
  const [limit, ...others] = limitsOf(rows, figure);
  const isFar = nearLimits(rows, figure).length === 0;
  const texts = across
    ? (vary[across.name] ?? []).map((value) => formatSetting(across, value))
    : [];
  return (
    <>
      {across && <span className="legend">{across.title}</span>}
      {texts.length > LINE_COLOURS.length ? (
        <RampLegend ramp={AMOUNT_RAMP} low={texts[0] ?? ""} high={texts.at(-1) ?? ""} />
      ) : (
        texts.map((text, line) => (
          <Swatch key={text} line colour={colourOf(line, texts.length)}>
            {text}
          </Swatch>
        ))
      )}
      {limit !== undefined && (
        <Swatch line colour={ALARM}>
          limit{others.length === 0 && ` ${formatBytes(limit)}`}
          {isFar && ", off the scale"}
        </Swatch>
      )}
      {rows.some(({ fits }) => fits === false) && (
        <span className="legend">
          <b className="misfit">×</b> does not fit
        </span>
      )}
      {current && <span className="legend">○ in use</span>}
    </>
  );
}
