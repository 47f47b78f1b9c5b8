import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { fromRoot } from "../../scripts/lib/process.mjs";
import { setUpBrowser } from "./support/browser.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, figure, graphFile, grouped, inputsOf, readExample } from "./support/reference.js";

const visit = setUpBrowser();
const example = (name) => JSON.parse(readExample(`${name}.json`));

const FIRST_TILE_COLOUR = [0x00, 0x72, 0xb2];
const TEXT_COLOUR = [0x17, 0x1b, 0x22];
const ALARM_COLOUR = [0xd8, 0x12, 0x72];

test("a first visit shows a graph that has run, with tensor and chip linked", async () => {
  const ui = await visit();
  await textOf(ui.verdict).toMatch(/^Fits.*No overflow/);
  await textOf(ui.chip).toContain("Elements of x: 16 of 16 tiles");

  await ui.type("Element", "1, 2, 3, 4");
  await textOf(ui.readout("Element")).toMatch(/^x\[1, 2, 3, 4\] = .*, tile 10$/);
  await ui.tensor.getByRole("application").press("ArrowDown");
  await textOf(ui.readout("Element")).toContain("x[1, 2, 4, 4]");

  await ui.chip.getByRole("application").press("ArrowRight");
  await textOf(ui.inspector).toContain("256 elements, 512 B [0, 0, :, :]");
  // Tiles 0, 7 and 14 share a colour. With tile 1 selected, none of them is lit.
  await eventually(() => ui.pixelsOf(ui.tensor, FIRST_TILE_COLOUR)).toBeGreaterThan(1000);
  await ui.chip.getByRole("application").press("ArrowRight");
  await eventually(() => ui.pixelsOf(ui.tensor, FIRST_TILE_COLOUR)).toBe(0);

  await ui.page.keyboard.press("Escape");
  await eventually(() => ui.page.getByRole("button", { name: /^Deselect/ }).count()).toBe(0);
});

test("pointing at an element names it and its tile, zoomed or not", async () => {
  const ui = await visit();
  const canvas = ui.tensor.getByRole("application");
  const { width, height } = await canvas.boundingBox();
  const position = { x: width * 0.3, y: height * 0.7 };
  await canvas.hover({ position });
  await textOf(ui.readout("Element")).toMatch(/^x\[1, 2, \d+, \d+\].*tile 10$/);
  await textOf(ui.readout("Tile")).toBe("Tile 10, 256 elements");
  const pointedAt = await ui.readout("Element").innerText();

  await canvas.click({ position });
  await ui.press("Zoom in on the tensor");
  await ui.press("Zoom in on the tensor");
  await canvas.hover({ position: { x: width / 2, y: (height + 15) / 2 } });
  await textOf(ui.readout("Element")).toBe(pointedAt);
});

test("every example opens with the figures that the API gives its file", async () => {
  const ui = await visit();
  const names = readdirSync(fromRoot("examples")).filter((name) => name.endsWith(".json"));
  expect(names.length).toBeGreaterThan(10);
  for (const name of names) {
    const file = JSON.parse(readExample(name));
    const { fits, cycles, memory } = compile(file).profile();
    await ui.openExample(file.ui.title);
    const verdict = fits
      ? `Fits fullest tile ${memory.fullestTile}:`
      : `Does not fit: tile ${memory.fullestTile}`;
    await textOf(ui.verdict).toMatch(new RegExp(`^${verdict}.*≈ ${grouped(cycles.total)} cycles`));
    await textOf(ui.problems).toMatch(/^Problems 0/);
    await ui.page.getByRole("application", { name: `Elements of ${file.ui.show}.` }).waitFor();
  }
});

test.each([
  ["Layer norm of rows cut in four", "16, 1", "in 2 steps", "in 1 step"],
  ["Scaled add of unlike mappings", "16, 1", "in 1 step", " 0 B exchanged"],
  ["LRN’s neighbours across tiles", "1, 1, 4, 4", "in 1 step", " 0 B exchanged"],
])("the caption of “%s” tells the truth", async (title, splits, before, after) => {
  const ui = await visit();
  await ui.openExample(title);
  await textOf(ui.graph).toContain(splits);
  await textOf(ui.verdict).toContain(before);
  await ui.choose("Mapping", "Grid");
  await ui.type("Splits", splits);
  await textOf(ui.verdict).toContain(after);
});

test("target, tiles and numerics reach the engine", async () => {
  const ui = await visit();
  await ui.press("Use 1,472 tiles");
  await textOf(ui.chip).toContain("of 1,472 tiles");
  await ui.choose("Target", "Mk1");
  await textOf(ui.chip).toContain("of 1,216 tiles");
  await textOf(ui.verdict).toContain("of 256 KiB");
  await ui.type("Tiles", "1");
  await textOf(ui.verdict).toContain("0 B exchanged");

  await ui.page.getByRole("button", { name: /^Numerics/ }).click();
  await ui.field("Arithmetic").selectOption("popart");
  await ui.page.keyboard.press("Escape");
  const file = example("group-norm");
  const y = (numerics) =>
    compile(file, { target: "mk1", tiles: 1, numerics }).run(inputsOf(file)).y.data;
  const [popart, accurate] = [y("popart"), y("accurate")];
  const at = popart.findIndex((value, index) => value !== accurate[index]);
  await ui.press("See y");
  await ui.type("Element", `0, 0, ${at >> 4}, ${at & 15}`);
  await textOf(ui.readout("Element")).toContain(`= ${Number(popart[at].toPrecision(5))},`);
});

test("a full tile is named, explained and mended", async () => {
  const ui = await visit();
  const { memory } = compile(example("tile-out-of-memory")).profile();
  await ui.openExample("A tile out of memory");
  await textOf(ui.verdict).toMatch(/^Does not fit: tile 733 .* of 624 KiB, unbalanced.*Not run/);

  await ui.verdict.getByRole("button", { name: /^Does not fit/ }).click();
  await textOf(ui.readout("Tile")).toMatch(/^Tile 733, .*over the limit$/);
  await eventually(() => ui.pixelsOf(ui.chip, ALARM_COLOUR)).toBeGreaterThan(0);
  const ledger = ui.page.getByRole("table", { name: "Memory of tile 733" });
  await textOf(ledger).toMatch(/^w 1,048,576 B/);
  const rows = (await ledger.locator("tbody td").allInnerTexts()).map(figure);
  expect(rows.reduce((sum, bytes) => sum + bytes)).toBe(memory.maxTileBytes);

  await ui.press("Run anyway");
  await textOf(ui.verdict).toContain("No overflow");
  await ui.choose("Mapping", "Linear");
  await textOf(ui.verdict).toMatch(/^Fits/);
});

test("an overflow is traced to its element, also when saturation hides it", async () => {
  const ui = await visit();
  await ui.openExample("A float16 overflow");
  await textOf(ui.verdict).toContain("1 overflow in mul y has 64 NaN");
  await ui.press("Find the overflow");
  await textOf(ui.readout("Element")).toBe("sq[3, 40] = ∞, tile 3");

  await ui.page.getByRole("button", { name: /^Numerics/ }).click();
  await ui.field("Overflow").selectOption("saturate");
  await ui.page.keyboard.press("Escape");
  await textOf(ui.verdict).toContain("1 overflow in mul outputs are finite");
  await textOf(ui.readout("Element")).toBe("sq[3, 40] = 65504, tile 3");
});

test("one NaN among four million elements shows without zooming", async () => {
  const ui = await visit();
  const ramp = { name: "x", kind: "input", dtype: "float32", shape: [2000, 2000] };
  await ui.open(
    "one-nan",
    graphFile({
      tensors: [ramp],
      ops: [{ op: "div", inputs: { lhs: "x", rhs: "x" }, outputs: ["y"] }],
      outputs: ["y"],
      ui: { mode: "values", data: { x: { kind: "ramp", start: -1234567, step: 1 } } },
    }),
  );
  await textOf(ui.verdict).toContain("y has 1 NaN");
  await eventually(() => ui.pixelsOf(ui.tensor, ALARM_COLOUR)).toBeGreaterThanOrEqual(4);
});

test("a tile's share shows even when it falls between the rows that are drawn", async () => {
  const ui = await visit();
  await ui.openExample("A tile out of memory");
  await ui.press("Tensor x");
  // x has about three tiles to a row, and about three rows to a pixel.
  for (const tile of ["700", "703", "706"]) {
    await ui.type("Go to tile", tile);
    await eventually(() => ui.pixelsOf(ui.tensor, TEXT_COLOUR)).toBeGreaterThan(100);
    await ui.type("Go to tile", "");
    await eventually(() => ui.pixelsOf(ui.tensor, TEXT_COLOUR)).toBe(0);
  }
});

test("a variable keeps its value from one run to the next", async () => {
  const ui = await visit();
  await ui.openExample("A weight updated in place");
  await ui.type("Element", "0, 0");
  await textOf(ui.readout("Element")).toContain("= 8,");
  await ui.press("Run");
  await textOf(ui.readout("Element")).toContain("= 16,");
});

test("an exchange step lists the transfers that the API gives", async () => {
  const ui = await visit();
  const session = compile(example("group-norm"));
  const steps = session.inspect({ kind: "steps" });
  const { index } = steps.find(({ exchangeBytes }) => exchangeBytes > 0);
  for (let step = 0; step <= index; step++) await ui.press("Next step");
  await textOf(ui.readout("Step")).toContain(`Step ${index + 1} of ${steps.length}, exchange`);
  const { from, to, bytes } = session.inspect({ kind: "transfers", step: index, limit: 50 });
  const rows = Array.from(from, (tile, pair) => `Tile ${tile} to ${to[pair]} ${bytes[pair]} B`);
  await textOf(ui.page.getByRole("table", { name: "Transfers" })).toBe(rows.join(" "));
});

test("a graph too large to run still has its profile and mapping", async () => {
  const ui = await visit();
  await ui.type("Shape", "1024, 8, 1024, 1024");
  await textOf(ui.verdict).toMatch(/^Does not fit/);
  await ui.type("Element", "1023, 7, 1023, 1023");
  await textOf(ui.readout("Element")).toBe("x[1023, 7, 1023, 1023], tile 15");
  await ui.press("Run anyway");
  await textOf(ui.problems).toMatch(/A run needs .* GiB/);
  await ui.press("Undo");
  await textOf(ui.verdict).toMatch(/^Fits.*No overflow/);
});

test("a long run shows its progress and can be cancelled", async () => {
  const ui = await visit();
  const ops = Array.from({ length: 400 }, (_, n) => ({
    op: "matmul",
    inputs: { lhs: `t${n}`, rhs: "t0" },
    outputs: [`t${n + 1}`],
  }));
  const t0 = { name: "t0", kind: "input", dtype: "float32", shape: [1024, 1024] };
  await ui.chooseFiles({
    "long.json": graphFile({ tensors: [t0], ops, outputs: ["t400"], session: { tiles: 64 } }),
  });
  await textOf(ui.verdict).toMatch(/overflows need a run Running, step [\d,]+ of/);
  await ui.press("Cancel");
  await textOf(ui.verdict).toMatch(/^Fits.*Not run/);
  await ui.openExample("Group norm across tiles");
  await textOf(ui.verdict).toContain("No overflow");
});

test.each([
  ["light", { width: 1280, height: 720 }],
  ["dark", { width: 1280, height: 720 }],
  ["light", { width: 390, height: 844 }],
])(
  "in %s at %o the page has no scroll bars and no axe violations",
  async (colorScheme, viewport) => {
    const ui = await visit({ colorScheme, viewport });
    const extent = () =>
      ui.page.evaluate(() => ({
        width: document.documentElement.scrollWidth,
        height: document.documentElement.scrollHeight,
      }));
    expect(await ui.violations()).toEqual([]);
    await ui.add("mul");
    expect(await ui.violations()).toEqual([]);
    await ui.openExample("A tile out of memory");
    await ui.press("See the fullest tile");
    await textOf(ui.readout("Tile")).toContain("Tile 733");
    expect(await ui.violations()).toEqual([]);
    expect(await extent()).toEqual(viewport);
  },
);
