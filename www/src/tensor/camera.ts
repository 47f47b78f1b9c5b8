import { clamp } from "../lib/collections";
import type { Pixel, Size } from "../ui/canvas";
import type { Arrangement } from "./arrangement";

const LARGEST_CELL = 64;
const LARGEST_STRETCHED_CELL = 26;
/** Panels with gaps between them are drawn one by one, and more than this would be slow. */
const MOST_PARTED_PANELS = 600;
const CAPTION_HEIGHT = 19;
const CAPTIONED_PANEL_WIDTH = 38;

/** Places the rows, or the columns, on screen: equal panels of cells with gaps between them. */
export class Ruler {
  constructor(
    readonly panels: number,
    readonly cellsPerPanel: number,
    readonly cellSize: number,
    readonly gap: number,
    /** The stretch of the canvas that the picture may use. */
    readonly room: readonly [number, number],
    /** Where the first cell starts. */
    readonly origin = 0,
  ) {}

  get cells() {
    return this.panels * this.cellsPerPanel;
  }

  get panelSize() {
    return this.cellsPerPanel * this.cellSize;
  }

  get length() {
    return this.panels * (this.panelSize + this.gap) - this.gap;
  }

  start(cell: number) {
    return this.origin + cell * this.cellSize + Math.floor(cell / this.cellsPerPanel) * this.gap;
  }

  /** The position in cells, fractional, nearest to a pixel. */
  positionAt(pixel: number) {
    const pitch = this.panelSize + this.gap;
    const panel = clamp(Math.floor((pixel - this.origin) / pitch), 0, this.panels - 1);
    const within = (pixel - this.origin - panel * pitch) / this.cellSize;
    return panel * this.cellsPerPanel + clamp(within, 0, this.cellsPerPanel - 0.001);
  }

  cellAt(pixel: number): number | undefined {
    const cell = Math.floor(this.positionAt(pixel));
    const offset = pixel - this.start(cell);
    return offset >= 0 && offset <= this.cellSize ? cell : undefined;
  }

  get visible(): [number, number] {
    const [from, to] = this.room;
    return [Math.floor(this.positionAt(from)), Math.floor(this.positionAt(to)) + 1];
  }

  /** `[begin, end)` cut wherever a gap interrupts it. */
  runs(begin: number, end: number): [number, number][] {
    if (this.gap === 0) return [[begin, end]];
    const runs: [number, number][] = [];
    for (let at = begin; at < end; ) {
      const stop = Math.min(end, (Math.floor(at / this.cellsPerPanel) + 1) * this.cellsPerPanel);
      runs.push([at, stop]);
      at = stop;
    }
    return runs;
  }

  /** Moved so that `position` is at `pixel`, as nearly as leaves no room unused. */
  aligned(position: number, pixel: number) {
    const [from, to] = this.room;
    const wanted = pixel - (this.start(position) - this.origin);
    const spare = to - from - this.length;
    const origin = spare >= 0 ? from + spare / 2 : clamp(wanted, from + spare, from);
    const { panels, cellsPerPanel, cellSize, gap, room } = this;
    return new Ruler(panels, cellsPerPanel, cellSize, gap, room, Math.round(origin));
  }

  get middle() {
    return (this.room[0] + this.room[1]) / 2;
  }
}

/** Zoom 1 shows everything. `row` and `column` are the position at the middle of the view. */
export interface Camera {
  zoom: number;
  row: number;
  column: number;
}

export const WHOLE: Camera = { zoom: 1, row: 0, column: 0 };

export interface Frame {
  x: Ruler;
  y: Ruler;
  /** What names the cells: index ticks around a lone panel, or a caption over each of several. */
  labels: "ticks" | "captions" | "none";
  largestZoom: number;
}

interface Gaps {
  x: number;
  y: number;
  suits: (panelWidth: number, panelHeight: number) => boolean;
}

const NO_GAPS: Gaps = { x: 0, y: 0, suits: () => true };
const GAPS: Gaps[] = [
  { x: 6, y: CAPTION_HEIGHT, suits: (w, h) => w >= CAPTIONED_PANEL_WIDTH && h >= 12 },
  { x: 2, y: 2, suits: (w, h) => w >= 8 && h >= 8 },
  NO_GAPS,
];

/** The cell that shows everything: square, unless that leaves a sliver or hides elements. */
function fittedCell({ panels, cells }: Arrangement, width: number, height: number, gaps: Gaps) {
  const wide = (width - gaps.x * (panels[1] - 1)) / (panels[1] * cells[1]);
  const high = (height - gaps.y * (panels[0] - 1)) / (panels[0] * cells[0]);
  const square = Math.min(wide, high, LARGEST_CELL);
  const stretch = (most: number) =>
    square < 1 || square < 0.45 * most
      ? Math.max(square, Math.min(most, LARGEST_STRETCHED_CELL))
      : square;
  return { width: stretch(wide), height: stretch(high) };
}

export function frameFor(arrangement: Arrangement, size: Size, camera: Camera): Frame {
  const { panels, cells } = arrangement;
  const lone = panels[0] * panels[1] === 1;
  const lastLabel = arrangement.roles ? cells[0] : cells[0] * cells[1];
  const left = lone ? 10 + 7 * String(lastLabel).length : 4;
  const xRoom = [left, Math.max(size.width - 4, left + 1)] as const;
  const yRoom = [CAPTION_HEIGHT, Math.max(size.height - 4, CAPTION_HEIGHT + 1)] as const;
  const cellWith = (gaps: Gaps) =>
    fittedCell(arrangement, xRoom[1] - xRoom[0], yRoom[1] - yRoom[0], gaps);
  const suit = (gaps: Gaps, cell: Size) => {
    const [width, height] = [cell.width * cells[1], cell.height * cells[0]];
    const inView =
      Math.min(size.width / width, panels[1]) * Math.min(size.height / height, panels[0]);
    return inView <= MOST_PARTED_PANELS && gaps.suits(width, height);
  };

  const fittedGaps = GAPS.find((gaps) => suit(gaps, cellWith(gaps))) ?? NO_GAPS;
  const fitted = cellWith(fittedGaps);
  const cell = {
    width: Math.min(fitted.width * camera.zoom, LARGEST_CELL),
    height: Math.min(fitted.height * camera.zoom, LARGEST_CELL),
  };
  const gaps = camera.zoom > 1 ? (GAPS.find((gaps) => suit(gaps, cell)) ?? NO_GAPS) : fittedGaps;
  const x = new Ruler(panels[1], cells[1], cell.width, gaps.x, xRoom);
  const y = new Ruler(panels[0], cells[0], cell.height, gaps.y, yRoom);
  return {
    x: x.aligned(camera.column, x.middle),
    y: y.aligned(camera.row, y.middle),
    labels: lone ? "ticks" : gaps.y === CAPTION_HEIGHT ? "captions" : "none",
    largestZoom: LARGEST_CELL / Math.min(fitted.width, fitted.height),
  };
}

/** The camera that has the position `held` under the pixel `at`, in a frame of that zoom. */
export function cameraHolding(
  { x, y }: Frame,
  zoom: number,
  held: { row: number; column: number },
  at: Pixel,
): Camera {
  return {
    zoom,
    row: y.aligned(held.row, at.y).positionAt(y.middle),
    column: x.aligned(held.column, at.x).positionAt(x.middle),
  };
}
