import type { Box, Size } from "../ui/canvas";

const LARGEST_CELL = { width: 160, height: 56 };
const MARGIN = 4;
/** A cell smaller than this has no room for its number, so its row is labelled instead. */
const LABELLED_CELL = { width: 26, height: 14 };

/** Tiles in order, in rows whose length is the smallest power of two that is at least √tiles. */
export class ChipGrid {
  readonly columns: number;
  readonly rows: number;
  readonly labelsCells: boolean;
  readonly #pitch: Size;
  readonly #left: number;
  readonly #top: number;
  readonly #gap: number;

  constructor(
    readonly tiles: number,
    room: Size,
  ) {
    this.columns = 2 ** Math.ceil(Math.log2(tiles) / 2);
    this.rows = Math.ceil(tiles / this.columns);
    const pitchBeside = (gutter: number) => {
      const wide = Math.max(room.width - gutter - 2 * MARGIN, 1) / this.columns;
      const high = Math.max(room.height - 2 * MARGIN, 1) / this.rows;
      const height = Math.min(high, wide, LARGEST_CELL.height);
      return { width: Math.min(wide, height * 3.4, LARGEST_CELL.width), height };
    };
    const bare = pitchBeside(0);
    this.labelsCells = bare.width >= LABELLED_CELL.width && bare.height >= LABELLED_CELL.height;
    const gutter = this.labelsCells ? 0 : 6 * String(tiles).length + 4;
    this.#pitch = pitchBeside(gutter);
    this.#gap =
      this.#pitch.height >= 24 ? 4 : this.#pitch.height >= 12 ? 2 : this.#pitch.height >= 4 ? 1 : 0;
    this.#left = (room.width + gutter - this.columns * this.#pitch.width + this.#gap) / 2;
    this.#top = (room.height - this.rows * this.#pitch.height + this.#gap) / 2;
  }

  box(tile: number): Box {
    return {
      x: this.#left + (tile % this.columns) * this.#pitch.width,
      y: this.#top + Math.floor(tile / this.columns) * this.#pitch.height,
      width: this.#pitch.width - this.#gap,
      height: this.#pitch.height - this.#gap,
    };
  }

  tileIn(row: number, column: number): number | undefined {
    const tile = row * this.columns + column;
    return row >= 0 && column >= 0 && column < this.columns && tile < this.tiles ? tile : undefined;
  }

  tileAt({ x, y }: { x: number; y: number }) {
    const { width, height } = this.#pitch;
    return this.tileIn(Math.floor((y - this.#top) / height), Math.floor((x - this.#left) / width));
  }
}
