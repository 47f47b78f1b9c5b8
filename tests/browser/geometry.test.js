// The page's own arithmetic, which decides which element a pixel shows. It needs no browser.

import { expect, test } from "vitest";
import { ChipGrid } from "../../www/src/chip/grid.ts";
import { elementCount, flatten, rangeAsSlices, unflatten } from "../../www/src/lib/shape.ts";
import { arrange, flatIndexOf, locate } from "../../www/src/tensor/arrangement.ts";
import { frameFor } from "../../www/src/tensor/camera.ts";

/** Whole numbers below a bound, the same ones on every run. */
function seeded(seed) {
  let state = seed;
  return (bound) => {
    state = (state * 48271) % 2147483647;
    return state % bound;
  };
}

const anyShape = (below, longest) => Array.from({ length: below(7) }, () => 1 + below(longest));

test("an element is found at the pixel where it is drawn, at any shape and zoom", () => {
  const below = seeded(1);
  for (let trial = 0; trial < 2000; trial++) {
    const shape = anyShape(below, 40);
    const arrangement = arrange(shape);
    const element = below(elementCount(shape));
    const { steps, row, column } = locate(arrangement, element);
    const size = { width: 200 + below(900), height: 80 + below(500) };
    const { x, y } = frameFor(arrangement, size, { zoom: 1 + below(2) * below(50), row, column });
    const [left, top] = [x.start(column) + x.cellSize / 2, y.start(row) + y.cellSize / 2];
    const found = { row: y.cellAt(top), column: x.cellAt(left) };
    expect(flatIndexOf(arrangement, steps, found), `${shape}`).toBe(element);
    expect(left > 0 && left < size.width && top > 0 && top < size.height, `${shape}`).toBe(true);
  }
});

test("slices name exactly the elements of their range", () => {
  const below = seeded(2);
  for (let trial = 0; trial < 300; trial++) {
    const shape = [1 + below(4), ...anyShape(below, 3)];
    const count = elementCount(shape);
    const begin = below(count);
    const end = begin + 1 + below(count - begin);
    const indices = Array.from({ length: count }, (_, at) => unflatten(at, shape));
    const named = rangeAsSlices(begin, end, shape).flatMap((slice) => {
      const parts = slice.slice(1, -1).split(", ");
      const within = (at, axis) => {
        const [from, to = from + 1] = parts[axis].split(":").map(Number);
        return parts[axis] === ":" || (at >= from && at < to);
      };
      return indices.filter((index) => index.every(within)).map((index) => flatten(index, shape));
    });
    expect(named).toEqual(Array.from({ length: end - begin }, (_, offset) => begin + offset));
  }
});

test.each([
  [1, 1, 1],
  [7, 4, 2],
  [16, 4, 4],
  [1216, 64, 19],
  [1472, 64, 23],
])(
  "%i tiles lie in %i columns and %i rows, each found where it is drawn",
  (tiles, columns, rows) => {
    const grid = new ChipGrid(tiles, { width: 570, height: 190 });
    expect(grid).toMatchObject({ columns, rows });
    for (let tile = 0; tile < tiles; tile++) {
      const { x, y, width, height } = grid.box(tile);
      expect(grid.tileAt({ x: x + width / 2, y: y + height / 2 })).toBe(tile);
    }
  },
);
