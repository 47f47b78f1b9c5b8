// Puts a picture on screen, and draws borders, digits and marks over it.

import { formatValue } from "../lib/format";
import { inkOn } from "../lib/palettes";
import { atLeast, type Box, encircle, ring, snap, snapped, type Theme } from "../ui/canvas";
import type { Cell, Run } from "./arrangement";
import type { Frame } from "./camera";
import { colourAt, MARK_PIXELS, type Sheet } from "./image";
import { type Plane, paintLabels } from "./labels";
import { MARKS } from "./marks";
import {
  boxOf,
  cellsBox,
  type Patch,
  patchesOf,
  type Region,
  regionsOf,
  sampleBox,
  samplesBox,
  stretchesOf,
} from "./patches";
import type { Span } from "./picture";

export interface TensorScene extends Plane {
  sheet: Sheet;
  /** The whole tensor, which fills what a pan uncovers until the next sheet arrives. */
  backdrop?: Sheet;
  /** Whether tiles' borders are drawn over values. */
  borders: boolean;
  /** The lit tiles' elements, which may be too thin to see or fall between the samples. */
  litRuns?: Run[];
}

type Context = CanvasRenderingContext2D;

/** More marks than this need no rings to be found. */
const MOST_CIRCLED = 12;

const fill = (context: Context, { x, y, width, height }: Box) =>
  context.fillRect(x, y, width, height);

function paintImage(context: Context, frame: Frame, sheet: Sheet, patches: Patch[]) {
  const { request, owners, image } = sheet;
  const source = ([begin, end]: Span, first: number, step: number) =>
    [(begin - first) / step, (end - begin) / step] as const;
  for (const { rows, columns } of patches) {
    const { x, y, width, height } = boxOf(frame, rows, columns);
    const [left, across] = source(columns, request.window.columns[0], owners.columnStep);
    const [top, down] = source(rows, request.window.rows[0], owners.rowStep);
    context.clearRect(x, y, width, height);
    context.drawImage(image, left, top, across, down, x, y, width, height);
  }
}

/** Faint lines show the single elements, once they are large enough to point at. */
function paintCellLines(context: Context, frame: Frame, { rows, columns }: Patch) {
  const whole = boxOf(frame, rows, columns);
  context.fillStyle = "rgb(0 0 0 / 9%)";
  for (let column = columns[0] + 1; column < columns[1]; column++) {
    context.fillRect(snap(frame.x.start(column)), whole.y, 1, whole.height);
  }
  for (let row = rows[0] + 1; row < rows[1]; row++) {
    context.fillRect(whole.x, snap(frame.y.start(row)), whole.width, 1);
  }
}

/** One line of a pixel for each of `tones`, side by side, where a region meets another tile's. */
function paintBorders(
  context: Context,
  { frame, sheet }: TensorScene,
  patch: Patch,
  region: Region,
  tones: string[],
) {
  const { width, data } = sheet.owners;
  const [[top], [left]] = [region.down, region.across];
  function draw(down: Span, across: Span, upright: boolean) {
    const box = samplesBox(frame, sheet, down, across, patch);
    for (const [offset, tone] of tones.entries()) {
      context.fillStyle = tone;
      if (upright) context.fillRect(box.x - offset, box.y, 1, box.height);
      else context.fillRect(box.x, box.y - offset, box.width, 1);
    }
  }
  if (left > patch.across[0]) {
    const differs = (y: number) => data[y * width + left - 1] !== region.tile;
    for (const down of stretchesOf(region.down, differs)) draw(down, region.across, true);
  }
  if (top > patch.down[0]) {
    const differs = (x: number) => data[(top - 1) * width + x] !== region.tile;
    for (const across of stretchesOf(region.across, differs)) draw(region.down, across, false);
  }
}

/** Names a region in its corner, as a gap between panels says nothing of their tiles. */
function tagTile(context: Context, frame: Frame, tile: number, box: Box) {
  const { width, height } = box;
  const [x, y] = [Math.max(box.x, frame.x.room[0]), Math.max(box.y, frame.y.room[0])];
  const tag = { x, y, width: 7 * String(tile).length + 5, height: 13 };
  if (width < 2 * tag.width || height < 2 * tag.height) return;
  context.fillStyle = "#000";
  fill(context, tag);
  context.fillStyle = "#fff";
  context.fillText(String(tile), x + tag.width / 2, y + tag.height / 2 + 1);
}

/** Writes the first of `texts` that fits. */
function write(context: Context, texts: () => string[], box: Box, ink: string) {
  if (box.height < 11 || box.width < 10) return;
  const text = texts().find((one) => context.measureText(one).width <= box.width - 4);
  context.fillStyle = ink;
  if (text) context.fillText(text, box.x + box.width / 2, box.y + box.height / 2 + 1);
}

function inkAt(theme: Theme, sheet: Sheet, sample: number) {
  const colour = colourAt(sheet, sample);
  return colour ? inkOn(colour) : theme.muted;
}

const showsDigits = ({ frame: { x, y }, sheet: { owners } }: TensorScene) =>
  x.cellSize >= 34 && y.cellSize >= 14 && owners.rowStep * owners.columnStep === 1;

/** Borders and tile numbers: over the mapping, or as an overlay on values. */
function paintRegions(context: Context, theme: Theme, scene: TensorScene, patch: Patch) {
  const { frame, sheet } = scene;
  for (const region of regionsOf(sheet.owners, patch)) {
    const { tile, sample, down, across } = region;
    const box = samplesBox(frame, sheet, down, across, patch);
    paintBorders(context, scene, patch, region, sheet.colours ? [theme.surface] : ["#000", "#fff"]);
    if (sheet.colours) write(context, () => [String(tile)], box, inkAt(theme, sheet, sample));
    else if (!showsDigits(scene)) tagTile(context, frame, tile, box);
  }
}

function paintDigits(context: Context, theme: Theme, { frame, sheet }: TensorScene, patch: Patch) {
  for (let y = patch.down[0]; y < patch.down[1]; y++) {
    for (let x = patch.across[0]; x < patch.across[1]; x++) {
      const sample = y * sheet.owners.width + x;
      const value = sheet.values?.[sample] ?? 0;
      const ink = sheet.scale?.markOf(value) ? "#fff" : inkAt(theme, sheet, sample);
      const texts = () => [4, 3, 2, 1].map((digits) => formatValue(value, digits));
      write(context, texts, sampleBox(frame, sheet, sample), ink);
    }
  }
}

function paintSign(context: Context, box: Box, sign: Path2D) {
  const size = Math.min(box.width, box.height, 18);
  context.save();
  context.translate(box.x + (box.width - size) / 2, box.y + (box.height - size) / 2);
  context.scale(size / 16, size / 16);
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 2, lineCap: "round" }).stroke(sign);
  context.restore();
}

/** Marks are never dimmed, and a few small ones are enlarged to hold their signs. */
function paintMarks(context: Context, scene: TensorScene) {
  const { frame, sheet } = scene;
  const few = sheet.marks.length <= MOST_CIRCLED;
  const signed = !showsDigits(scene);
  for (const [kind, marks] of Map.groupBy(sheet.marks, (mark) => mark.kind)) {
    const { colour, sign } = MARKS[kind];
    const path = new Path2D(sign);
    context.fillStyle = colour;
    for (const { sample } of marks) {
      const cell = sampleBox(frame, sheet, sample);
      const isLost = few && Math.min(cell.width, cell.height) < MARK_PIXELS;
      const box = snapped(atLeast(cell, isLost ? 8 : MARK_PIXELS + 1));
      fill(context, box);
      if (signed && Math.min(box.width, box.height) >= 6) paintSign(context, box, path);
      if (isLost) encircle(context, box, colour);
    }
  }
}

/** What is lit but thinner than a few pixels would be lost, even among dimmed neighbours. */
function thickenLit(context: Context, theme: Theme, { frame, sheet, litRuns = [] }: TensorScene) {
  if (Math.min(frame.x.cellSize, frame.y.cellSize) >= 3) return;
  context.fillStyle = theme.text;
  for (const sample of sheet.spots)
    fill(context, snapped(atLeast(sampleBox(frame, sheet, sample), 3)));
  if (sheet.near || sheet.matches) return;
  for (const { first, last } of litRuns)
    fill(context, snapped(atLeast(cellsBox(frame, first, last), 2)));
}

function clip(context: Context, { x, y }: Frame, margin: number) {
  const [[left, right], [top, bottom]] = [x.room, y.room];
  context.beginPath();
  context.rect(left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin);
  context.clip();
}

export function paintTensor(context: Context, theme: Theme, scene: TensorScene) {
  const { frame, sheet, backdrop, borders } = scene;
  const patches = patchesOf(frame, sheet);
  paintLabels(context, theme, scene);

  context.save();
  clip(context, frame, 0);
  if (backdrop) paintImage(context, frame, backdrop, patchesOf(frame, backdrop));
  paintImage(context, frame, sheet, patches);
  context.restore();

  // A mark at the edge of a whole tensor may reach beyond it.
  context.save();
  clip(context, frame, sheet.request.isWhole && !backdrop ? 14 : 0);
  thickenLit(context, theme, scene);
  paintMarks(context, scene);
  context.restore();

  clip(context, frame, 0);
  context.textAlign = "center";
  context.font = `${sheet.colours ? 600 : 400} 11px ${theme.font}`;
  for (const patch of patches) {
    if (sheet.colours && Math.min(frame.x.cellSize, frame.y.cellSize) >= 8)
      paintCellLines(context, frame, patch);
    if (sheet.near && (sheet.colours || borders)) paintRegions(context, theme, scene, patch);
    if (sheet.values && showsDigits(scene)) paintDigits(context, theme, scene, patch);
  }
}

/** Rings the selected cell and, if it is small, runs a crosshair through it. */
export function paintCursors(
  context: Context,
  theme: Theme,
  frame: Frame,
  selected?: Cell,
  previewed?: Cell,
) {
  clip(context, frame, 4);
  if (previewed) ring(context, theme, atLeast(cellsBox(frame, previewed), 3), 1);
  if (!selected) return;
  const box = snapped(atLeast(cellsBox(frame, selected), 4));
  if (Math.min(box.width, box.height) < 14) {
    const whole = boxOf(frame, frame.y.visible, frame.x.visible);
    const [x, y] = [snap(box.x + box.width / 2) + 0.5, snap(box.y + box.height / 2) + 0.5];
    const hair = new Path2D(
      `M${whole.x} ${y}H${box.x}M${box.x + box.width} ${y}H${whole.x + whole.width}` +
        `M${x} ${whole.y}V${box.y}M${x} ${box.y + box.height}V${whole.y + whole.height}`,
    );
    context.globalAlpha = 0.6;
    Object.assign(context, { strokeStyle: theme.surface, lineWidth: 3 }).stroke(hair);
    Object.assign(context, { strokeStyle: theme.text, lineWidth: 1 }).stroke(hair);
    context.globalAlpha = 1;
  }
  ring(context, theme, box, 2);
}
