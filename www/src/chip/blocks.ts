// One axis of the chip view: blocks of cells, one for each IPU, with room between them.

import { clamp } from "../lib/collections";

/**
 * A position counts cells, and the room between two blocks as one more. That room keeps its
 * size in pixels at any zoom, so positions are what zooming holds still.
 */
export class BlockLine {
  constructor(
    readonly blocks: number,
    readonly cells: number,
    readonly pitch: number,
    readonly spacing: number,
  ) {}

  get #stride() {
    return this.cells * this.pitch + this.spacing;
  }

  /** In pixels. */
  get length() {
    return this.blocks * this.#stride - this.spacing;
  }

  /** Where a line of cells begins. Lines are counted through all blocks. */
  positionOf = (line: number) => line + Math.floor(line / this.cells);

  /** Undefined between two blocks. */
  lineAt(position: number): number | undefined {
    const block = Math.floor(position / (this.cells + 1));
    const cell = Math.floor(position - block * (this.cells + 1));
    return block >= 0 && block < this.blocks && cell < this.cells
      ? block * this.cells + cell
      : undefined;
  }

  /** The lines that a range of positions touches. */
  linesBetween(a: number, b: number): number[] {
    const first = Math.max(Math.floor(Math.min(a, b)), 0);
    const last = Math.min(Math.floor(Math.max(a, b)), this.blocks * (this.cells + 1));
    return Array.from(
      { length: last - first + 1 },
      (_, at) => this.lineAt(first + at) ?? [],
    ).flat();
  }

  toPixel(position: number): number {
    const block = clamp(Math.floor(position / (this.cells + 1)), 0, this.blocks - 1);
    const within = position - block * (this.cells + 1);
    const beyond = block < this.blocks - 1 ? Math.max(within - this.cells, 0) : 0;
    return block * this.#stride + (within - beyond) * this.pitch + beyond * this.spacing;
  }

  toPosition(pixel: number): number {
    const block = clamp(Math.floor(pixel / this.#stride), 0, this.blocks - 1);
    const within = pixel - block * this.#stride;
    const beyond = block < this.blocks - 1 ? Math.max(within - this.cells * this.pitch, 0) : 0;
    return block * (this.cells + 1) + (within - beyond) / this.pitch + beyond / this.spacing;
  }
}
