// The chip and the tensor view, and the inspector's sections on tiles and steps.

import { expect, test } from "vitest";
import { ALARM_COLOUR } from "../../www/src/lib/palettes.ts";
import { setUpBrowser } from "./support/browser.js";
import { eventually, figure, textOf } from "./support/playground.js";
import { compile, example, graphFile, grouped, inputsOf, ownersOf } from "./support/reference.js";

const visit = setUpBrowser();

const FIRST_TILE_COLOUR = [0x00, 0x72, 0xb2];
const TEXT_COLOUR = [0x17, 0x1b, 0x22];

const gridOf = (ui) => ui.tensor.getByRole("application", { name: /^Elements of/ });
const tilesOf = (ui) => ui.chip.getByRole("application");
const tileReadout = (ui) => ui.chip.getByRole("status");
const colourBy = (ui, label) => ui.chip.getByLabel("Colour by").selectOption({ label });

async function pressAll(locator, ...keys) {
  for (const key of keys) await locator.press(key);
}

const exported = async (ui, view, item) =>
  (await ui.exportFrom(ui.button(`Export ${view}`), item)).bytes;

const csvColumn = (bytes, fromEnd = 1) =>
  String(bytes)
    .trim()
    .split("\r\n")
    .slice(1)
    .map((line) => Number(line.split(",").at(-fromEnd)));

test("an element, a tile and a step are followed through chip, tensor and inspector", async () => {
  const ui = await visit();
  const session = compile(example("group-norm"));
  await textOf(ui.chip).toContain("Elements of x: 16 of 16 tiles");

  await ui.type("Element", "1, 2, 3, 4");
  await textOf(ui.readout("Element")).toMatch(/^x\[1, 2, 3, 4\] = \S+, tile 10 /);
  await textOf(tileReadout(ui)).toBe("Tile 10, 256 elements");
  await gridOf(ui).press("ArrowDown");
  await textOf(ui.readout("Element")).toContain("x[1, 2, 4, 4]");
  expect(await ui.field("Element").inputValue()).toBe("1, 2, 3, 4");
  await gridOf(ui).press("Enter");
  await eventually(() => ui.field("Element").inputValue()).toBe("1, 2, 4, 4");

  await tilesOf(ui).press("Enter");
  await textOf(ui.inspector).toContain("256 elements, 512 B [0, 0, :, :]");
  // Tiles 0, 7 and 14 share a colour. With tile 1 pointed at, none of them is lit.
  await eventually(() => ui.pixelsOf(ui.tensor, FIRST_TILE_COLOUR)).toBeGreaterThan(1000);
  await tilesOf(ui).press("ArrowRight");
  await eventually(() => ui.pixelsOf(ui.tensor, FIRST_TILE_COLOUR)).toBe(0);
  await pressAll(tilesOf(ui), "Shift+ArrowRight", "Shift+ArrowDown");
  await textOf(ui.inspector).toMatch(/Tiles 1–2, 5–6 .*1,024 elements, 2,048 B \[0, 1, :, :\]/);
  await ui.page.keyboard.press("Escape");

  const step = session.inspect({ kind: "steps" }).find(({ exchangeBytes }) => exchangeBytes > 0);
  for (let at = 0; at <= step.index; at++) await ui.press("Next step");
  const { from, to, bytes } = session.inspect({ kind: "transfers", step: step.index });
  const rows = Array.from(from, (tile, pair) => `Tile ${tile} to ${to[pair]} ${bytes[pair]} B`);
  await textOf(ui.inspector.getByRole("table", { name: "Transfers" })).toBe(rows.join(" "));
  await textOf(ui.chip).toContain(`${rows.length} arrows`);
  await textOf(ui.inspector).toContain(step.sentence);
  await textOf(ui.inspector).toContain(`Slowest Tile ${step.slowestTile}`);

  await ui.show("Values");
  await textOf(ui.tensor).toMatch(/y float16 .* standard deviation 1 Not yet computed/);
  expect(await ui.violations()).toEqual([]);
  await ui.tensor.getByRole("button", { name: /^step \d/ }).click();
  await textOf(ui.tensor).not.toContain("Not yet computed");
});

test("position and zoom outlast a change of mode, and axes can be moved", async () => {
  const ui = await visit();
  const { width, height } = await gridOf(ui).boundingBox();
  const position = { x: width * 0.3, y: height * 0.65 };
  const pointedAt = async () => (await ui.readout("Element").innerText()).match(/^x\[.*?\]/)?.[0];
  await gridOf(ui).click({ position });
  await textOf(tileReadout(ui)).toBe("Tile 10, 256 elements");
  const element = await pointedAt();

  await ui.press("Zoom in on the tensor");
  await ui.press("Zoom in on the tensor");
  await ui.page.keyboard.press("Escape");
  await ui.press("Tensor x");
  await ui.show("Error");
  await ui.report("Memory");
  await ui.report("Tensor");
  await gridOf(ui).hover({ position: { x: width / 2, y: (height + 15) / 2 } });
  await eventually(pointedAt).toBe(element);

  await ui.press("Axes");
  await ui.choose("Axis 1", "Columns");
  await ui.choose("Axis 0", "One index at a time");
  await ui.page.keyboard.press("Escape");
  await ui.press("Next on axis 0");
  await pressAll(gridOf(ui), "ArrowRight", "ArrowRight", "ArrowDown");
  await textOf(ui.readout("Element")).toMatch(/^x\[1, 2, 1, 0\] = \S+, tile 10 /);
  await ui.type("Element", "0, 7, 0, 0");
  await eventually(() => ui.field("Index on axis 0").inputValue()).toBe("0");

  await ui.press("Axes");
  await ui.field("Flat").check();
  await ui.page.keyboard.press("Escape");
  await gridOf(ui).press("ArrowRight");
  await textOf(ui.readout("Element")).toMatch(/^x\[0, 7, 0, 1\] = \S+, tile 7 /);
  await textOf(ui.tensor).not.toContain("Index on axis");
});

test("each colouring of the chip holds the API's figures, and can be exported", async () => {
  const ui = await visit();
  const session = compile(example("group-norm"));
  const { memory } = session.profile();
  const activity = session.inspect({ kind: "activity" });
  const shown = () =>
    ui.chip
      .locator("tbody td:nth-child(2)")
      .allInnerTexts()
      .then((cells) => cells.map(figure));
  await ui.chip.getByRole("button", { name: "Table" }).click();
  for (const [label, amounts] of Object.entries({
    "Tensor’s bytes": session.inspect({ kind: "tensor", tensor: "x" }).elements.map((n) => 2 * n),
    "Peak memory": memory.bytesByTile,
    "Memory at this step": session.inspect({ kind: "memory", step: memory.peakStep }).bytes,
    Overflows: new Array(16).fill(0),
    Cycles: activity.cycles,
    "Bytes received": activity.receivedBytes,
    "Bytes sent": activity.sentBytes,
  })) {
    await colourBy(ui, label);
    await eventually(shown).toEqual([...amounts]);
  }
  expect(csvColumn(await exported(ui, "Chip", "Table (CSV)"))).toEqual([...activity.sentBytes]);

  await ui.press("Pin");
  await ui.type("Shape", "2, 8, 16, 32");
  await colourBy(ui, "B − A");
  const wider = example("group-norm");
  wider.tensors[0].shape = [2, 8, 16, 32];
  const after = compile(wider).profile().memory.bytesByTile;
  await eventually(shown).toEqual(after.map((bytes, tile) => bytes - memory.bytesByTile[tile]));
  await ui.chip.getByRole("button", { name: "Table" }).click();
  expect(String((await exported(ui, "Chip", "Picture (PNG)")).subarray(1, 4))).toBe("PNG");

  await colourBy(ui, "Selection");
  await ui.button("Op group_norm").press("Enter");
  await textOf(ui.chip).toContain("Estimated cycles in group_norm");
  await ui.report("Memory");
  await textOf(ui.chip).toContain("Peak memory:");
});

test("among 1,472 tiles the full one is crossed, and any share can be seen", async () => {
  const ui = await visit();
  await ui.openExample("A tile out of memory");
  await ui.type("Go to tile", "733");
  await textOf(tileReadout(ui)).toMatch(/^Tile 733, .*over the limit$/);
  await eventually(() => ui.pixelsOf(ui.chip, ALARM_COLOUR)).toBeGreaterThan(20);
  await ui.report("Tensor");
  await textOf(ui.tensor).toContain("w float32 [512, 512]: on 1 tile");

  // x has about three tiles to a row, and about three rows to a pixel.
  await ui.press("Tensor x");
  for (const tile of ["700", "703", "706"]) {
    await ui.type("Go to tile", tile);
    await eventually(() => ui.pixelsOf(ui.tensor, TEXT_COLOUR)).toBeGreaterThan(100);
    await ui.type("Go to tile", "");
    await eventually(() => ui.pixelsOf(ui.tensor, TEXT_COLOUR)).toBe(0);
  }

  const { x, y, width, height } = await tilesOf(ui).boundingBox();
  await ui.drag(tilesOf(ui), { x: x + width + 5, y: y + height + 5 });
  await textOf(ui.inspector).toMatch(/Tiles \d+ … 1471 \d+ tiles hold/);
  const swept = Number.parseInt(await tileReadout(ui).innerText(), 10);
  await tilesOf(ui).click({ position: { x: 60, y: 20 }, modifiers: ["Shift"] });
  await textOf(ui.inspector).toContain(`${swept + 1} tiles hold`);
  expect(await ui.violations()).toEqual([]);
});

test("an overflow shows in values, histogram and errors, also when it saturates", async () => {
  const ui = await visit();
  await ui.openExample("A float16 overflow");
  await textOf(ui.chip).toContain("Overflows: 1 overflow, on tile 3 alone");
  await ui.report("Tensor");
  await ui.press("Tensor sq");
  await ui.press("Histogram");
  await textOf(ui.tensor).toContain("1 value beyond the limit");
  await pressAll(ui.tensor.getByRole("application", { name: /^Histogram/ }), "End", "Enter");
  await gridOf(ui).focus();
  await textOf(ui.readout("Element")).toBe(
    "sq[3, 40] = ∞ (infinite), tile 3 90,000 in float64, limit 65,504, operands 300 and 300",
  );
  expect(await ui.violations()).toEqual([]);
  await ui.press("Histogram");

  await ui.press("Tensor y");
  await ui.show("Error");
  await textOf(ui.tensor).toMatch(/64 not finite, the rest within (0\.001\d*|\S+e-4) of float64/);
  expect(await ui.tensor.innerText()).not.toContain("generated");
  await ui.setNumerics("Overflow", "saturate");
  await ui.press("Go to worst");
  await textOf(ui.readout("Element")).toMatch(
    /^y\[3, 40\] = 6\.605\d, tile \d+ 7\.17[45]\d* in float64/,
  );

  const session = compile(example("float16-overflow"), { overflow: "saturate" });
  session.run({}, { precision: true });
  const window = { rowAxes: [0], columnAxes: [1], maxWidth: 64, maxHeight: 4 };
  const ulps = session.inspect({ kind: "values", tensor: "y", window, of: "ulps" }).data;
  await ui.choose("Measure", "Ulps");
  await textOf(ui.tensor).toMatch(/within \S+ ulps/);
  const table = await exported(ui, "Tensor", "Table (CSV)");
  expect(csvColumn(table)).toEqual([...ulps]);
  expect(csvColumn(table, 4)).toEqual(ownersOf(session, "y"));
});

test("a histogram has a random op's expected counts, and is brushed by keyboard", async () => {
  const ui = await visit();
  const file = example("random-normal");
  const session = compile(file);
  session.run(inputsOf(file), { watch: ["a"] });
  const { histogram } = session.inspect({ kind: "statistics", tensor: "a", bins: 48 });
  await ui.openExample(file.ui.title);
  await ui.press("Tensor a");
  await textOf(ui.tensor).toContain("a float32");
  const table = await exported(ui, "Tensor", "Table (CSV)");
  expect(csvColumn(table, 2)).toEqual([...histogram]);
  for (const [bar, likely] of csvColumn(table).entries()) {
    expect(Math.abs(histogram[bar] - likely)).toBeLessThan(4 * Math.sqrt(likely) + 1);
  }

  const opaquePixels = () =>
    gridOf(ui).evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((alpha, at) => at % 4 === 3 && alpha === 255).length;
    });
  const all = await opaquePixels();
  const bars = ui.tensor.getByRole("application", { name: /^Histogram/ });
  await pressAll(bars, "Home", "PageDown", "PageDown", "Shift+ArrowRight", "Shift+ArrowRight");
  await bars.blur();
  const lit = histogram[10] + histogram[11] + histogram[12];
  await textOf(ui.readout("Histogram")).toBe(`${grouped(lit)} elements lit, in 3 bars`);
  await eventually(opaquePixels).toBeLessThan(all / 4);
  expect(await opaquePixels()).toBeGreaterThan(lit);
});

test("one NaN among ten million shows unzoomed, in a tensor that the run did not keep", async () => {
  const ui = await visit();
  await ui.open(
    "one-nan",
    graphFile({
      tensors: [{ name: "x", kind: "input", dtype: "float32", shape: [2500, 4000] }],
      ops: [
        { op: "div", inputs: { lhs: "x", rhs: "x" }, outputs: ["y"] },
        { op: "mul", inputs: { lhs: "y", rhs: "x" }, outputs: ["z"] },
      ],
      outputs: ["z"],
      ui: { mode: "error", data: { x: { kind: "ramp", start: -1234567, step: 1 } } },
    }),
  );
  await textOf(ui.tensor).toContain("on generated data");
  await ui.show("Values");
  await ui.press("Tensor y");
  await textOf(ui.tensor).toContain("y float32 [2500, 4000]: 1 NaN among 10,000,000 values");
  await eventually(() => ui.pixelsOf(ui.tensor, ALARM_COLOUR)).toBeGreaterThanOrEqual(9);
});
