// Plots of single points.

import { formatBytes, formatCompact } from "../lib/format";
import type { Axis, Frame } from "./axes";
import { type Items, moveAlong } from "./Plot";

interface DataPoint {
  x: number;
  y: number;
}

type Context = CanvasRenderingContext2D;

/** How near the pointer must come, in pixels. */
const REACH = 24;
const CURSOR_RADIUS = 6;

export const pixelOf = ({ x, y }: DataPoint, { xScale, yScale }: Frame) => ({
  x: xScale(x),
  y: yScale(y),
});

/** An item is a point's index. The arrow keys take the points in their order. */
export const pointItems = (points: readonly DataPoint[]): Items<number> => ({
  at(pointer, frame) {
    const distances = points
      .map((point) => pixelOf(point, frame))
      .map(({ x, y }) => Math.hypot(x - pointer.x, y - pointer.y));
    const least = Math.min(...distances);
    return least <= REACH ? distances.indexOf(least) : undefined;
  },
  move: (key, from) => moveAlong(key, from, points.length),
  box(index, frame) {
    const { x, y } = pixelOf(points[index] ?? { x: 0, y: 0 }, frame);
    const side = 2 * CURSOR_RADIUS;
    return { x: x - CURSOR_RADIUS, y: y - CURSOR_RADIUS, width: side, height: side };
  },
});

/** A log axis around some positive values, with ticks at powers of two for bytes, or else 1, 2, 5. */
export function logAxis(
  label: string,
  values: number[],
  kind: Axis["kind"],
  format = kind === "bytes" ? formatBytes : formatCompact,
): Axis {
  const domain = [Math.min(...values) / 1.3, Math.max(...values) * 1.3] as const;
  const round = (n: number) =>
    kind === "bytes" ? 2 ** n : Number(`${[1, 2, 5][n % 3]}e${Math.floor(n / 3) - 12}`);
  const ticks = Array.from({ length: 96 }, (_, n) => round(n))
    .filter((at) => at >= domain[0] && at <= domain[1])
    .map((at) => ({ at, text: format(at) }));
  return { label, kind: "log", domain, ticks: () => ticks };
}

export function dot(context: Context, { x, y }: DataPoint, radius: number, colour: string) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle: colour }).fill();
}

/** Marks the point that is in use. */
export function halo(context: Context, { x, y }: DataPoint, colour: string) {
  context.beginPath();
  context.arc(x, y, 7, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: colour, lineWidth: 1.5 }).stroke();
}

export function polyline(
  context: Context,
  pixels: DataPoint[],
  colour: string,
  dash: number[] = [],
) {
  context.beginPath();
  for (const { x, y } of pixels) context.lineTo(x, y);
  context.setLineDash(dash);
  Object.assign(context, { strokeStyle: colour, lineWidth: 1.5, lineJoin: "round" }).stroke();
  context.setLineDash([]);
}
