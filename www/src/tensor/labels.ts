// Names the cells: index ticks around a lone panel, or a caption over each of several.

import { formatList } from "../lib/format";
import type { Theme } from "../ui/canvas";
import { type Arrangement, panelIndex } from "./arrangement";
import type { Frame, Ruler } from "./camera";

export interface Plane {
  arrangement: Arrangement;
  steps: readonly number[];
  frame: Frame;
}

function ticksOf(ruler: Ruler, spacing: number) {
  const every = 2 ** Math.max(Math.ceil(Math.log2(spacing / ruler.cellSize)), 0);
  const [begin, end] = ruler.visible;
  const first = Math.ceil(begin / every) * every;
  return Array.from({ length: Math.ceil((end - first) / every) }, (_, n) => first + n * every)
    .map((cell) => ({ cell, at: ruler.start(cell) + ruler.cellSize / 2 }))
    .filter(({ at }) => at >= ruler.room[0] && at <= ruler.room[1]);
}

function paintTicks(context: CanvasRenderingContext2D, { frame: { x, y }, arrangement }: Plane) {
  const { shape, roles } = arrangement;
  if (shape.length === 0) return;
  context.textAlign = "center";
  for (const { cell, at } of ticksOf(x, 14 + 7 * String(x.cells).length)) {
    const overhang = at + context.measureText(String(cell)).width / 2 - x.room[1];
    if (overhang < 4) context.fillText(String(cell), at, Math.max(y.origin, y.room[0]) - 8);
  }
  // Rows that are folded from a line of elements are named by their first.
  const stride = roles ? 1 : x.cells;
  context.textAlign = "right";
  for (const { cell, at } of roles || y.cells > 1 ? ticksOf(y, 18) : []) {
    context.fillText(String(cell * stride), Math.max(x.origin, x.room[0]) - 6, at + 0.5);
  }
}

function paintCaptions(
  context: CanvasRenderingContext2D,
  { frame: { x, y }, arrangement, steps }: Plane,
) {
  context.textAlign = "left";
  for (const [row, endRow] of y.runs(...y.visible)) {
    const top = Math.max(y.start(row), y.room[0]);
    if (y.start(endRow - 1) + y.cellSize <= top) continue;
    for (const [column, endColumn] of x.runs(...x.visible)) {
      const left = Math.max(x.start(column), x.room[0]);
      const room = Math.min(x.start(endColumn), x.room[1]) - left;
      const caption = formatList(panelIndex(arrangement, steps, { row, column }));
      const fitting = [caption, caption.replaceAll(" ", "")].find(
        (text) => context.measureText(text).width < room,
      );
      context.fillText(fitting ?? "", left, top - 7);
    }
  }
}

export function paintLabels(context: CanvasRenderingContext2D, theme: Theme, plane: Plane) {
  context.font = `10px ${theme.font}`;
  context.fillStyle = theme.muted;
  context.textBaseline = "middle";
  if (plane.frame.labels === "ticks") paintTicks(context, plane);
  if (plane.frame.labels === "captions") paintCaptions(context, plane);
}
