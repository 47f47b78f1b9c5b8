import { type ScaleContinuousNumeric, scaleLinear, scaleLog } from "d3-scale";
import { formatBytes, formatCompact, formatCount, formatValue } from "../lib/format";
import { type Box, type Size, snap, type Theme } from "../ui/canvas";
import type { Span, Zoom } from "./zoom";

export interface Tick {
  at: number;
  text: string;
}

export interface Axis {
  label: string;
  domain: Span;
  /** On an axis of indices, item i covers i to i + 1. Bytes have ticks at round binary sizes. */
  kind?: "linear" | "log" | "index" | "bytes" | "count";
  /** Its indices are written from 1, as steps and ranks are. */
  counted?: boolean;
  format?: (value: number) => string;
  /** In place of the usual ticks. `count` is about as many as there is room for. */
  ticks?: (view: Span, count: number) => Tick[];
  zoom?: Zoom;
  /** A y axis that the wheel zooms only over its labels. */
  apart?: boolean;
  /** A y axis that runs from the top. */
  down?: boolean;
  /** An x axis whose labels are left to the plot beneath. */
  hidden?: boolean;
}

export type Scale = ScaleContinuousNumeric<number, number>;

/** Where the data goes, and the scales from data to CSS pixels. */
export interface Frame extends Box {
  xScale: Scale;
  yScale: Scale;
}

export type Margins = Record<"left" | "right" | "top" | "bottom", number>;

const LEFT_MARGIN = 66;
const TICK_ROW = 19;
/** A name this short fits in the corner, and saves a row. */
const fitsCorner = ({ label }: Axis) => label.length <= 7;

export const viewOf = (axis: Axis) => axis.zoom?.view ?? axis.domain;

export function frameOf(size: Size, x: Axis, y: Axis, margins: Partial<Margins> = {}): Frame {
  const below = x.hidden ? 6 : TICK_ROW + (fitsCorner(x) ? 0 : 14);
  const { left = LEFT_MARGIN, right = 6, top = 7, bottom = below } = margins;
  const width = Math.max(Math.floor(size.width - left - right), 1);
  const height = Math.max(Math.floor(size.height - top - bottom), 1);
  const scale = (axis: Axis, range: Span) =>
    (axis.kind === "log" ? scaleLog() : scaleLinear()).domain(viewOf(axis)).range(range);
  return {
    x: left,
    y: top,
    width,
    height,
    xScale: scale(x, [left, left + width]),
    yScale: scale(y, y.down ? [top, top + height] : [top + height, top]),
  };
}

function multiples(step: number, [low, high]: Span): number[] {
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, at) => (first + at) * step,
  );
}

export function ticksOf(axis: Axis, count: number): Tick[] {
  const view = viewOf(axis);
  if (axis.ticks) return axis.ticks(view, count);
  const [low, high] = view;
  const label = (values: number[], format: (value: number) => string, offset = 0) =>
    values.map((value) => ({ at: value + offset, text: (axis.format ?? format)(value) }));
  const round = () => scaleLinear().domain(view).ticks(count);
  switch (axis.kind) {
    case "bytes": {
      const step = 2 ** Math.max(Math.ceil(Math.log2((high - low) / count)), 0);
      // Zoomed in far from zero, rounded sizes would all read the same.
      return label(multiples(step, view), high > 16 * step ? formatCount : formatBytes);
    }
    case "index": {
      const offset = axis.counted ? -0.5 : 0.5;
      const centres: Span = [low - offset, high - offset];
      const indices =
        high - low <= 2 * count
          ? multiples(1, centres)
          : scaleLinear().domain(centres).ticks(count);
      return label(indices.filter(Number.isInteger).map(Math.abs), String, offset);
    }
    case "log": {
      const powers: Span = [Math.log10(low), Math.log10(high)];
      const step = Math.max(Math.ceil((powers[1] - powers[0]) / count), 1);
      const values = multiples(step, powers).map((power) => Number(`1e${power}`));
      return label(values, (value) => formatValue(value, 2));
    }
    case "count":
      return label(round().filter(Number.isInteger), formatCompact);
    default:
      return label(round(), (value) => formatValue(value, 4));
  }
}

export const smallFont = (theme: Theme, weight = 400) => `${weight} 11px ${theme.font}`;

/** A custom property of the style sheet, such as `--compute`. A kept layer is off the page. */
export const cssColour = ({ canvas }: CanvasRenderingContext2D, property: string) =>
  getComputedStyle(canvas.isConnected ? canvas : document.documentElement).getPropertyValue(
    property,
  );

function paintY(context: CanvasRenderingContext2D, theme: Theme, frame: Frame, axis: Axis) {
  const grid = cssColour(context, "--line");
  let last = Number.POSITIVE_INFINITY;
  context.textAlign = "right";
  for (const { at, text } of ticksOf(axis, Math.max(frame.height / 26, 2))) {
    const y = snap(frame.yScale(at));
    if (Math.abs(y - last) < 12 || y < frame.y - 1 || y > frame.y + frame.height + 1) continue;
    last = y;
    context.fillStyle = theme.muted;
    context.fillText(text, frame.x - 6, y, frame.x - 18);
    context.fillStyle = grid;
    if (axis.kind !== "index") context.fillRect(frame.x, y, frame.width, 1);
  }
  context.save();
  context.translate(7, frame.y + frame.height / 2);
  context.rotate(-Math.PI / 2);
  context.textAlign = "center";
  context.fillStyle = theme.muted;
  context.font = smallFont(theme, 600);
  context.fillText(axis.label, 0, 0, frame.height + 12);
  context.restore();
}

function paintX(context: CanvasRenderingContext2D, theme: Theme, frame: Frame, axis: Axis) {
  const [base, right] = [frame.y + frame.height, frame.x + frame.width];
  context.fillStyle = theme.line;
  context.fillRect(frame.x, base, frame.width, 1);
  if (axis.hidden) return;
  let free = frame.x - 12;
  context.textAlign = "left";
  for (const { at, text } of ticksOf(axis, Math.max(frame.width / 60, 2))) {
    const x = snap(frame.xScale(at));
    const { width } = context.measureText(text);
    const left = Math.min(Math.max(x - width / 2, frame.x - 8), right + 5 - width);
    if (left < free || x < frame.x - 1 || x > right + 1) continue;
    free = left + width + 6;
    context.fillStyle = theme.line;
    context.fillRect(Math.min(x, right - 1), base, 1, 4);
    context.fillStyle = theme.muted;
    context.fillText(text, left, base + 12);
  }
  context.fillStyle = theme.muted;
  context.font = smallFont(theme, 600);
  context.textAlign = fitsCorner(axis) ? "right" : "center";
  if (fitsCorner(axis)) context.fillText(axis.label, frame.x - 14, base + 13);
  else context.fillText(axis.label, frame.x + frame.width / 2, base + TICK_ROW + 7);
}

export function paintAxes(
  context: CanvasRenderingContext2D,
  theme: Theme,
  frame: Frame,
  { x, y }: Record<"x" | "y", Axis>,
) {
  context.save();
  context.textBaseline = "middle";
  context.font = smallFont(theme);
  paintY(context, theme, frame, y);
  paintX(context, theme, frame, x);
  context.restore();
}

/** A limit more than this many times the data would squash it flat, so it stays off the axis. */
export const FARTHEST_LIMIT = 3;
