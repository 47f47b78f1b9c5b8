import { elementCount, flatten, unflatten } from "../lib/shape";

/** The width over height that a picture aims for, as the tensor view is wide. */
const ASPECT = 2.6;
const LONGEST_UNFOLDED_VECTOR = 16;

/**
 * How a tensor lies in the plane: its last two axes make a panel, the two before them a grid of
 * panels, and any others are stepped through. This is a reshape, so flat indices are unchanged.
 */
export interface Arrangement {
  stepped: number[];
  panels: [down: number, across: number];
  cells: [rows: number, columns: number];
}

export interface Cell {
  row: number;
  column: number;
}

/** Folds `count` things of the given aspect into the full rectangle that is nearest to ASPECT. */
function fold(count: number, aspect: number): [number, number] {
  const misfit = (down: number) => Math.abs(Math.log((count * aspect) / down ** 2 / ASPECT));
  let best = 1;
  for (let divisor = 1; divisor * divisor <= count; divisor++) {
    if (count % divisor !== 0) continue;
    for (const down of [divisor, count / divisor]) if (misfit(down) < misfit(best)) best = down;
  }
  return [best, count / best];
}

export function arrange(shape: readonly number[]): Arrangement {
  if (shape.length < 2) {
    const length = elementCount(shape);
    const folded = length > LONGEST_UNFOLDED_VECTOR;
    return { stepped: [], panels: [1, 1], cells: folded ? fold(length, 1) : [1, length] };
  }
  const [down = 1, across = 1, rows = 1, columns = 1] = [1, 1, ...shape].slice(-4);
  return {
    stepped: shape.slice(0, -4),
    panels: down > 1 && across > 1 ? [down, across] : fold(down * across, columns / rows),
    cells: [rows, columns],
  };
}

const viewShape = ({ stepped, panels, cells }: Arrangement) => [...stepped, ...panels, ...cells];

/** The part of an engine window that says which axes go where. */
export function windowAxes(arrangement: Arrangement, steps: readonly number[]) {
  const first = arrangement.stepped.length;
  return {
    shape: viewShape(arrangement),
    rowAxes: [first, first + 2],
    columnAxes: [first + 1, first + 3],
    at: [...steps, 0, 0, 0, 0],
  };
}

export function flatIndexOf(arrangement: Arrangement, steps: readonly number[], cell: Cell) {
  const [rows, columns] = arrangement.cells;
  const panel = [Math.floor(cell.row / rows), Math.floor(cell.column / columns)];
  const index = [...steps, ...panel, cell.row % rows, cell.column % columns];
  return flatten(index, viewShape(arrangement));
}

export function locate(arrangement: Arrangement, flatIndex: number): Cell & { steps: number[] } {
  const index = unflatten(flatIndex, viewShape(arrangement));
  const [down = 0, across = 0, row = 0, column = 0] = index.slice(-4);
  const [rows, columns] = arrangement.cells;
  return { steps: index.slice(0, -4), row: down * rows + row, column: across * columns + column };
}

/** Flat ranges as runs of cells within rows, or undefined if they make more than `most`. */
export function runsOf(arrangement: Arrangement, ranges: [number, number][], most: number) {
  const [, columns] = arrangement.cells;
  const runs = [];
  for (const [begin, end] of ranges) {
    for (let at = begin; at < end; ) {
      const length = Math.min(end - at, columns - (at % columns));
      if (runs.push({ ...locate(arrangement, at), length }) > most) return undefined;
      at += length;
    }
  }
  return runs;
}
