// Where a picture's samples are on screen. The frame may have moved on since they were fetched.

import { type Box, snap } from "../ui/canvas";
import type { Cell } from "./arrangement";
import type { Frame, Ruler } from "./camera";
import type { Picture, Span } from "./picture";

/** The visible part of a picture that lies in one panel: its cells, and its samples. */
export interface Patch {
  rows: Span;
  columns: Span;
  down: Span;
  across: Span;
}

export function boxOf({ x, y }: Frame, rows: Span, columns: Span): Box {
  const [left, top] = [snap(x.start(columns[0])), snap(y.start(rows[0]))];
  const right = snap(x.start(columns[1] - 1) + x.cellSize);
  const bottom = snap(y.start(rows[1] - 1) + y.cellSize);
  return { x: left, y: top, width: right - left, height: bottom - top };
}

export const cellsBox = (frame: Frame, first: Cell, last = first) =>
  boxOf(frame, [first.row, last.row + 1], [first.column, last.column + 1]);

function stripsOf(ruler: Ruler, [first, end]: Span, step: number) {
  const [from, to] = [Math.max(first, ruler.visible[0]), Math.min(end, ruler.visible[1])];
  return (from < to ? ruler.runs(from, to) : []).map((cells) => ({
    cells,
    samples: [Math.floor((cells[0] - first) / step), Math.ceil((cells[1] - first) / step)] as Span,
  }));
}

export function patchesOf({ x, y }: Frame, { request: { window }, owners }: Picture): Patch[] {
  const across = stripsOf(x, window.columns, owners.columnStep);
  return stripsOf(y, window.rows, owners.rowStep).flatMap((row) =>
    across.map((column) => ({
      rows: row.cells,
      columns: column.cells,
      down: row.samples,
      across: column.samples,
    })),
  );
}

/** Where a rectangle of samples is on screen, within a patch if one is given. */
export function samplesBox(
  frame: Frame,
  { request: { window }, owners }: Picture,
  down: Span,
  across: Span,
  within: Pick<Patch, "rows" | "columns"> = window,
) {
  const cells = ([begin, end]: Span, first: number, step: number, bounds: Span): Span => [
    Math.max(first + begin * step, bounds[0]),
    Math.min(first + end * step, bounds[1]),
  ];
  return boxOf(
    frame,
    cells(down, window.rows[0], owners.rowStep, within.rows),
    cells(across, window.columns[0], owners.columnStep, within.columns),
  );
}

export function sampleBox(frame: Frame, picture: Picture, sample: number) {
  const [x, y] = [sample % picture.owners.width, Math.floor(sample / picture.owners.width)];
  return samplesBox(frame, picture, [y, y + 1], [x, x + 1]);
}

/** A rectangle of samples that have one owner. `sample` is its first. */
export interface Region {
  tile: number;
  sample: number;
  down: Span;
  across: Span;
}

/** Covers a patch with regions, greedily from the top left. */
export function regionsOf({ width, data }: Picture["owners"], patch: Patch): Region[] {
  const [[top, bottom], [left, right]] = [patch.down, patch.across];
  const regions: Region[] = [];
  /** By column, the last region that began there. */
  const begun: (Region | undefined)[] = new Array(right - left);
  const covering = (x: number, y: number) => {
    const region = begun[x - left];
    return region && region.down[1] > y ? region : undefined;
  };
  function owns(tile: number, from: number, to: number) {
    for (let at = from; at < to; at++) if (data[at] !== tile) return false;
    return true;
  }
  function regionFrom(x: number, y: number): Region {
    const tile = data[y * width + x] ?? 0;
    let [endX, endY] = [x + 1, y + 1];
    while (endX < right && data[y * width + endX] === tile && !covering(endX, y)) endX++;
    while (endY < bottom && owns(tile, endY * width + x, endY * width + endX)) endY++;
    const region: Region = { tile, sample: y * width + x, down: [y, endY], across: [x, endX] };
    begun[x - left] = region;
    regions.push(region);
    return region;
  }
  for (let y = top; y < bottom; y++) {
    for (let x = left; x < right; ) x = (covering(x, y) ?? regionFrom(x, y)).across[1];
  }
  return regions;
}

/** The stretches of `[begin, end)` on which `holds` is true. */
export function* stretchesOf([begin, end]: Span, holds: (at: number) => boolean): Generator<Span> {
  for (let at = begin; at < end; at++) {
    const from = at;
    while (at < end && holds(at)) at++;
    if (at > from) yield [from, at];
  }
}
