import { largest } from "../lib/collections";
import { formatBytes, formatCount } from "../lib/format";
import {
  ALARM,
  ALARM_COLOUR,
  AMOUNT_RAMP,
  alongRamp,
  type Colour,
  entryOf,
  inkOn,
  toCss,
} from "../lib/palettes";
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

const hasRoomForAmount = ({ width, height }: Box) => width >= 76 && height >= 26;

/** Each text has a halo in its tile's colour, so that an arrow may pass behind it. */
function paintLabel(
  context: Context,
  theme: Theme,
  box: Box,
  texts: [tile: string, amount: string],
  colour?: Colour,
) {
  const write = (text: string, weight: number, align: CanvasTextAlign, x: number, y: number) => {
    context.font = `${weight} 11px ${theme.font}`;
    context.textAlign = align;
    context.strokeText(text, box.x + x, box.y + y);
    context.fillText(text, box.x + x, box.y + y);
  };
  context.textBaseline = "middle";
  context.fillStyle = colour ? inkOn(colour) : theme.muted;
  context.strokeStyle = colour ? toCss(colour) : theme.surface;
  context.lineWidth = 3;
  context.lineJoin = "round";
  if (!hasRoomForAmount(box))
    return write(texts[0], 600, "center", box.width / 2, box.height / 2 + 0.5);
  write(texts[0], 600, "left", 7, 12);
  write(texts[1], 400, "right", box.width - 7, box.height - 11);
}

/** Undefined for a tile that has nothing to show. */
function coloursOf({ figures: { amounts, owners }, overLimit }: ChipScene) {
  const most = largest(amounts);
  return Array.from(amounts, (amount, tile): Colour | undefined => {
    if (overLimit.has(tile)) return ALARM_COLOUR;
    if (amount === 0) return undefined;
    return owners ? entryOf(owners.palette, tile) : alongRamp(AMOUNT_RAMP, amount / most);
  });
}

function paintTile(context: Context, theme: Theme, { x, y, width, height }: Box, colour?: Colour) {
  const inset = colour ? 0 : 0.5;
  const radius = height > 16 ? 4 : height > 5 ? 1 : 0;
  context.beginPath();
  context.roundRect(x + inset, y + inset, width - 2 * inset, height - 2 * inset, radius);
  if (colour) {
    context.fillStyle = toCss(colour);
    context.fill();
  } else {
    context.strokeStyle = theme.line;
    context.lineWidth = height > 16 ? 1 : 0.4;
    context.stroke();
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
  const short = Math.min(to.height / 3, 13);
  const [tipX, tipY] = [x1 - short * Math.cos(heading), y1 - short * Math.sin(heading)];
  const path = new Path2D();
  path.arc(x0, y0, 1.25, 0, 2 * Math.PI);
  path.moveTo(x0, y0);
  path.quadraticCurveTo(viaX, viaY, tipX, tipY);
  for (const barb of [heading - 0.45, heading + 0.45]) {
    path.moveTo(tipX, tipY);
    path.lineTo(tipX - 5 * Math.cos(barb), tipY - 5 * Math.sin(barb));
  }
  return path;
}

function paintArrows(context: Context, theme: Theme, { grid, arrows }: ChipScene) {
  const paths = arrows.map(({ from, to }) => arrow(grid.box(from), grid.box(to)));
  const stroke = (colour: string, width: number, alpha: number) => {
    Object.assign(context, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
    for (const path of paths) context.stroke(path);
  };
  context.save();
  context.lineCap = "round";
  stroke(theme.surface, 2.5, 0.45);
  stroke(theme.text, 1, 0.8);
  context.restore();
}

function markOverLimit(context: Context, { grid, overLimit }: ChipScene) {
  for (const tile of overLimit) {
    const box = snapped(grid.box(tile));
    cross(context, box, "#fff");
    // A ring finds a few small tiles among many. Around hundreds it would be noise.
    if (grid.labelsCells || overLimit.size > 24) continue;
    context.beginPath();
    context.arc(box.x + box.width / 2, box.y + box.height / 2, box.width / 2 + 10, 0, 2 * Math.PI);
    context.strokeStyle = ALARM;
    context.lineWidth = 2.5;
    context.stroke();
  }
}

export function paintChip(context: Context, theme: Theme, scene: ChipScene) {
  const { grid, figures, overLimit, selected, previewed } = scene;
  const colours = coloursOf(scene);
  const boxOf = (tile: number) => snapped(grid.box(tile));
  for (const [tile, colour] of colours.entries()) paintTile(context, theme, boxOf(tile), colour);
  paintArrows(context, theme, scene);
  markOverLimit(context, scene);

  if (!grid.labelsCells) paintRowLabels(context, theme, grid);
  for (const [tile, colour] of grid.labelsCells ? colours.entries() : []) {
    const [box, amount] = [boxOf(tile), figures.amounts[tile]];
    if (overLimit.has(tile) && !hasRoomForAmount(box)) continue;
    paintLabel(
      context,
      theme,
      box,
      [String(tile), amount ? shortAmount(amount, figures.unit) : ""],
      colour,
    );
  }

  for (const tile of previewed) ring(context, theme, atLeast(boxOf(tile), 4), 1);
  for (const tile of selected) ring(context, theme, atLeast(boxOf(tile), 4), 2);
}
