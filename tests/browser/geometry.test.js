// The page's own arithmetic, which decides which element a pixel shows. It needs no browser.

import { generateTensor, init } from "tilescope";
import { beforeAll, expect, test } from "vitest";
import { ChipGrid } from "../../www/src/chip/grid.ts";
import { elementCount, unflatten } from "../../www/src/lib/shape.ts";
import {
  arrange,
  defaultRoles,
  flatIndexOf,
  locate,
  runsOf,
  windowAxes,
  withRole,
} from "../../www/src/tensor/arrangement.ts";
import { chanceFor, expectedIn, linearBars, powerBars } from "../../www/src/tensor/bars.ts";
import { frameFor } from "../../www/src/tensor/camera.ts";
import { regionsOf } from "../../www/src/tensor/patches.ts";
import { compile, graphFile } from "./support/reference.js";
import { seeded } from "./support/seeded.js";

beforeAll(() => init());

const anyShape = (below, longest) => Array.from({ length: below(7) }, () => 1 + below(longest));

function anyLayout(below, rank) {
  if (below(5) === 0) return "flat";
  let roles = defaultRoles(rank);
  for (let moves = rank && below(5); moves > 0; moves--) {
    roles = withRole(
      roles,
      below(rank),
      ["rows", "columns", "down", "across", "stepped"][below(5)],
    );
  }
  return roles;
}

/** A session that has run, in which the input `x` has these values. */
function holding(x) {
  const tensors = [{ name: "x", kind: "input", dtype: x.dtype, shape: x.shape }];
  const session = compile(graphFile({ tensors, ops: [], outputs: ["x"] }), { tiles: 4 });
  session.run({ x });
  return session;
}

test("an element is found at the pixel where it is drawn, at any shape and zoom", () => {
  const below = seeded(1);
  for (let trial = 0; trial < 2000; trial++) {
    const shape = anyShape(below, 40);
    const arrangement = arrange(shape, anyLayout(below, shape.length));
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

test("the engine draws each element in the cell where the page looks for it", () => {
  const below = seeded(2);
  for (let trial = 0; trial < 100; trial++) {
    const shape = anyShape(below, 4);
    const arrangement = arrange(shape, anyLayout(below, shape.length));
    const session = holding(
      generateTensor({ dtype: "int32", shape }, { kind: "ramp", start: 0, step: 1 }),
    );
    const { steps } = locate(arrangement, below(elementCount(shape)));
    const window = { ...windowAxes(arrangement, steps), maxWidth: 4096, maxHeight: 4096 };
    const { data, width } = session.inspect({ kind: "values", tensor: "x", window });
    const sought = data.map((_, at) =>
      flatIndexOf(arrangement, steps, { row: Math.floor(at / width), column: at % width }),
    );
    expect(data, `${shape}`).toEqual(sought);
  }
});

test("runs cover exactly the elements of their range that are in view", () => {
  const below = seeded(3);
  for (let trial = 0; trial < 300; trial++) {
    const shape = anyShape(below, 4);
    const arrangement = arrange(shape, anyLayout(below, shape.length));
    const begin = below(elementCount(shape));
    const end = begin + 1 + below(elementCount(shape) - begin);
    const { steps } = locate(arrangement, begin);
    const covered = runsOf(arrangement, steps, [[begin, end]], 5000).flatMap(({ first, last }) => {
      const box = [last.row - first.row + 1, last.column - first.column + 1];
      return Array.from({ length: elementCount(box) }, (_, at) => {
        const [down, across] = unflatten(at, box);
        return flatIndexOf(arrangement, steps, {
          row: first.row + down,
          column: first.column + across,
        });
      });
    });
    const range = Array.from({ length: end - begin }, (_, offset) => begin + offset);
    expect(covered).toEqual(
      range.filter((at) => `${locate(arrangement, at).steps}` === `${steps}`),
    );
  }
});

test.each([
  ["float16", { kind: "normal", mean: 1, std: 30, seed: 1 }],
  ["float32", { kind: "ramp", start: 0, step: 0.25 }],
  ["float32", { kind: "constant", value: -3 }],
  ["int32", { kind: "uniform", low: -5, high: 20, seed: 2 }],
  ["int32", { kind: "ramp", start: -7, step: 1 }],
])("brushing a bar of %s %o lights as many elements as it counts", (dtype, recipe) => {
  const session = holding(generateTensor({ dtype, shape: [961] }, recipe));
  const statistics = session.inspect({ kind: "statistics", tensor: "x", bins: 48 });
  const window = { rowAxes: [], columnAxes: [0], maxWidth: 1, maxHeight: 1 };
  for (const magnitude of [false, true]) {
    const bars = magnitude
      ? powerBars(statistics, true)
      : linearBars(statistics, dtype === "int32");
    const lit = bars.map(
      ({ range: [low, high] }) =>
        session.inspect({ kind: "matches", tensor: "x", window, low, high, magnitude }).data[0],
    );
    expect(lit).toEqual(bars.map(({ count }) => count));
    expect(lit.reduce((sum, count) => sum + count)).toBe(961);
  }
});

test("regions cover each sample of a patch once, with its own tile", () => {
  const below = seeded(5);
  for (let trial = 0; trial < 300; trial++) {
    const [width, height] = [2 + below(12), 2 + below(12)];
    const data = Int32Array.from({ length: width * height }, () => (below(5) === 0 ? 1 : 0));
    const patch = { down: [1, height], across: [1, width] };
    const found = regionsOf({ width, data }, patch).flatMap(({ tile, down, across }) => {
      const box = [down[1] - down[0], across[1] - across[0]];
      return Array.from({ length: elementCount(box) }, (_, at) => {
        const [y, x] = unflatten(at, box);
        return [(down[0] + y) * width + across[0] + x, tile];
      });
    });
    const inside = [...data.entries()].filter(([at]) => at >= width && at % width > 0);
    expect(found.sort(([a], [b]) => a - b)).toEqual(inside);
  }
});

test("expected counts follow the distributions", () => {
  const normal = chanceFor("random_normal", (name) => ({ mean: 3, std: 2 })[name], false);
  expect(normal(1, 5)).toBeCloseTo(0.682689492137, 11);
  expect(normal(9, 1e9)).toBeCloseTo(0.001349898032, 11);
  const bounds = (name) => ({ low: -1, high: 3 })[name];
  expect(expectedIn({ range: [0.5, 2] }, chanceFor("random_uniform", bounds, false), 8, true)).toBe(
    4,
  );
  expect(expectedIn({ range: [3, 3] }, chanceFor("random_uniform", bounds, true), 10, false)).toBe(
    2,
  );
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
    const grid = new ChipGrid({ tiles }, { width: 570, height: 190 });
    expect(grid).toMatchObject({ columns, rows });
    for (let tile = 0; tile < tiles; tile++) {
      const { x, y, width, height } = grid.box(tile);
      expect(grid.tileAt({ x: x + width / 2, y: y + height / 2 })).toBe(tile);
    }
  },
);

test("each IPU has a block of its own, in which every tile is found, shown and reached by keys", () => {
  const below = seeded(6);
  for (let trial = 0; trial < 200; trial++) {
    const exchange = below(2) ? "mesh" : "allToAll";
    const shape = { tiles: 4 + below(below(2) ? 60 : 1469), ipus: 2 + below(15), exchange };
    const size = { width: 300 + below(900), height: 130 + below(500) };
    const whole = new ChipGrid(shape, size);
    const tile = below(whole.tiles);
    const ipu = Math.floor(tile / shape.tiles);
    const block = whole.blockOf(ipu);
    expect(
      Math.min(size.width - block.x - block.width, size.height - block.y - block.height),
    ).toBeGreaterThan(0);
    expect(whole.headingAt({ x: block.x + 1, y: block.y - 5 })).toBe(ipu);
    expect(whole.visibleTiles).toHaveLength(whole.tiles);

    const near = new ChipGrid(
      shape,
      size,
      whole.holding(whole.centreOf(0), whole.middle, 1 + below(40)),
    );
    const grid = new ChipGrid(shape, size, near.revealing(tile));
    const { x, y, width, height } = grid.box(tile);
    expect(Math.min(x, y, size.width - x - width, size.height - y - height)).toBeGreaterThan(0);
    expect(grid.tileAt({ x: x + width / 2, y: y + height / 2 })).toBe(tile);
    for (const [there, back] of [
      ["ArrowRight", "ArrowLeft"],
      ["ArrowDown", "ArrowUp"],
    ]) {
      const next = grid.moved(tile, there);
      expect(next === tile ? tile : grid.moved(next, back)).toBe(tile);
    }
  }
});

test.each([
  [{ tiles: 60, meshColumns: 10 }, 10, 6],
  [{ tiles: 1472, meshColumns: 0 }, 39, 38],
])("a mesh of %o is drawn in its own columns, with square tiles", (mesh, columns, rows) => {
  const grid = new ChipGrid({ ...mesh, exchange: "mesh", ipus: 2 }, { width: 570, height: 190 });
  expect(grid).toMatchObject({ columns, rows });
  expect(grid.box(columns).x).toBe(grid.box(0).x);
  expect(grid.box(0).width).toBeCloseTo(grid.box(0).height);
});

test("the chip shows any tile that it is asked to, and zooms until tiles have numbers", () => {
  const below = seeded(4);
  for (let trial = 0; trial < 500; trial++) {
    const [tiles, size] = [1 + below(1472), { width: 240 + below(900), height: 90 + below(500) }];
    const whole = new ChipGrid({ tiles }, size);
    const held = whole.centreOf(below(tiles));
    const zoomedBy = (zoom) =>
      new ChipGrid({ tiles }, size, whole.holding(held, whole.middle, zoom));
    expect(zoomedBy(1000).labelsCells).toBe(true);
    const tile = below(tiles);
    const grid = new ChipGrid({ tiles }, size, zoomedBy(1 + below(20)).revealing(tile));
    const { x, y, width, height } = grid.box(tile);
    expect(Math.min(x, y, size.width - x - width, size.height - y - height)).toBeGreaterThan(0);
    expect(grid.visibleTiles).toContain(tile);
  }
});
