// Puts the engine's picture on screen, and draws borders, labels and marks over it.

import { formatList, formatValue } from "../lib/format";
import { ALARM, alongRamp, entryOf, inkOn } from "../lib/palettes";
import { unflatten } from "../lib/shape";
import { atLeast, type Box, cross, ring, snap, type Theme } from "../ui/canvas";
import type { Cell } from "./arrangement";
import type { Frame, Ruler } from "./camera";
import type { Picture } from "./picture";

export interface TensorScene {
  shape: readonly number[];
  frame: Frame;
  picture: Picture;
  /** This tile's elements stay lit, and the rest are dimmed. */
  litTile?: number;
  /** Its elements as runs within rows, if some of them may fall between the picture's samples. */
  litRuns?: (Cell & { length: number })[];
  selected?: Cell;
  previewed?: Cell;
}

type Context = CanvasRenderingContext2D;
type Span = [begin: number, end: number];

/** The part of the picture that lies in one panel: its cells, and its pixels of the image. */
interface Patch {
  rows: Span;
  columns: Span;
  down: Span;
  across: Span;
}

function boxOf({ x, y }: Frame, rows: Span, columns: Span): Box {
  const [left, top] = [snap(x.start(columns[0])), snap(y.start(rows[0]))];
  const right = snap(x.start(columns[1] - 1) + x.cellSize);
  return {
    x: left,
    y: top,
    width: right - left,
    height: snap(y.start(rows[1] - 1) + y.cellSize) - top,
  };
}

const cellBox = (frame: Frame, { row, column }: Cell) =>
  boxOf(frame, [row, row + 1], [column, column + 1]);

function patchesOf({ frame, picture: { request, owners } }: TensorScene): Patch[] {
  const { rows, columns } = request.window;
  const pixels = ([begin, end]: Span, first: number, step: number): Span => [
    Math.floor((begin - first) / step),
    Math.ceil((end - first) / step),
  ];
  return frame.y.runs(...rows).flatMap((rowRun) =>
    frame.x.runs(...columns).map((columnRun) => ({
      rows: rowRun,
      columns: columnRun,
      down: pixels(rowRun, rows[0], owners.rowStep),
      across: pixels(columnRun, columns[0], owners.columnStep),
    })),
  );
}

/** Where a rectangle of the image's pixels is on screen. */
function pixelBox(
  { frame, picture: { request, owners } }: TensorScene,
  patch: Patch,
  down: Span,
  across: Span,
) {
  const cells = ([begin, end]: Span, first: number, step: number, within: Span): Span => [
    Math.max(first + begin * step, within[0]),
    Math.min(first + end * step, within[1]),
  ];
  return boxOf(
    frame,
    cells(down, request.window.rows[0], owners.rowStep, patch.rows),
    cells(across, request.window.columns[0], owners.columnStep, patch.columns),
  );
}

/** Covers a patch with rectangles that each have one owner, greedily from the top left. */
function* regionsOf(scene: TensorScene, patch: Patch, only?: number) {
  const { width, data } = scene.picture.owners;
  const [[top, bottom], [left, right]] = [patch.down, patch.across];
  const coveredTo = new Array<number>(right - left).fill(top);
  for (let y = top; y < bottom; y++) {
    for (let x = left; x < right; x++) {
      const tile = data[y * width + x] ?? 0;
      const free = (column: number) => (coveredTo[column - left] ?? 0) <= y;
      if (!free(x) || (only !== undefined && tile !== only)) continue;
      let endX = x + 1;
      while (endX < right && free(endX) && data[y * width + endX] === tile) endX++;
      const owns = (row: number) => {
        for (let at = x; at < endX; at++) if (data[row * width + at] !== tile) return false;
        return true;
      };
      let endY = y + 1;
      while (endY < bottom && owns(endY)) endY++;
      coveredTo.fill(endY, x - left, endX - left);
      yield { tile, box: pixelBox(scene, patch, [y, endY], [x, endX]) };
    }
  }
}

function paintBorders(context: Context, theme: Theme, scene: TensorScene, patch: Patch) {
  const { width, data } = scene.picture.owners;
  context.fillStyle = theme.surface;
  for (let y = patch.down[0]; y < patch.down[1]; y++) {
    for (let x = patch.across[0]; x < patch.across[1]; x++) {
      const at = y * width + x;
      const newColumn = x > patch.across[0] && data[at] !== data[at - 1];
      const newRow = y > patch.down[0] && data[at] !== data[at - width];
      if (!newColumn && !newRow) continue;
      const box = pixelBox(scene, patch, [y, y + 1], [x, x + 1]);
      if (newColumn) context.fillRect(box.x, box.y, 1, box.height);
      if (newRow) context.fillRect(box.x, box.y, box.width, 1);
    }
  }
}

function write(context: Context, text: string, box: Box, colour: string) {
  if (box.height < 11 || context.measureText(text).width > box.width - 3) return;
  context.fillStyle = colour;
  context.fillText(text, box.x + box.width / 2, box.y + box.height / 2 + 1);
}

function paintOwners(context: Context, theme: Theme, scene: TensorScene, patch: Patch) {
  const { colours } = scene.picture;
  if (!colours?.near) return;
  // Faint lines show the single elements, once they are large enough to point at.
  const { x, y } = scene.frame;
  if (Math.min(x.cellSize, y.cellSize) >= 8) {
    const whole = boxOf(scene.frame, patch.rows, patch.columns);
    context.fillStyle = "rgb(0 0 0 / 9%)";
    for (let column = patch.columns[0] + 1; column < patch.columns[1]; column++) {
      context.fillRect(snap(x.start(column)), whole.y, 1, whole.height);
    }
    for (let row = patch.rows[0] + 1; row < patch.rows[1]; row++) {
      context.fillRect(whole.x, snap(y.start(row)), whole.width, 1);
    }
  }
  paintBorders(context, theme, scene, patch);
  context.font = `600 11px ${theme.font}`;
  for (const { tile, box } of regionsOf(scene, patch)) {
    write(context, String(tile), box, inkOn(entryOf(colours.palette, tile)));
  }
}

function paintValues(context: Context, theme: Theme, scene: TensorScene, patch: Patch) {
  const { values, scale, owners } = scene.picture;
  if (!values || !scale) return;
  const { x: columns, y: rows } = scene.frame;
  const digits = columns.cellSize >= 34 && rows.cellSize >= 14;
  const [low, high] = scale.range;
  context.font = `11px ${theme.font}`;
  for (let y = patch.down[0]; y < patch.down[1]; y++) {
    for (let x = patch.across[0]; x < patch.across[1]; x++) {
      const value = values[y * owners.width + x] ?? 0;
      const finite = Number.isFinite(value);
      if (finite && !digits) continue;
      const box = atLeast(pixelBox(scene, patch, [y, y + 1], [x, x + 1]), 3);
      if (!finite) {
        context.fillStyle = ALARM;
        context.fillRect(box.x, box.y, box.width, box.height);
        if (!digits && Math.min(box.width, box.height) >= 7) cross(context, box, "#fff");
      }
      if (!digits) continue;
      const ink = finite ? inkOn(alongRamp(scale.ramp, (value - low) / (high - low))) : "#fff";
      const texts = [4, 3, 2, 1].map((precision) => formatValue(value, precision));
      const fitting = texts.find((text) => context.measureText(text).width <= box.width - 6);
      write(context, fitting ?? "", box, ink);
    }
  }
}

function dimOthers(context: Context, theme: Theme, scene: TensorScene, patches: Patch[]) {
  const veil = new Path2D();
  const lit: Box[] = [];
  for (const patch of patches) {
    const regions = [...regionsOf(scene, patch, scene.litTile)].map(({ box }) => box);
    for (const { x, y, width, height } of [
      boxOf(scene.frame, patch.rows, patch.columns),
      ...regions,
    ]) {
      veil.rect(x, y, width, height);
    }
    lit.push(...regions);
  }
  context.fillStyle = theme.surface;
  context.globalAlpha = 0.72;
  context.fill(veil, "evenodd");
  context.globalAlpha = 1;
  // A share thinner than a few pixels would be lost, even among dimmed neighbours.
  if (lit.some(({ width, height }) => Math.min(width, height) >= 3)) return;
  const exact = scene.litRuns?.map(({ row, column, length }) =>
    boxOf(scene.frame, [row, row + 1], [column, column + length]),
  );
  context.fillStyle = theme.text;
  for (const box of exact ?? lit) {
    const { x, y, width, height } = atLeast(box, 2);
    context.fillRect(x, y, width, height);
  }
}

function paintTicks(context: Context, { frame: { x, y }, shape }: TensorScene) {
  const ticks = (ruler: Ruler, spacing: number) => {
    const every = 2 ** Math.max(Math.ceil(Math.log2(spacing / ruler.cellSize)), 0);
    const [begin, end] = ruler.visible;
    const first = Math.ceil(begin / every) * every;
    return Array.from({ length: Math.ceil((end - first) / every) }, (_, n) => first + n * every)
      .map((cell) => ({ cell, at: ruler.start(cell) + ruler.cellSize / 2 }))
      .filter(({ at }) => at >= ruler.room[0] && at <= ruler.room[1]);
  };
  context.textAlign = "center";
  for (const { cell, at } of shape.length > 0 ? ticks(x, 14 + 7 * String(x.cells).length) : []) {
    context.fillText(String(cell), at, Math.max(y.origin, y.room[0]) - 8);
  }
  // The rows of a folded vector are named by their first elements.
  const stride = shape.length < 2 ? x.cells : 1;
  context.textAlign = "right";
  for (const { cell, at } of shape.length > 1 || y.cells > 1 ? ticks(y, 18) : []) {
    context.fillText(String(cell * stride), Math.max(x.origin, x.room[0]) - 6, at + 0.5);
  }
}

function paintCaptions(
  context: Context,
  { frame: { x, y }, shape, picture }: TensorScene,
  patches: Patch[],
) {
  const steps = picture.request.window.at.slice(0, -4);
  context.textAlign = "left";
  for (const { rows, columns } of patches) {
    const [down, across] = [
      Math.floor(rows[0] / y.cellsPerPanel),
      Math.floor(columns[0] / x.cellsPerPanel),
    ];
    const index = unflatten(down * x.panels + across, shape.slice(steps.length, -2));
    const left = Math.max(x.start(across * x.cellsPerPanel), x.room[0]);
    const top = Math.max(y.start(down * y.cellsPerPanel), y.room[0]);
    const caption = formatList([...steps, ...index]);
    const room = x.start((across + 1) * x.cellsPerPanel) - left;
    const showing = y.start(rows[1] - 1) + y.cellSize > top;
    if (showing && context.measureText(caption).width < room)
      context.fillText(caption, left, top - 7);
  }
}

export function paintTensor(context: Context, theme: Theme, scene: TensorScene) {
  const { frame, picture, selected, previewed } = scene;
  const patches = patchesOf(scene);
  const clip = (margin: number) => {
    const [[left, right], [top, bottom]] = [frame.x.room, frame.y.room];
    context.beginPath();
    context.rect(left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin);
    context.clip();
  };
  context.textBaseline = "middle";

  context.save();
  clip(0);
  context.textAlign = "center";
  for (const { rows, columns, down, across } of patches) {
    const { x, y, width, height } = boxOf(frame, rows, columns);
    const source = [across[0], down[0], across[1] - across[0], down[1] - down[0]] as const;
    context.drawImage(picture.image, ...source, x, y, width, height);
  }
  for (const patch of patches) {
    paintOwners(context, theme, scene, patch);
    paintValues(context, theme, scene, patch);
  }
  if (scene.litTile !== undefined) dimOthers(context, theme, scene, patches);
  context.restore();

  context.font = `10px ${theme.font}`;
  context.fillStyle = theme.muted;
  if (frame.labels === "ticks") paintTicks(context, scene);
  if (frame.labels === "captions") paintCaptions(context, scene, patches);

  clip(4);
  if (previewed) ring(context, theme, atLeast(cellBox(frame, previewed), 3), 1);
  if (selected) ring(context, theme, atLeast(cellBox(frame, selected), 4), 2);
}
