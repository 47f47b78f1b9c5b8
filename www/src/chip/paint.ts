import { cssColour } from "../charts/axes";
import { ALARM, ALARM_COLOUR, type Colour, inkOn, parseColour, toCss } from "../lib/palettes";
import { atLeast, type Box, cross, encircle, ring, snapped, type Theme } from "../ui/canvas";
import type { ChipFigures } from "./figures";
import type { ChipGrid } from "./grid";
import { edgesOf, paintHeadings, paintIoTiles, paintSpecks } from "./paintBlocks";
import type { ChipScale } from "./scale";

export interface ChipScene {
  grid: ChipGrid;
  figures: ChipFigures;
  scale: ChipScale;
  overLimit: ReadonlySet<number>;
  arrows: { from: number; to: number }[];
  /** Arrows between whole IPUs, in place of too many between tiles. */
  links: { from: number; to: number }[];
  /** If set, the other tiles are dimmed. */
  lit?: ReadonlySet<number>;
}

type Context = CanvasRenderingContext2D;

/** Rings find a few small tiles among many. Around hundreds they would be noise. */
const MOST_CIRCLED = 24;
const CROSSED_CELL = 11;
/** In a smaller cell, a cross would only wash the colour out. */
const SMALLEST_CROSSED = 5;
const DIMMED = 0.3;

const hasRoomForAmount = ({ width, height }: Box) => width >= 76 && height >= 20;

/** `taken` is the width that comes before the amount. Under arrows, texts have a halo. */
function paintLabel(
  context: Context,
  theme: Theme,
  box: Box,
  [tile, amount]: [string, string],
  { ink, halo, taken }: { ink: string; halo?: string; taken: number },
) {
  const write = (text: string, weight: number, align: CanvasTextAlign, x: number, y: number) => {
    context.font = `${weight} 11px ${theme.font}`;
    context.textAlign = align;
    if (halo) context.strokeText(text, box.x + x, box.y + y + 0.5, box.width - 2);
    context.fillText(text, box.x + x, box.y + y + 0.5, box.width - 2);
  };
  Object.assign(context, { fillStyle: ink, strokeStyle: halo, lineWidth: 3, lineJoin: "round" });
  if (!hasRoomForAmount(box)) return write(tile, 600, "center", box.width / 2, box.height / 2);
  const stacked = box.height >= 32;
  write(tile, 600, "left", 7, stacked ? 11 : box.height / 2);
  if (!stacked && taken + context.measureText(amount).width > box.width - 14) return;
  write(amount, 400, "right", box.width - 7, stacked ? box.height - 10 : box.height / 2);
}

function paintTile(context: Context, theme: Theme, { x, y, width, height }: Box, colour?: Colour) {
  if (colour) context.fillStyle = toCss(colour);
  if (colour && height < 10) return context.fillRect(x, y, width, height);
  const inset = colour ? 0 : 0.5;
  const radius = height > 16 ? 4 : height >= 10 ? 2 : 0;
  context.beginPath();
  context.roundRect(x + inset, y + inset, width - 2 * inset, height - 2 * inset, radius);
  if (colour) context.fill();
  else {
    context.strokeStyle = theme.line;
    context.lineWidth = height > 16 ? 1 : 0.55;
    context.stroke();
  }
}

function paintRowLabels(context: Context, theme: Theme, grid: ChipGrid) {
  const every = 2 ** Math.max(Math.ceil(Math.log2(16 / (grid.box(0).height + grid.gap))), 0);
  context.font = `10px ${theme.font}`;
  context.fillStyle = theme.muted;
  context.textAlign = "right";
  for (let tile = 0; tile < grid.tiles; tile += every * grid.columns) {
    const { x, y, height } = grid.box(tile);
    const middle = y + height / 2 + 0.5;
    if (middle < 4 || middle > grid.size.height - 4) continue;
    context.fillText(String(tile), Math.max(x, grid.room.x) - 6, middle);
  }
}

function arrow(from: Box, to: Box, barbLength = 5): Path2D {
  const [x0, y0] = [from.x + from.width / 2, from.y + from.height / 2];
  const [x1, y1] = [to.x + to.width / 2, to.y + to.height / 2];
  // Bowed to one side, so that the two directions between a pair do not coincide.
  const bow = Math.min(
    0.16,
    (0.7 * Math.max(from.height, 6)) / Math.hypot(x1 - x0, y1 - y0) + 0.01,
  );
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
    path.lineTo(tipX - barbLength * Math.cos(barb), tipY - barbLength * Math.sin(barb));
  }
  return path;
}

function paintArrows(context: Context, theme: Theme, { grid, arrows, links }: ChipScene) {
  const ofTiles = arrows.map(({ from, to }) => arrow(grid.box(from), grid.box(to)));
  const ofIpus = links.map(({ from, to }) => arrow(grid.blockOf(from), grid.blockOf(to), 9));
  const stroke = (paths: Path2D[], colour: string, width: number, alpha: number) => {
    Object.assign(context, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
    for (const path of paths) context.stroke(path);
  };
  context.save();
  context.lineCap = "round";
  stroke(ofTiles, theme.surface, 2.5, 0.45);
  stroke(ofTiles, theme.text, 1, 0.8);
  stroke(ofIpus, "#000", 5.5, 0.75);
  stroke(ofIpus, cssColour(context, "--link"), 3, 1);
  context.restore();
}

function markOverLimit(context: Context, theme: Theme, cell: Box, isLost: boolean) {
  const box = isLost ? snapped(atLeast(cell, CROSSED_CELL)) : cell;
  if (isLost) {
    paintTile(context, theme, box, ALARM_COLOUR);
    encircle(context, box, ALARM);
  }
  cross(context, box, "#fff");
}

/** A badge after a roomy cell's number. A bare cross there would read as "times". */
function crossBesideLabel(context: Context, { x, y, height }: Box, tile: number) {
  const middle = y + (height >= 32 ? 11 : height / 2);
  const badge = snapped({
    x: x + 10 + 8 * String(tile).length,
    y: middle - 5.5,
    width: 11,
    height: 11,
  });
  context.fillStyle = "#fff";
  context.fillRect(badge.x, badge.y, badge.width, badge.height);
  cross(context, badge, ALARM);
}

function clipToTiles(context: Context, { room, size, camera }: ChipGrid, outset: number) {
  if (camera.zoom === 1) return;
  context.beginPath();
  context.rect(room.x - outset, 0, size.width, size.height);
  context.clip();
}

/** Tiles with no room for a gap or a mark. A few that are over the limit still get theirs. */
function paintTiny(context: Context, theme: Theme, scene: ChipScene) {
  const { grid, figures, scale, overLimit, lit } = scene;
  const blank = parseColour(theme.line.trim());
  paintSpecks(context, grid, (tile) => {
    if (overLimit.has(tile)) return { colour: ALARM_COLOUR, opacity: 1, rank: Number.MAX_VALUE };
    const colour = scale.colourOf(tile);
    if (!colour) return { colour: blank, opacity: DIMMED, rank: -1 };
    if (lit?.has(tile) === false) return { colour, opacity: DIMMED, rank: 0 };
    return { colour, opacity: 1, rank: Math.abs(figures.amounts[tile] ?? 0) };
  });
  paintArrows(context, theme, scene);
  for (const tile of overLimit.size <= MOST_CIRCLED ? overLimit : []) {
    markOverLimit(context, theme, grid.box(tile), true);
  }
}

function paintCells(context: Context, theme: Theme, scene: ChipScene) {
  const { grid, figures, scale, overLimit, arrows, lit } = scene;
  const cells = grid.visibleTiles.map((tile) => {
    const over = overLimit.has(tile);
    const colour = over ? ALARM_COLOUR : scale.colourOf(tile);
    return {
      tile,
      over,
      colour,
      box: snapped(grid.box(tile)),
      dim: !over && lit?.has(tile) === false,
    };
  });
  for (const { box, colour, dim } of cells) {
    context.globalAlpha = dim && colour ? DIMMED : 1;
    paintTile(context, theme, box, colour);
    if (!colour || grid.gap !== 1) continue;
    // Between small tiles, gaps of full contrast would be all that the eye sees.
    context.globalAlpha *= 0.5;
    context.fillRect(box.x, box.y, box.width + 1, box.height + 1);
  }
  context.globalAlpha = 1;
  paintArrows(context, theme, scene);

  const areLost = !grid.labelsCells && overLimit.size <= MOST_CIRCLED;
  const hasRoomForCross = Math.min(grid.box(0).width, grid.box(0).height) >= SMALLEST_CROSSED;
  for (const { tile, over, colour, box, dim } of cells) {
    if (over && grid.labelsCells && hasRoomForAmount(box)) crossBesideLabel(context, box, tile);
    else if (over && (areLost || hasRoomForCross)) markOverLimit(context, theme, box, areLost);
    if (!grid.labelsCells || (over && !hasRoomForAmount(box))) continue;
    const [amount, ground] = [figures.amounts[tile], dim ? undefined : colour];
    paintLabel(context, theme, box, [String(tile), amount ? scale.write(amount) : ""], {
      // The same for every number, so that like amounts are all shown or all left out.
      taken: 7 * String(grid.tiles - 1).length + (over ? 18 : 0),
      ink: ground ? inkOn(ground) : colour ? theme.text : theme.muted,
      halo: arrows.length === 0 || dim ? undefined : ground ? toCss(ground) : theme.surface,
    });
  }
}

export function paintChip(context: Context, theme: Theme, scene: ChipScene) {
  const { grid } = scene;
  context.textBaseline = "middle";
  if (grid.labelsRows) paintRowLabels(context, theme, grid);
  clipToTiles(context, grid, 0);
  (grid.gap === 0 ? paintTiny : paintCells)(context, theme, scene);
  paintIoTiles(context, theme, grid);
  paintHeadings(context, theme, grid);
}

/** One two-tone line around each patch of neighbouring tiles. */
function outline(context: Context, theme: Theme, grid: ChipGrid, tiles: ReadonlySet<number>) {
  const path = edgesOf(grid, tiles);
  context.lineCap = "round";
  Object.assign(context, { strokeStyle: theme.surface, lineWidth: 4 }).stroke(path);
  Object.assign(context, { strokeStyle: theme.text, lineWidth: 2 }).stroke(path);
}

interface ChipRings extends Pick<ChipScene, "overLimit"> {
  selected: readonly number[];
  /** The tile that holds the selected element. */
  owner?: number;
  previewed?: number;
}

export function paintRings(context: Context, theme: Theme, grid: ChipGrid, rings: ChipRings) {
  const { selected, owner, previewed, overLimit } = rings;
  const around = (tile: number | undefined, weight: 1 | 2) => {
    if (tile === undefined || tile >= grid.tiles) return;
    const least = overLimit.has(tile) && overLimit.size <= MOST_CIRCLED ? CROSSED_CELL : 4;
    ring(context, theme, snapped(atLeast(grid.box(tile), least)), weight);
  };
  clipToTiles(context, grid, 4);
  around(previewed, 1);
  around(owner, 2);
  if (selected.length > 1) outline(context, theme, grid, new Set(selected));
  else around(selected[0], 2);
}
