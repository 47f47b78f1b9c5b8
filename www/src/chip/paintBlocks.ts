// What the chip view draws of whole IPUs: their names, their I/O tiles, and tiles too small for shapes.

import { cssColour } from "../charts/axes";
import { clamp } from "../lib/collections";
import { tilesOfIpu } from "../lib/machine";
import type { Colour } from "../lib/palettes";
import { snapped, type Theme } from "../ui/canvas";
import { type ChipGrid, HEADING_HEIGHT } from "./grid";

type Context = CanvasRenderingContext2D;

const ipusIn = ({ ipus }: ChipGrid) => Array.from({ length: ipus }, (_, ipu) => ipu);

/** The edges of each patch of neighbouring tiles. A patch ends with its block. */
export function edgesOf(grid: ChipGrid, tiles: ReadonlySet<number>): Path2D {
  const path = new Path2D();
  const ipuOf = (tile: number) => Math.floor(tile / grid.shape.tiles);
  for (const tile of tiles) {
    const { row, column } = grid.placeOf(tile);
    const isOpen = (down: number, across: number) => {
      const next = grid.tileIn(row + down, column + across) ?? -1;
      return !tiles.has(next) || ipuOf(next) !== ipuOf(tile);
    };
    const open = [isOpen(-1, 0), isOpen(0, 1), isOpen(1, 0), isOpen(0, -1)];
    if (!open.includes(true)) continue;
    const { x, y, width, height } = snapped(grid.box(tile));
    const half = grid.gap / 2;
    const [left, top, right, bottom] = [x - half, y - half, x + width + half, y + height + half];
    const sides = [
      [left, top, right, top],
      [right, top, right, bottom],
      [left, bottom, right, bottom],
      [left, top, left, bottom],
    ] as const;
    for (const [x0, y0, x1, y1] of sides.filter((_, side) => open[side])) {
      path.moveTo(x0, y0);
      path.lineTo(x1, y1);
    }
  }
  return path;
}

export function paintIoTiles(context: Context, theme: Theme, grid: ChipGrid) {
  const { ioTiles = 0 } = grid.shape;
  if (ioTiles === 0) return;
  const tiles = ipusIn(grid).flatMap((ipu) => tilesOfIpu(grid.shape, ipu).slice(-ioTiles));
  const path = edgesOf(grid, new Set(tiles));
  const lineWidth = grid.gap > 1 ? 2 : 1.5;
  context.save();
  context.lineCap = "square";
  Object.assign(context, { strokeStyle: theme.surface, lineWidth: lineWidth + 1 }).stroke(path);
  Object.assign(context, { strokeStyle: cssColour(context, "--io"), lineWidth }).stroke(path);
  context.restore();
}

/** A name stays in view for as long as its block does. */
export function paintHeadings(context: Context, theme: Theme, grid: ChipGrid) {
  if (grid.ipus === 1) return;
  context.textAlign = "left";
  for (const ipu of ipusIn(grid)) {
    const block = grid.blockOf(ipu);
    const x = Math.max(block.x, grid.room.x);
    const y = Math.max(block.y - HEADING_HEIGHT, 0);
    const room = block.x + block.width - x;
    if ((x > block.x && room < 30) || (y === 0 && block.y + block.height < HEADING_HEIGHT))
      continue;
    if (y > block.y - HEADING_HEIGHT) {
      context.fillStyle = theme.surface;
      context.fillRect(block.x - 2, 0, block.width + 4, HEADING_HEIGHT);
    }
    const [name, middle] = [`IPU ${ipu}`, y + HEADING_HEIGHT / 2];
    context.font = `600 11px ${theme.font}`;
    context.fillStyle = theme.text;
    context.fillText(name, x, middle, room + 8);
    const after = context.measureText(name).width + 6;
    const { tiles } = grid.shape;
    context.font = `10px ${theme.font}`;
    // By the longest range, so that all are shown or none.
    const longest = context.measureText(`${grid.tiles - tiles}–${grid.tiles - 1}`).width;
    if (grid.labelsCells || longest + 46 > room) continue;
    context.fillStyle = theme.muted;
    context.fillText(`${ipu * tiles}–${(ipu + 1) * tiles - 1}`, x + after, middle);
  }
}

interface Speck {
  colour: Colour;
  opacity: number;
  /** Of the tiles that share a pixel, the one of highest rank is shown. */
  rank: number;
}

/** Each block as an image, which is far quicker than a shape for each tile. */
export function paintSpecks(context: Context, grid: ChipGrid, speckOf: (tile: number) => Speck) {
  const { columns, rows, shape } = grid;
  const pixels = (length: number, cells: number) =>
    clamp(Math.floor(length * devicePixelRatio), 1, cells);
  const size = grid.blockOf(0);
  const [across, down] = [pixels(size.width, columns), pixels(size.height, rows)];
  const pen = new OffscreenCanvas(across, down).getContext("2d");
  if (!pen) return;
  for (const ipu of ipusIn(grid)) {
    const image = pen.createImageData(across, down);
    const ranks = new Float64Array(across * down).fill(Number.NEGATIVE_INFINITY);
    for (let own = 0; own < shape.tiles; own++) {
      const { colour, opacity, rank } = speckOf(ipu * shape.tiles + own);
      const row = Math.floor((Math.floor(own / columns) * down) / rows);
      const at = row * across + Math.floor(((own % columns) * across) / columns);
      if (rank <= (ranks[at] ?? 0)) continue;
      ranks[at] = rank;
      image.data.set(colour, 4 * at);
      image.data[4 * at + 3] = 255 * opacity;
    }
    pen.putImageData(image, 0, 0);
    const { x, y, width, height } = snapped(grid.blockOf(ipu));
    context.drawImage(pen.canvas, x, y, width, height);
  }
}
