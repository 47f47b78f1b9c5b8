import { clamp } from "../lib/collections";
import type { Box, Pixel, Size } from "../ui/canvas";

const LARGEST_CELL = { width: 160, height: 72 };
/** Zooming ends where a cell holds its number and its figure. */
const ROOMY_CELL = { width: 84, height: 38 };
/** A cell smaller than this has no room for its number, so its row is labelled instead. */
const LABELLED_CELL = { width: 32, height: 14 };
const MARGIN = 4;

/** Zoom 1 shows every tile. `x` and `y` are the middle of the view, in cells. */
export interface ChipCamera extends Pixel {
  zoom: number;
}

export const WHOLE_CHIP: ChipCamera = { zoom: 1, x: 0, y: 0 };

/** Tiles in order, in rows whose length is the smallest power of two that is at least √tiles. */
export class ChipGrid {
  readonly columns: number;
  readonly rows: number;
  readonly labelsCells: boolean;
  readonly largestZoom: number;
  /** The part of the canvas that tiles may use. Row labels are to its left. */
  readonly room: Box;
  readonly gap: number;
  readonly #pitch: Size;
  readonly #origin: Pixel;

  constructor(
    readonly tiles: number,
    readonly size: Size,
    readonly camera = WHOLE_CHIP,
  ) {
    this.columns = 2 ** Math.ceil(Math.log2(tiles) / 2);
    this.rows = Math.ceil(tiles / this.columns);
    const roomBeside = (gutter: number) => ({
      x: gutter + MARGIN,
      y: MARGIN,
      width: Math.max(size.width - gutter - 2 * MARGIN, 1),
      height: Math.max(size.height - 2 * MARGIN, 1),
    });
    const fittedIn = (room: Size) => {
      const [wide, high] = [room.width / this.columns, room.height / this.rows];
      const height = Math.min(high, wide * 1.5, LARGEST_CELL.height);
      return { width: Math.min(wide, height * 3.4, LARGEST_CELL.width), height };
    };
    const holdsNumber = ({ width, height }: Size) =>
      width >= LABELLED_CELL.width && height >= LABELLED_CELL.height;
    this.room = roomBeside(holdsNumber(fittedIn(roomBeside(0))) ? 0 : 7 * String(tiles).length + 2);

    const fitted = fittedIn(this.room);
    const zoomed = (side: keyof Size) =>
      Math.max(fitted[side], Math.min(fitted[side] * camera.zoom, ROOMY_CELL[side]));
    const pitch = { width: zoomed("width"), height: zoomed("height") };
    this.#pitch = pitch;
    this.largestZoom = Math.max(
      ROOMY_CELL.width / fitted.width,
      ROOMY_CELL.height / fitted.height,
      1,
    );
    this.labelsCells = holdsNumber(pitch);
    const least = Math.min(pitch.width, pitch.height);
    this.gap = least >= 24 ? 4 : least >= 12 ? 2 : least >= 4 ? 1 : 0;

    const start = (axis: keyof Pixel, side: keyof Size, cells: number) => {
      const spare = this.room[side] - cells * pitch[side] + this.gap;
      const wanted = this.room[side] / 2 - camera[axis] * pitch[side];
      return this.room[axis] + (spare >= 0 ? spare / 2 : clamp(wanted, spare, 0));
    };
    this.#origin = { x: start("x", "width", this.columns), y: start("y", "height", this.rows) };
  }

  get middle(): Pixel {
    return { x: this.room.x + this.room.width / 2, y: this.room.y + this.room.height / 2 };
  }

  box(tile: number): Box {
    return {
      x: this.#origin.x + (tile % this.columns) * this.#pitch.width,
      y: this.#origin.y + Math.floor(tile / this.columns) * this.#pitch.height,
      width: this.#pitch.width - this.gap,
      height: this.#pitch.height - this.gap,
    };
  }

  /** A tile's middle, in cells. */
  centreOf(tile: number): Pixel {
    return { x: (tile % this.columns) + 0.5, y: Math.floor(tile / this.columns) + 0.5 };
  }

  /** A pixel's place, in cells. */
  positionAt({ x, y }: Pixel): Pixel {
    const { width, height } = this.#pitch;
    return { x: (x - this.#origin.x) / width, y: (y - this.#origin.y) / height };
  }

  tileIn(row: number, column: number): number | undefined {
    const tile = row * this.columns + column;
    return row >= 0 && column >= 0 && column < this.columns && tile < this.tiles ? tile : undefined;
  }

  tileAt(pixel: Pixel) {
    const { x, y } = this.positionAt(pixel);
    return pixel.x < this.room.x ? undefined : this.tileIn(Math.floor(y), Math.floor(x));
  }

  /** The tiles, in order, that the rectangle between two places in cells touches. */
  tilesBetween(a: Pixel, b: Pixel): number[] {
    const lines = (axis: keyof Pixel, count: number) => {
      const first = Math.max(Math.floor(Math.min(a[axis], b[axis])), 0);
      const last = Math.min(Math.floor(Math.max(a[axis], b[axis])), count - 1);
      return Array.from({ length: last - first + 1 }, (_, line) => first + line);
    };
    const columns = lines("x", this.columns);
    return lines("y", this.rows)
      .flatMap((row) => columns.map((column) => row * this.columns + column))
      .filter((tile) => tile < this.tiles);
  }

  get visibleTiles() {
    const { width: x, height: y } = this.size;
    return this.tilesBetween(this.positionAt({ x: 0, y: 0 }), this.positionAt({ x, y }));
  }

  /** The camera that has the place `held` under the pixel `at`, at a zoom. */
  holding(held: Pixel, at: Pixel, wantedZoom = this.camera.zoom): ChipCamera {
    const zoom = clamp(wantedZoom, 1, this.largestZoom);
    const { width, height } = new ChipGrid(this.tiles, this.size, { ...held, zoom }).#pitch;
    const { x, y } = this.middle;
    return { zoom, x: held.x + (x - at.x) / width, y: held.y + (y - at.y) / height };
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
