import type { Target } from "tilescope";
import { clamp, largestBy } from "../lib/collections";
import { type Box, moveOnGrid, type Pixel, type Size } from "../ui/canvas";
import { BlockLine } from "./blocks";

const LARGEST_CELL = { width: 160, height: 72 };
/** Zooming ends where a cell holds its number and its figure. */
const ROOMY_CELL = { width: 84, height: 38 };
/** A cell smaller than this has no room for its number, so its row is labelled instead. */
const LABELLED_CELL = { width: 32, height: 14 };
const MARGIN = 4;
/** The line above a block that names its IPU. */
export const HEADING_HEIGHT = 15;
const BLOCK_SPACING = { width: 12, height: HEADING_HEIGHT + 2 };
/** A narrower block has no room for its name. */
const NARROWEST_BLOCK = 34;

/** Zoom 1 shows every tile. `x` and `y` are the position in the middle of the view. */
export interface ChipCamera extends Pixel {
  zoom: number;
}

export const WHOLE_CHIP: ChipCamera = { zoom: 1, x: 0, y: 0 };

type ChipShape = Pick<Target, "tiles"> &
  Partial<Pick<Target, "ipus" | "ioTiles" | "exchange" | "meshColumns">>;

/** A mesh has its own. Otherwise it is the smallest power of two that is at least √tiles. */
function columnsOf({ tiles, exchange, meshColumns }: ChipShape) {
  if (exchange !== "mesh") return 2 ** Math.ceil(Math.log2(tiles) / 2);
  return Math.min(meshColumns || Math.ceil(Math.sqrt(tiles)), tiles);
}

const holdsNumber = ({ width, height }: Size) =>
  width >= LABELLED_CELL.width && height >= LABELLED_CELL.height;

/** A block for each IPU, with its tiles in order, row by row. Rows and columns run through all blocks. */
export class ChipGrid {
  readonly ipus: number;
  /** Of all IPUs. */
  readonly tiles: number;
  /** Of one block. */
  readonly columns: number;
  readonly rows: number;
  readonly labelsCells: boolean;
  readonly labelsRows: boolean;
  readonly largestZoom: number;
  /** The part of the canvas that tiles may use. Row labels are to its left, and IPUs' names above. */
  readonly room: Box;
  readonly gap: number;
  readonly #lines: Record<keyof Pixel, BlockLine>;
  readonly #origin: Pixel;

  constructor(
    readonly shape: ChipShape,
    readonly size: Size,
    readonly camera = WHOLE_CHIP,
  ) {
    this.ipus = shape.ipus ?? 1;
    this.tiles = shape.tiles * this.ipus;
    this.columns = columnsOf(shape);
    this.rows = Math.ceil(shape.tiles / this.columns);
    const top = this.ipus > 1 ? HEADING_HEIGHT + 1 : MARGIN;
    const roomBeside = (gutter: number) => ({
      x: gutter + MARGIN,
      y: top,
      width: Math.max(size.width - gutter - 2 * MARGIN, 1),
      height: Math.max(size.height - top - MARGIN, 1),
    });
    this.labelsRows = this.ipus === 1 && !holdsNumber(this.#arranged(roomBeside(0)));
    this.room = roomBeside(this.labelsRows ? 7 * String(this.tiles).length + 2 : 0);

    const fitted = this.#arranged(this.room);
    const zoomed = (side: keyof Size) =>
      Math.max(fitted[side], Math.min(fitted[side] * camera.zoom, ROOMY_CELL[side]));
    const pitch = { width: zoomed("width"), height: zoomed("height") };
    this.largestZoom = Math.max(
      ROOMY_CELL.width / fitted.width,
      ROOMY_CELL.height / fitted.height,
      1,
    );
    this.labelsCells = holdsNumber(pitch);
    const least = Math.min(pitch.width, pitch.height);
    this.gap = least >= 24 ? 4 : least >= 12 ? 2 : least >= 4 ? 1 : 0;
    this.#lines = {
      x: new BlockLine(fitted.across, this.columns, pitch.width, BLOCK_SPACING.width),
      y: new BlockLine(fitted.down, this.rows, pitch.height, BLOCK_SPACING.height),
    };

    const start = (axis: keyof Pixel, side: keyof Size) => {
      const spare = this.room[side] - this.#lines[axis].length + this.gap;
      const wanted = this.room[side] / 2 - this.#lines[axis].toPixel(camera[axis]);
      return this.room[axis] + (spare >= 0 ? spare / 2 : clamp(wanted, spare, 0));
    };
    this.#origin = { x: start("x", "width"), y: start("y", "height") };
  }

  /** The size of a cell when so many blocks lie side by side. A floor plan's cells are square. */
  #fitted(room: Size, across: number) {
    const down = Math.ceil(this.ipus / across);
    const share = (side: keyof Size, blocks: number, cells: number) =>
      Math.max(room[side] - (blocks - 1) * BLOCK_SPACING[side], 1) / (blocks * cells);
    const [wide, high] = [share("width", across, this.columns), share("height", down, this.rows)];
    const [tallest, widest] = this.shape.exchange === "mesh" ? [1, 1] : [1.5, 3.4];
    const height = Math.min(high, wide * tallest, LARGEST_CELL.height);
    return { width: Math.min(wide, height * widest, LARGEST_CELL.width), height, across, down };
  }

  /** Of all ways to set the blocks in rows, the one whose cells are easiest to read. */
  #arranged(room: Size) {
    const ways = Array.from({ length: this.ipus }, (_, more) => this.#fitted(room, more + 1));
    const merit = (way: (typeof ways)[number]) =>
      way.width *
      way.height *
      (holdsNumber(way) ? 2 : 1) *
      (way.across * way.down === this.ipus ? 1.2 : 1) *
      (way.width * this.columns < NARROWEST_BLOCK ? 0.25 : 1);
    return largestBy(ways, merit) ?? this.#fitted(room, 1);
  }

  get middle(): Pixel {
    return { x: this.room.x + this.room.width / 2, y: this.room.y + this.room.height / 2 };
  }

  placeOf(tile: number) {
    const [ipu, own] = [Math.floor(tile / this.shape.tiles), tile % this.shape.tiles];
    const across = this.#lines.x.blocks;
    return {
      row: Math.floor(ipu / across) * this.rows + Math.floor(own / this.columns),
      column: (ipu % across) * this.columns + (own % this.columns),
    };
  }

  tileIn(row: number, column: number): number | undefined {
    const across = this.#lines.x.blocks;
    if (row < 0 || column < 0 || column >= across * this.columns) return undefined;
    const ipu = Math.floor(row / this.rows) * across + Math.floor(column / this.columns);
    const own = (row % this.rows) * this.columns + (column % this.columns);
    return ipu < this.ipus && own < this.shape.tiles ? ipu * this.shape.tiles + own : undefined;
  }

  box(tile: number): Box {
    const [{ row, column }, { x, y }] = [this.placeOf(tile), this.#lines];
    return {
      x: this.#origin.x + x.toPixel(x.positionOf(column)),
      y: this.#origin.y + y.toPixel(y.positionOf(row)),
      width: x.pitch - this.gap,
      height: y.pitch - this.gap,
    };
  }

  blockOf(ipu: number): Box {
    const { x, y } = this.#lines;
    return {
      ...this.box(ipu * this.shape.tiles),
      width: this.columns * x.pitch - this.gap,
      height: this.rows * y.pitch - this.gap,
    };
  }

  /** The position of a tile's middle. */
  centreOf(tile: number): Pixel {
    const [{ row, column }, { x, y }] = [this.placeOf(tile), this.#lines];
    return { x: x.positionOf(column) + 0.5, y: y.positionOf(row) + 0.5 };
  }

  positionAt({ x, y }: Pixel): Pixel {
    return {
      x: this.#lines.x.toPosition(x - this.#origin.x),
      y: this.#lines.y.toPosition(y - this.#origin.y),
    };
  }

  tileAt(pixel: Pixel) {
    const { x, y } = this.positionAt(pixel);
    const [row = -1, column = -1] = [this.#lines.y.lineAt(y), this.#lines.x.lineAt(x)];
    return pixel.x < this.room.x ? undefined : this.tileIn(row, column);
  }

  /** The IPU whose name is at a pixel. */
  headingAt({ x, y }: Pixel): number | undefined {
    const named = Array.from({ length: this.ipus > 1 ? this.ipus : 0 }, (_, ipu) => ipu);
    return named.find((ipu) => {
      const block = this.blockOf(ipu);
      return (
        x >= block.x && x < block.x + block.width && y < block.y && y >= block.y - HEADING_HEIGHT
      );
    });
  }

  /** Where a key moves a cursor, across blocks and over the holes in their last rows. */
  moved(from: number, key: string): number | undefined {
    const { x, y } = this.#lines;
    const width = x.blocks * this.columns;
    let at: { row: number; column: number } | undefined = this.placeOf(from);
    for (let tries = width + y.blocks * this.rows; tries > 0; tries--) {
      const isSeekingEnd: boolean = key === "End" && this.tileIn(at.row, at.column) === undefined;
      at = moveOnGrid(isSeekingEnd ? "ArrowLeft" : key, at.row, at.column, width);
      if (!at) return undefined;
      const to = this.tileIn(at.row, at.column);
      if (to !== undefined) return to;
    }
    return from;
  }

  /** The tiles, in order, that the rectangle between two positions touches. */
  tilesBetween(a: Pixel, b: Pixel): number[] {
    const columns = this.#lines.x.linesBetween(a.x, b.x);
    return this.#lines.y
      .linesBetween(a.y, b.y)
      .flatMap((row) => columns.map((column) => this.tileIn(row, column) ?? -1))
      .filter((tile) => tile >= 0)
      .sort((one, other) => one - other);
  }

  get visibleTiles() {
    const { width: x, height: y } = this.size;
    return this.tilesBetween(this.positionAt({ x: 0, y: 0 }), this.positionAt({ x, y }));
  }

  /** The camera that has the position `held` under the pixel `at`, at a zoom. */
  holding(held: Pixel, at: Pixel, wantedZoom = this.camera.zoom): ChipCamera {
    const zoom = clamp(wantedZoom, 1, this.largestZoom);
    const lines = new ChipGrid(this.shape, this.size, { ...held, zoom }).#lines;
    const along = (axis: keyof Pixel) =>
      lines[axis].toPosition(lines[axis].toPixel(held[axis]) + this.middle[axis] - at[axis]);
    return { zoom, x: along("x"), y: along("y") };
  }

  /** The camera that has moved as little as will show a tile. */
  revealing(tile: number): ChipCamera {
    const [box, { room }] = [this.box(tile), this];
    const beyond = (axis: keyof Pixel, side: keyof Size) =>
      box[axis] - clamp(box[axis], room[axis], room[axis] + room[side] - box[side]);
    const { x, y } = this.middle;
    const middle = this.positionAt({ x: x + beyond("x", "width"), y: y + beyond("y", "height") });
    return { ...middle, zoom: this.camera.zoom };
  }
}
