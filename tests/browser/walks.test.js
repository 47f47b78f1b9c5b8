// Three people's ways through the whole page. The figures on it are compared with the package's.

import path from "node:path";
import { generateTensor, readTensor, writeNpy } from "tilescope";
import { expect, test } from "vitest";
import { ALARM_COLOUR } from "../../www/src/lib/palettes.ts";
import { formatError } from "../../www/src/state/findings.ts";
import { tilescopeJson } from "../node/support/cli.js";
import { folderWith } from "../node/support/folders.js";
import { setUpBrowser } from "./support/browser.js";
import { exported, linkOf, reload } from "./support/editors.js";
import { eventually, figure, textOf } from "./support/playground.js";
import { compile, graphFile, grouped, inputsOf, readExample } from "./support/reference.js";

const visit = setUpBrowser();

const RING_COLOUR = [0x17, 0x1b, 0x22];

const answers = (ui) => ui.verdict.getByRole("button");
const saved = async (ui, name) => readTensor((await exported(ui, `Tensor ${name} as .npy`)).bytes);
const fact = async (ui, name) =>
  Number(
    await ui.tensor
      .locator(`dt:text-is("${name}") + dd`)
      .innerText()
      .then((text) => text.replace("−", "-")),
  );
const largestDifference = (a, b) => Math.max(...a.map((value, at) => Math.abs(value - b[at])));

/** The box around a pane's pixels of one colour, in shares of its canvas. */
const extentOf = (pane, colour) =>
  pane.locator("canvas").evaluate((canvas, wanted) => {
    const { data, width, height } = canvas
      .getContext("2d")
      .getImageData(0, 0, canvas.width, canvas.height);
    const box = { left: 1, right: 0, top: 1, bottom: 0 };
    for (let pixel = 0; pixel < width * height; pixel++) {
      if (!wanted.every((channel, offset) => data[4 * pixel + offset] === channel)) continue;
      const [x, y] = [(pixel % width) / width, Math.floor(pixel / width) / height];
      Object.assign(box, { left: Math.min(box.left, x), right: Math.max(box.right, x) });
      Object.assign(box, { top: Math.min(box.top, y), bottom: Math.max(box.bottom, y) });
    }
    return box;
  }, colour);

test("a student's first visit", async () => {
  const file = JSON.parse(readExample("group-norm.json"));
  const session = compile(file);
  const { y } = session.run(inputsOf(file));
  const ui = await visit();
  const { keyboard } = ui.page;

  // Something is there before any click.
  await ui.button("Op group_norm").waitFor();
  expect(await ui.field("Tiles").inputValue()).toBe("16");
  await textOf(answers(ui).first()).toMatch(/^Fits/);
  await textOf(ui.tensor).toContain("x float16 [2, 8, 16, 16]: on 16 tiles, 256 elements each");

  // An element leads to its tile: the third of the third row.
  await ui.type("Element", "1, 2, 3, 4");
  await textOf(ui.readout("Element")).toMatch(/^x\[1, 2, 3, 4\] = \S+, tile 10 /);
  await eventually(async () =>
    Object.values(await extentOf(ui.chip, RING_COLOUR)).map((edge) => Math.round(4 * edge)),
  ).toEqual([2, 3, 2, 3]);

  // A tile leads to its share.
  await ui.type("Go to tile", "0");
  await textOf(ui.inspector).toContain("256 elements, 512 B [0, 0, :, :]");
  await keyboard.press("Escape");

  // The first exchange: its sentence, its arrows and its table.
  const step = session.inspect({ kind: "steps" }).find(({ kind }) => kind === "exchange");
  for (let at = 0; at <= step.index; at++) await ui.press("Next step");
  await textOf(ui.readout("Step")).toMatch(/240 B of moments partials move to 1 tile/);
  const { from, to, bytes } = session.inspect({ kind: "transfers", step: step.index });
  const pairs = Array.from(from, (tile, pair) => `Tile ${tile} to ${to[pair]} ${bytes[pair]} B`);
  await textOf(ui.inspector.getByRole("table", { name: "Transfers" })).toBe(pairs.join(" "));
  await textOf(ui.chip).toContain(`${pairs.length} arrows`);
  await keyboard.press("Escape");

  await ui.press("Tensor y");
  await ui.show("Values");
  await eventually(() => fact(ui, "Std dev")).toBeCloseTo(1, 2);
  expect(await fact(ui, "Mean")).toBeCloseTo(0, 2);

  // One tile needs no exchange, and gives the same y but for the last place of a float16 near 4.
  await ui.type("Tiles", "1");
  await textOf(answers(ui).nth(2)).toMatch(/^0 B exchanged/);
  expect(largestDifference((await saved(ui, "y")).data, y.data)).toBeLessThanOrEqual(2 ** -8);
  await ui.press("Undo");
  await textOf(answers(ui).nth(2)).toMatch(`${session.profile().exchangeBytes} B exchanged`);
  expect(await ui.field("Tiles").inputValue()).toBe("16");

  await ui.press("Op group_norm");
  await ui.type("num_groups", "3");
  await textOf(ui.problems).toMatch(/(?=.*\b8 channels)(?=.*\b3 groups)/);
  await textOf(ui.verdict).toContain("Out of date");
  await ui.press("Undo");
  await textOf(ui.problems).toBe("Problems 0");
  await textOf(ui.verdict).not.toContain("Out of date");

  // By keyboard alone.
  const offered = ui.page.locator("[role=menuitem][data-focused]");
  const focused = () => ui.page.evaluate(() => document.activeElement.ariaLabel);
  while (!/^(Op|Tensor) /.test(await focused())) await keyboard.press("Tab");
  await keyboard.press("Home");
  for (const node of ["Op group_norm", "Tensor y"]) {
    await keyboard.press("ArrowDown");
    await eventually(focused).toBe(node);
  }
  await keyboard.press("a");
  await eventually(focused).toBe("Search ops");
  await keyboard.type("mul");
  await textOf(offered).toMatch(/^mul\b/);
  await keyboard.press("Enter");
  await eventually(focused).toBe("Op mul");
  await keyboard.press("w");
  await textOf(offered).toMatch(/^y to rhs of mul\b/);
  await keyboard.press("Enter");
  await textOf(ui.tensor).toMatch(/mul_out float16 \[2, 8, 16, 16\]: mean 1\b/);

  // A link holds all of it, and so does this browser.
  await ui.type("Element", "1, 2, 3, 4");
  const square = await saved(ui, "mul_out");
  expect(square.data[2612]).toBeCloseTo(y.data[2612] ** 2, 2);
  const graph = await ui.save();
  const friend = await visit({ address: await linkOf(ui) });
  await reload(ui);
  for (const page of [friend, ui]) {
    await textOf(page.readout("Element")).toMatch(/^mul_out\[1, 2, 3, 4\] = /);
    expect(await page.tensor.getByRole("radio", { name: "Values" }).isChecked()).toBe(true);
    expect(await page.save()).toBe(graph);
    expect(await saved(page, "mul_out")).toEqual(square);
    expect(await page.violations()).toEqual([]);
  }
});

test("an IPU engineer with a full tile", async () => {
  const matrix = (name, mapping) => ({
    name,
    kind: "input",
    dtype: "float32",
    shape: [512, 512],
    mapping,
  });
  const withMapping = (mapping) =>
    graphFile({
      tensors: [matrix("x", { kind: "linear" }), matrix("w", mapping)],
      ops: [{ op: "scaled_add", inputs: { X: "x", Y: "w" }, outputs: ["y"] }],
      outputs: ["y"],
    });
  const file = withMapping({ kind: "tile", tile: 733 });
  const sessions = [compile(file), compile(withMapping({ kind: "linear" }))];
  const [full, spread] = sessions.map((session) => session.profile());
  const ui = await visit();

  await ui.open("full-tile", file);
  await textOf(answers(ui).first()).toMatch(
    /^Does not fit: tile 733 needs 1\.0\d* MiB of 624 KiB, unbalanced/,
  );
  await textOf(answers(ui).last()).toMatch(/^Not run/);

  // The verdict opens its evidence. One tile is crossed: the 30th of the 12th row.
  await answers(ui).first().click();
  await textOf(ui.openTab).toBe("Memory");
  const memory = await ui.report("Memory");
  await textOf(memory).toMatch(/^Unbalanced: tile 733 .* w is 409,600 B over/);
  await eventually(() => ui.pixelsOf(memory, ALARM_COLOUR)).toBeGreaterThan(0);
  await eventually(() => ui.pixelsOf(ui.chip, ALARM_COLOUR)).toBeGreaterThan(0);
  const { left, right, top, bottom } = await extentOf(ui.chip, ALARM_COLOUR);
  expect(right - left).toBeLessThan(0.1);
  expect((left + right) / 2).toBeCloseTo(29.5 / 64, 0.8);
  expect((top + bottom) / 2).toBeCloseTo(11.5 / 23, 1);

  const rows = await ui.rows("Variables on tile 733");
  expect([rows[0][0], rows[0][2]]).toEqual(["w", "1,048,576 B"]);
  expect(rows.reduce((sum, row) => sum + figure(row[2]), 0)).toBe(full.memory.bytesByTile[733]);
  expect(await ui.violations()).toEqual([]);

  await memory.getByRole("button", { name: "w", exact: true }).click();
  await ui.graph.getByRole("button", { name: "Tensor w", pressed: true }).waitFor();
  await textOf(await ui.report("Tensor")).toContain("w float32 [512, 512]: on 1 tile");
  await textOf(await ui.report("Liveness")).toContain("w is live at the peak");
  await textOf(await ui.report("Exchange")).toMatch(/^Tile 733 is the top sender/);
  await textOf(await ui.report("Trace")).toContain("The longest step on the chip is an exchange");

  await ui.press("Pin");
  await ui.choose("Mapping", "Linear");
  await textOf(ui.verdict).toMatch(/^Fits .* −1,023 KiB vs A/);
  const compare = await ui.report("Compare");
  expect(await ui.rows("Changes")).toEqual([["Mapping of w", "all on tile 733", "linear"]]);
  for (const [name, [a, b]] of Object.entries({
    "Fullest tile": [full.memory.maxTileBytes, spread.memory.maxTileBytes],
    "Estimated cycles": [full.cycles.total, spread.cycles.total],
    "Sent by tile 733": sessions.map(
      (session) => session.inspect({ kind: "activity" }).sentBytes[733],
    ),
  })) {
    await eventually(() => ui.totals(name)).toEqual([a, b]);
    expect(b).toBeLessThan(a);
  }

  await ui.press("Run A anyway");
  await textOf(compare).toContain("identical bits");
  expect(await ui.violations()).toEqual([]);

  // The exports, outside the page.
  const folder = folderWith({ "graph.json": (await exported(ui, "Graph")).bytes });
  const compiled = await tilescopeJson(["compile", path.join(folder, "graph.json")]);
  const profile = JSON.parse((await exported(ui, "Profile")).bytes);
  expect(compiled.json.memory.bytesByTile).toEqual(profile.memory.bytesByTile);
  expect(profile.memory.bytesByTile).toEqual(spread.memory.bytesByTile);
  const { traceEvents } = JSON.parse((await exported(ui, "Trace")).bytes);
  const slices = traceEvents.filter(({ ph }) => ph === "X");
  const overlap = (a, b) =>
    a.tid === b.tid && a.ts < b.ts && b.ts < a.ts + a.dur && a.ts + a.dur < b.ts + b.dur;
  expect(slices.length).toBeGreaterThan(spread.stepCount);
  expect(slices.filter((a) => slices.some((b) => overlap(a, b)))).toEqual([]);

  await ui.press("Tensor y");
  const fitting = await saved(ui, "y");
  await ui.press("Pin");
  await ui.press("Undo");
  await textOf(compare).toContain("B has not run");
  await textOf(answers(ui).first()).toMatch(/^Does not fit: tile 733/);
  await ui.press("Run anyway");
  await textOf(answers(ui).last()).toMatch(/^No overflow/);
  expect(
    Buffer.from((await saved(ui, "y")).data.buffer).equals(Buffer.from(fitting.data.buffer)),
  ).toBe(true);
  await textOf(compare).toContain("identical bits");
  expect(await ui.violations()).toEqual([]);
  await ui.press("Unpin");
  await textOf(ui.verdict).not.toContain(" A");
});

test("an ML engineer with NaN", async () => {
  const [weight, bias] = [1, 0].map((value) => ({
    kind: "variable",
    dtype: "float16",
    shape: [64],
    data: Array(64).fill(value),
  }));
  const file = graphFile({
    tensors: [
      { name: "x", kind: "input", dtype: "float16", shape: [4, 64] },
      { name: "weight", ...weight },
      { name: "bias", ...bias },
    ],
    ops: [
      { op: "mul", inputs: { lhs: "x", rhs: "x" }, outputs: ["sq"] },
      { op: "layer_norm", inputs: { t: "sq", weight: "weight", bias: "bias" }, outputs: ["y"] },
    ],
    outputs: ["y"],
    session: { tiles: 16 },
  });
  const row = generateTensor(
    { dtype: "float16", shape: [64] },
    { kind: "ramp", start: 2, step: 2 },
  );
  const x = {
    dtype: "float16",
    shape: [4, 64],
    data: Array(4)
      .fill([...row.data])
      .flat()
      .with(232, 300),
  };
  const ui = await visit();
  function errorOfY(session) {
    session.run({ x }, { precision: true });
    const { tensors } = session.inspect({ kind: "precision" });
    return formatError(tensors.find(({ name }) => name === "y").error);
  }
  const readout = async (tensor) => {
    await ui.report("Tensor");
    await ui.press(`Tensor ${tensor}`);
    await ui.type("Element", "3, 40");
    await textOf(ui.readout("Element")).toMatch(/in float64/);
    const [, value, exact] = /= ([\d.]+), tile \d+\s+([\d.]+) in float64/.exec(
      await ui.readout("Element").innerText(),
    );
    return [Number(value), Number(exact)];
  };

  await ui.open("model", file);
  await ui.chooseFiles({ "x.npy": writeNpy(x) });
  await ui.setNumerics("Overflow", "infinity");
  await textOf(answers(ui).last()).toMatch(/^y has 64 NaN origin: mul, 1 overflow/);

  await answers(ui).last().click();
  await textOf(ui.openTab).toBe("Precision");
  const rows = new Map(
    (await ui.rows("Precision by tensor")).map(([name, ...rest]) => [name, rest]),
  );
  expect(rows.get("sq").slice(0, 4)).toEqual(["mul", "origin", "∞", "1"]);
  expect(rows.get("y").slice(0, 6)).toEqual(["layer_norm", "inherits", "∞", "0", "0", "64"]);
  expect(await ui.violations()).toEqual([]);

  await ui.press("Go to element");
  const { tile } = compile(file).inspect({ kind: "element", tensor: "sq", index: [3, 40] });
  await textOf(ui.readout("Element")).toBe(
    `sq[3, 40] = ∞ (infinite), tile ${grouped(tile)} 90,000 in float64, limit 65,504, operands 300 and 300`,
  );
  await ui.press("Histogram");
  await textOf(ui.tensor).toContain("1 value beyond the limit");
  await ui.press("Histogram");
  await ui.press("Tensor y");
  const spoilt = (await saved(ui, "y")).data;
  expect([...spoilt].map(Number.isNaN)).toEqual(Array.from(spoilt, (_, at) => at >= 3 * 64));
  await ui.show("Error");
  await textOf(ui.tensor).toMatch(/64 not finite, the rest within \S+ of float64/);
  expect(Number(/within (\S+) of/.exec(await ui.tensor.innerText())[1])).toBeLessThan(0.002);

  // Saturation hides the NaN, but not the overflow.
  await ui.setNumerics("Overflow", "saturate");
  const saturating = compile(file, { overflow: "saturate" });
  await textOf(answers(ui).last()).toMatch(
    `1 overflow in mul no NaN, but y is off by ${errorOfY(saturating)}`,
  );
  expect(await readout("y")).toEqual([expect.closeTo(6.605, 2.5), expect.closeTo(7.175, 2.5)]);

  await ui.press("Pin");
  await (await ui.report("Precision"))
    .getByRole("button", { name: "Compute in float32 from here" })
    .click();
  await textOf(answers(ui).last()).toMatch(/^No overflow/);
  expect(Math.abs((await readout("y"))[0] - 7.175)).toBeLessThan(0.005);

  const graph = await ui.save();
  const sessions = [saturating, compile(graph)];
  const profiles = sessions.map((session) => session.profile());
  await textOf(await ui.report("Compare")).toContain("error against float64 is lower in B");
  expect((await ui.rows("Outputs"))[0].slice(3)).toEqual(sessions.map(errorOfY));
  expect(await ui.totals("Fullest tile")).toEqual(
    profiles.map(({ memory }) => memory.maxTileBytes),
  );
  expect(await ui.totals("Estimated cycles")).toEqual(profiles.map(({ cycles }) => cycles.total));

  const { y } = sessions[1].run({ x });
  expect(await saved(ui, "y")).toEqual(y);
  await ui.chooseFiles({ "x.npy": writeNpy(x).subarray(0, 300) });
  await textOf(ui.alert).toMatch(/x\.npy.*512 bytes.*172/);
  expect(await ui.save()).toBe(graph);
  expect(await saved(ui, "y")).toEqual(y);
  expect(await ui.violations()).toEqual([]);
});
