// What several plots draw alike.

import { clamp } from "../lib/collections";
import { atLeast, type Box, ring, snap, type Theme } from "../ui/canvas";
import { type Frame, type Scale, smallFont } from "./axes";
import type { Span } from "./zoom";

type Context = CanvasRenderingContext2D;

/** The box of a range of each axis. Without `rows` it is as high as the frame. */
export function boxOf(frame: Frame, columns: Span, rows?: Span): Box {
  const [left, right] = [frame.xScale(columns[0]), frame.xScale(columns[1])];
  const edges = rows?.map((row) => frame.yScale(row)) ?? [frame.y, frame.y + frame.height];
  const top = Math.min(...edges);
  return { x: left, y: top, width: right - left, height: Math.max(...edges) - top };
}

/** Fills whole device pixels, so that neighbours neither overlap nor leave seams. */
export function fill(
  context: Context,
  { x, y, width, height }: Box,
  paint: string | CanvasPattern,
) {
  context.fillStyle = paint;
  context.fillRect(snap(x), snap(y), snap(x + width) - snap(x), snap(y + height) - snap(y));
}

/** A wash of the text's colour, for the part of a plot that the selection concerns. */
export function shade(context: Context, theme: Theme, box: Box) {
  context.globalAlpha = 0.09;
  fill(context, atLeast(box, 2), theme.text);
  context.globalAlpha = 1;
}

/** The selection's ring, kept inside `bounds` so that all four sides show. */
export function outline(context: Context, theme: Theme, box: Box, bounds: Box) {
  const { x, y, width, height } = atLeast(box, 2);
  const [right, bottom] = [bounds.x + bounds.width, bounds.y + bounds.height];
  if (x > right || y > bottom || x + width < bounds.x || y + height < bounds.y) return;
  const [left, top] = [Math.max(x, bounds.x), Math.max(y, bounds.y)];
  const size = {
    width: Math.min(x + width, right) - left,
    height: Math.min(y + height, bottom) - top,
  };
  ring(context, theme, { x: left, y: top, ...size }, 1);
}

/** Marks a break in an axis, along a box that has only a width or only a height. */
export function zigzag(context: Context, theme: Theme, { x, y, width, height }: Box) {
  const length = width + height;
  context.strokeStyle = theme.surface;
  context.lineWidth = 2;
  context.beginPath();
  for (let at = 0, side = 2; at < length + 4; at += 4, side = -side) {
    const along = Math.min(at, length);
    if (width > 0) context.lineTo(x + along, y + side);
    else context.lineTo(x + side, y + along);
  }
  context.stroke();
}

/** Stripes, which mark a part of a bar without a hue of their own. */
export function hatching(context: Context) {
  const colour = "rgb(0 0 0 / 60%)";
  const tile = new OffscreenCanvas(4, 4);
  const pen = tile.getContext("2d");
  if (!pen) return colour;
  pen.fillStyle = colour;
  for (const at of [0, 1, 2, 3]) pen.fillRect(at, 3 - at, 1, 1);
  return context.createPattern(tile, "repeat") ?? colour;
}

/** Writes as much of `text` as fits in the part of `box` that is in view. */
export function labelBox(context: Context, frame: Frame, box: Box, text: string, ink: string) {
  const left = Math.max(box.x, frame.x) + 4;
  const room = Math.min(box.x + box.width, frame.x + frame.width) - 3 - left;
  if (room < 6 || box.height < 11) return;
  const { width } = context.measureText(text);
  const letters = [...text];
  const kept = Math.floor((letters.length * (room - 9)) / width);
  if (width > room && kept < 3) return;
  context.fillStyle = ink;
  context.textAlign = "left";
  context.textBaseline = "middle";
  const shown = width > room ? `${letters.slice(0, kept).join("")}…` : text;
  context.fillText(shown, left, box.y + box.height / 2 + 0.5, room);
}

/** Text centred on a point but kept in the frame, with a halo so that it reads over data. */
export function note(
  context: Context,
  theme: Theme,
  frame: Frame,
  text: string,
  at: Record<"x" | "y", number>,
  ink = theme.text,
) {
  context.font = smallFont(theme, 600);
  context.textAlign = "left";
  context.textBaseline = "middle";
  const { width } = context.measureText(text);
  const left = clamp(at.x - width / 2, frame.x + 3, frame.x + frame.width - width - 2);
  context.lineJoin = "round";
  context.lineWidth = 3;
  context.strokeStyle = theme.surface;
  context.strokeText(text, left, at.y);
  context.fillStyle = ink;
  context.fillText(text, left, at.y);
}

export interface Bar {
  index: number;
  x: number;
  width: number;
}

function tallest(first: number, end: number, height: (index: number) => number) {
  let best = first;
  for (let index = first + 1; index < end; index++) if (height(index) > height(best)) best = index;
  return best;
}

/** A bar for each index in view. Where they outnumber pixels, a pixel has its tallest. */
export function barsOf(scale: Scale, count: number, height: (index: number) => number): Bar[] {
  const [low = 0, high = 0] = scale.domain();
  const [left = 0, right = 0] = scale.range();
  const [first, end] = [Math.max(Math.floor(low), 0), Math.min(Math.ceil(high), count)];
  const pitch = (right - left) / (high - low);
  if (pitch >= 1) {
    const gap = pitch < 5 ? 0 : clamp(Math.round(pitch / 10), 1, 4);
    const width = Math.min(pitch - gap, 120);
    return Array.from({ length: Math.max(end - first, 0) }, (_, at) => ({
      index: first + at,
      x: scale(first + at + 0.5) - width / 2,
      width,
    }));
  }
  const edge = (pixel: number) =>
    pixel <= left ? first : pixel >= right ? end : Math.round(scale.invert(pixel));
  return Array.from({ length: right - left }, (_, at) => {
    const x = left + at;
    return { index: tallest(edge(x), edge(x + 1), height), x, width: 1 };
  });
}

/** The index under a pixel. Among thin bars it is the tallest nearby, so a spike is easy to hit. */
export function barAt(scale: Scale, x: number, count: number, height: (index: number) => number) {
  const indexAt = (pixel: number) => clamp(Math.floor(scale.invert(pixel)), 0, count - 1);
  if (count === 0) return undefined;
  if (scale(1) - scale(0) >= 2) return indexAt(x);
  return tallest(indexAt(x - 3), indexAt(x + 3) + 1, height);
}
