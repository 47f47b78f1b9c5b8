import { elementCount, flatten, unflatten } from "../lib/shape";

/** The width over height that a picture aims for, as the tensor view is wide. */
const ASPECT = 2.2;
const LONGEST_UNFOLDED_VECTOR = 16;

/** Two axes make a panel, two more a grid of panels, and any others are stepped through. */
export type Role = "rows" | "columns" | "down" | "across" | "stepped";
/** A role for each axis, or all elements in row-major order. */
export type Layout = readonly Role[] | "flat";

/** How a tensor lies in the plane. Folding an axis is a reshape, so flat indices are unchanged. */
export interface Arrangement {
  shape: readonly number[];
  /** Undefined if the elements are shown in order, folded into rows. */
  roles?: readonly Role[];
  /** The shape after folding, with an axis of 1 for each role that no axis has. */
  viewShape: number[];
  viewAxes: Record<Exclude<Role, "stepped">, number>;
  stepped: { axis: number; viewAxis: number; length: number }[];
  panels: [down: number, across: number];
  cells: [rows: number, columns: number];
}

export interface Cell {
  row: number;
  column: number;
}

const DRAWN = ["down", "across", "rows", "columns"] as const;

export const defaultRoles = (rank: number): Role[] =>
  Array.from({ length: rank }, (_, axis) => DRAWN[axis - rank + DRAWN.length] ?? "stepped");

export function isLayout(value: unknown, rank: number): value is Layout {
  if (!Array.isArray(value)) return value === "flat";
  const drawn = value.filter((role) => role !== "stepped");
  return (
    value.length === rank && drawn.length === DRAWN.filter((role) => drawn.includes(role)).length
  );
}

/** Gives an axis a role. The axis that had it takes the one that is left. */
export function withRole(roles: readonly Role[], axis: number, role: Role): Role[] {
  const left = roles[axis] ?? "stepped";
  const displaced = (other: Role) => other === role && role !== "stepped";
  return roles.map((other, at) => (at === axis ? role : displaced(other) ? left : other));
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

type Part = { axis: number; role: Role; length: number };

function partsInOrder(count: number): Part[] {
  const [rows, columns] = count > LONGEST_UNFOLDED_VECTOR ? fold(count, 1) : [1, count];
  return [
    { axis: 0, role: "rows", length: rows },
    { axis: 0, role: "columns", length: columns },
  ];
}

/** A single line of panels is folded into a grid. */
function partsByRole(shape: readonly number[], roles: readonly Role[]): Part[] {
  const lengthOf = (role: Role) => shape[roles.indexOf(role)] ?? 1;
  const isLine = lengthOf("down") === 1 || lengthOf("across") === 1;
  return roles.flatMap((role, axis): Part[] => {
    const length = shape[axis] ?? 1;
    if (!isLine || (role !== "down" && role !== "across")) return [{ axis, role, length }];
    if (length === 1) return [];
    const [down, across] = fold(length, lengthOf("columns") / lengthOf("rows"));
    return [
      { axis, role: "down", length: down },
      { axis, role: "across", length: across },
    ];
  });
}

export function arrange(
  shape: readonly number[],
  layout: Layout = defaultRoles(shape.length),
): Arrangement {
  const roles = layout === "flat" || shape.length < 2 ? undefined : layout;
  const parts = roles ? partsByRole(shape, roles) : partsInOrder(elementCount(shape));
  const viewShape = parts.map(({ length }) => length);
  const [down = 0, across = 0, rows = 0, columns = 0] = DRAWN.map((wanted) => {
    const found = parts.findIndex(({ role }) => role === wanted);
    return found >= 0 ? found : viewShape.push(1) - 1;
  });
  const lengthOf = (viewAxis: number) => viewShape[viewAxis] ?? 1;
  return {
    shape,
    roles,
    viewShape,
    viewAxes: { down, across, rows, columns },
    stepped: parts.flatMap(({ axis, role, length }, viewAxis) =>
      role === "stepped" ? [{ axis, viewAxis, length }] : [],
    ),
    panels: [lengthOf(down), lengthOf(across)],
    cells: [lengthOf(rows), lengthOf(columns)],
  };
}

function originOf({ viewShape, stepped }: Arrangement, steps: readonly number[]) {
  const index = viewShape.map(() => 0);
  for (const [at, { viewAxis }] of stepped.entries()) index[viewAxis] = steps[at] ?? 0;
  return index;
}

/** The part of an engine window that says which axes go where. */
export function windowAxes(arrangement: Arrangement, steps: readonly number[]) {
  const { down, across, rows, columns } = arrangement.viewAxes;
  return {
    shape: arrangement.viewShape,
    rowAxes: [down, rows],
    columnAxes: [across, columns],
    at: originOf(arrangement, steps),
  };
}

export function flatIndexOf(arrangement: Arrangement, steps: readonly number[], cell: Cell) {
  const { viewAxes, viewShape, cells } = arrangement;
  const index = originOf(arrangement, steps);
  index[viewAxes.down] = Math.floor(cell.row / cells[0]);
  index[viewAxes.across] = Math.floor(cell.column / cells[1]);
  index[viewAxes.rows] = cell.row % cells[0];
  index[viewAxes.columns] = cell.column % cells[1];
  return flatten(index, viewShape);
}

export function locate(arrangement: Arrangement, flatIndex: number): Cell & { steps: number[] } {
  const { viewAxes, viewShape, stepped, cells } = arrangement;
  const index = unflatten(flatIndex, viewShape);
  const on = (viewAxis: number) => index[viewAxis] ?? 0;
  return {
    steps: stepped.map(({ viewAxis }) => on(viewAxis)),
    row: on(viewAxes.down) * cells[0] + on(viewAxes.rows),
    column: on(viewAxes.across) * cells[1] + on(viewAxes.columns),
  };
}

/** The slice that a cell's panel shows, without its trailing colons: `[1, 2]` or `[:, 2]`. */
export function panelIndex(arrangement: Arrangement, steps: readonly number[], cell: Cell) {
  const { shape, roles = [] } = arrangement;
  const index = unflatten(flatIndexOf(arrangement, steps, cell), shape).map((at, axis) =>
    roles[axis] === "rows" || roles[axis] === "columns" ? ":" : at,
  );
  return index.slice(0, index.findLastIndex((at) => at !== ":") + 1);
}

/** Neighbouring cells in one row or one column of a panel. */
export interface Run {
  first: Cell;
  last: Cell;
}

/** The runs that flat ranges make at these steps, or undefined if there are more than `most`. */
export function runsOf(
  arrangement: Arrangement,
  steps: readonly number[],
  ranges: [number, number][],
  most: number,
): Run[] | undefined {
  const { viewShape, viewAxes } = arrangement;
  const fastest = viewShape.findLastIndex((length) => length > 1);
  const inPanel = fastest === viewAxes.rows || fastest === viewAxes.columns;
  const longest = inPanel ? (viewShape[fastest] ?? 1) : 1;
  const runs: Run[] = [];
  let looked = 0;
  for (const [begin, end] of ranges) {
    for (let at = begin; at < end; ) {
      if (++looked > most) return undefined;
      const next = Math.min(end, at + longest - (at % longest));
      const first = locate(arrangement, at);
      if (first.steps.join() === steps.join())
        runs.push({ first, last: locate(arrangement, next - 1) });
      at = next;
    }
  }
  return runs;
}
