import { largest } from "../lib/collections";
import { formatBytes, formatCount } from "../lib/format";
import { ALARM, AMOUNT_RAMP, alongRamp, entryOf, inkOn, toCss } from "../lib/palettes";
import { atLeast, type Box, cross, ring, snap, type Theme } from "../ui/canvas";
import type { ChipFigures } from "./figures";
import type { ChipGrid } from "./grid";

export interface ChipScene {
  grid: ChipGrid;
  figures: ChipFigures;
  overLimit: ReadonlySet<number>;
  arrows: { from: number; to: number }[];
  selected: number[];
  previewed: number[];
}

type Context = CanvasRenderingContext2D;

function snapped({ x, y, width, height }: Box): Box {
  return {
    x: snap(x),
    y: snap(y),
    width: snap(x + width) - snap(x),
    height: snap(y + height) - snap(y),
  };
}

const shortAmount = (amount: number, unit: ChipFigures["unit"]) =>
  unit === "bytes" ? formatBytes(amount) : `${unit === "cycles" ? "≈ " : ""}${formatCount(amount)}`;

function label(context: Context, theme: Theme, box: Box, tile: number, amount: string | undefined) {
  context.textBaseline = "middle";
  context.font = `600 11px ${theme.font}`;
  if (box.width < 76 || box.height < 26) {
    context.textAlign = "center";
    context.fillText(String(tile), box.x + box.width / 2, box.y + box.height / 2 + 0.5);
    return;
  }
  context.textAlign = "left";
  context.fillText(String(tile), box.x + 7, box.y + 12);
  context.font = `11px ${theme.font}`;
  context.textAlign = "right";
  if (amount) context.fillText(amount, box.x + box.width - 7, box.y + box.height - 11);
}

function paintTiles(context: Context, theme: Theme, { grid, figures, overLimit }: ChipScene) {
  const { amounts, owners, unit } = figures;
  const most = largest(amounts);
  for (let tile = 0; tile < grid.tiles; tile++) {
    const box = snapped(grid.box(tile));
    const amount = amounts[tile] ?? 0;
    const colour = owners ? entryOf(owners.palette, tile) : alongRamp(AMOUNT_RAMP, amount / most);
    const filled = amount > 0 || overLimit.has(tile);
    const inset = filled ? 0 : 0.5;
    const radius = box.height > 16 ? 4 : box.height > 5 ? 1 : 0;
    context.beginPath();
    context.roundRect(
      box.x + inset,
      box.y + inset,
      box.width - 2 * inset,
      box.height - 2 * inset,
      radius,
    );
    context.fillStyle = overLimit.has(tile) ? ALARM : toCss(colour);
    context.strokeStyle = theme.line;
    context.lineWidth = box.height > 16 ? 1 : 0.5;
    if (filled) context.fill();
    else context.stroke();
    if (!grid.labelsCells || (overLimit.has(tile) && box.width < 76)) continue;
    context.fillStyle = overLimit.has(tile) ? "#fff" : filled ? inkOn(colour) : theme.muted;
    label(context, theme, box, tile, amount > 0 ? shortAmount(amount, unit) : undefined);
  }
}

function paintRowLabels(context: Context, theme: Theme, grid: ChipGrid) {
  const every = 2 ** Math.max(Math.ceil(Math.log2(16 / grid.box(0).height)), 0);
  context.font = `10px ${theme.font}`;
  context.fillStyle = theme.muted;
  context.textAlign = "right";
  context.textBaseline = "middle";
  for (let tile = 0; tile < grid.tiles; tile += every * grid.columns) {
    const { x, y, height } = grid.box(tile);
    context.fillText(String(tile), x - 5, y + height / 2 + 0.5);
  }
}

function arrow(from: Box, to: Box): Path2D {
  const [x0, y0] = [from.x + from.width / 2, from.y + from.height / 2];
  const [x1, y1] = [to.x + to.width / 2, to.y + to.height / 2];
  // Bowed to one side, so that the two directions between a pair do not coincide.
  const bow = Math.min(0.16, (0.7 * from.height) / Math.hypot(x1 - x0, y1 - y0) + 0.01);
  const [viaX, viaY] = [(x0 + x1) / 2 + (y1 - y0) * bow, (y0 + y1) / 2 - (x1 - x0) * bow];
  const heading = Math.atan2(y1 - viaY, x1 - viaX);
  const short = Math.min(to.height / 5, 7);
  const [tipX, tipY] = [x1 - short * Math.cos(heading), y1 - short * Math.sin(heading)];
  const path = new Path2D();
  path.moveTo(x0, y0);
  path.quadraticCurveTo(viaX, viaY, tipX, tipY);
  for (const barb of [heading - 0.45, heading + 0.45]) {
    path.moveTo(tipX, tipY);
    path.lineTo(tipX - 6 * Math.cos(barb), tipY - 6 * Math.sin(barb));
  }
  return path;
}

export function paintChip(context: Context, theme: Theme, scene: ChipScene) {
  const { grid, overLimit, arrows, selected, previewed } = scene;
  paintTiles(context, theme, scene);
  if (!grid.labelsCells) paintRowLabels(context, theme, grid);

  for (const tile of overLimit) {
    const box = snapped(grid.box(tile));
    cross(context, box, "#fff");
    // A ring finds a few small tiles among many. Around hundreds it would be noise.
    if (grid.labelsCells || overLimit.size > 24) continue;
    context.beginPath();
    context.arc(box.x + box.width / 2, box.y + box.height / 2, box.width / 2 + 7, 0, 2 * Math.PI);
    context.strokeStyle = ALARM;
    context.lineWidth = 2;
    context.stroke();
  }

  const paths = arrows.map(({ from, to }) => arrow(grid.box(from), grid.box(to)));
  context.lineCap = "round";
  for (const [colour, width] of [
    [theme.surface, 3.5],
    [theme.text, 1.25],
  ] as const) {
    context.strokeStyle = colour;
    context.lineWidth = width;
    for (const path of paths) context.stroke(path);
  }

  for (const tile of previewed) ring(context, theme, atLeast(snapped(grid.box(tile)), 4), 1);
  for (const tile of selected) ring(context, theme, atLeast(snapped(grid.box(tile)), 4), 2);
}
