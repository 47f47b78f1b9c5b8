// Several IPUs in the page. Its figures are compared with the package's.

import { load, readTensor } from "tilescope";
import { expect, test } from "vitest";
import { ALARM_COLOUR, parseColour } from "../../www/src/lib/palettes.ts";
import { expectClose } from "../node/support/close.js";
import { setUpBrowser } from "./support/browser.js";
import { exported, linkOf, openEditor } from "./support/editors.js";
import { eventually, figure, textOf } from "./support/playground.js";
import {
  compile,
  example,
  graphFile,
  grouped,
  inputsOf,
  readExample,
} from "./support/reference.js";

const visit = setUpBrowser();

const UNCALIBRATED = "No published figure stands behind this estimate.";

const valuesOf = async (ui, name) =>
  readTensor((await exported(ui, `Tensor ${name} as .npy`)).bytes);
const opField = (ui, name) => ui.inspector.getByLabel(name, { exact: true });
const badges = (ui) => textOf(ui.graph.locator(".ipu-badge"));

async function colourOf({ page }, property) {
  const read = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
  return parseColour(await page.evaluate(read, property));
}

async function showIpus(ui) {
  await (await ui.report("Memory")).getByRole("radio", { name: "IPUs" }).click();
  return ui.rows("IPUs");
}

/** x, a matmul and a relu, on 16 tiles. */
const twoOps = (session) =>
  graphFile({
    tensors: [
      { name: "x", kind: "input", dtype: "float32", shape: [32, 64] },
      { name: "w", kind: "input", dtype: "float32", shape: [64, 64] },
    ],
    ops: [
      { op: "matmul", inputs: { lhs: "x", rhs: "w" }, outputs: ["h"] },
      { op: "relu", inputs: { t: "h" }, outputs: ["y"] },
    ],
    outputs: ["y"],
    session: { tiles: 16, ...session },
    ui: { data: { x: { kind: "normal", seed: 1 }, w: { kind: "normal", seed: 2 } } },
  });

test("a model that does not fit one IPU is given four, fits, and gives the API's outputs", async () => {
  const wider = String(readExample("four-ipus.json")).replaceAll("288", "1280");
  const file = { ...JSON.parse(wider), session: { tiles: 64, ipus: 4 } };
  const session = compile(file);
  const profile = session.profile();
  const ui = await visit();
  await ui.open("large", { ...file, session: { tiles: 64 }, ui: { data: file.ui.data } });
  await textOf(ui.verdict).toMatch(/^Does not fit/);
  await ui.verdict.getByRole("button").first().click();
  await eventually(() => ui.pixelsOf(ui.chip, ALARM_COLOUR)).toBeGreaterThan(0);
  await ui.press("Try 2 IPUs");
  expect(await ui.field("IPUs").inputValue()).toBe("2");

  await ui.choose("IPUs", "4");
  await textOf(ui.verdict).toMatch(/^Fits on 4 IPUs/);
  await textOf(ui.verdict).toContain(`≈ ${grouped(profile.cycles.total)} cycles`);
  await eventually(() => ui.pixelsOf(ui.chip, ALARM_COLOUR)).toBe(0);
  await ui.press("Run");
  const y = await valuesOf(ui, "y");
  const inputs = inputsOf(file);
  expect(y.data).toEqual(session.run(inputs).y.data);
  const alone = compile(file, { ipus: 1, allowOutOfMemory: true });
  expectClose(y, alone.run(inputs).y, { rtol: 1e-4, atol: 1e-5 }, "y");

  const tiles = await ui.table(ui.chip);
  expect(tiles.map(([, ipu, bytes]) => [Number(ipu), figure(bytes)])).toEqual(
    Array.from(profile.memory.bytesByTile, (bytes, tile) => [Math.floor(tile / 64), bytes]),
  );
  expect((await showIpus(ui)).map((row) => [row[0], figure(row[1]), figure(row[5])])).toEqual(
    profile.ipus.map(({ ops, cycles }, ipu) => [`IPU ${ipu}`, ops, cycles]),
  );
  await ui.press("IPU 2");
  await textOf(ui.inspector).toContain("Tiles 128–191 (IPU 2)");
  expect(await ui.violations()).toEqual([]);

  const reader = await visit({ address: await linkOf(ui) });
  await textOf(reader.verdict).toMatch(/^Fits on 4 IPUs/);
  await ui.press("Undo");
  await textOf(ui.verdict).toMatch(/^Fits on 2 IPUs/);
});

test("an op is placed by hand, its missing copy is mended, and the link is in the trace", async () => {
  const file = twoOps();
  const { y } = compile(file).run(inputsOf(file));
  const ui = await visit();
  await ui.open("by hand", file);
  await ui.press("Op relu");
  await opField(ui, "IPU").selectOption("1");
  await textOf(ui.problems).toMatch(/^Problems 1.*"h".*"y".*different IPUs, 0 and 1/);
  await textOf(ui.inspector).toContain("different IPUs");
  expect(await ui.button("Op relu").getAttribute("title")).toContain("different IPUs");
  expect(await ui.field("IPUs").inputValue()).toBe("2");
  expect(await ui.violations()).toEqual([]);

  await ui.problems.getByRole("button", { name: "Add the missing copy" }).click();
  await textOf(ui.verdict).toMatch(/^Fits on 2 IPUs/);
  await badges(ui).toBe("IPU 0 to IPU 1 IPU 1");
  await ui.settled();
  expect((await valuesOf(ui, "y")).data).toEqual(y.data);

  const session = compile(await ui.save());
  const link = session.inspect({ kind: "steps" }).find(({ kind }) => kind === "link");
  const trace = await ui.report("Trace");
  await textOf(trace).toContain(`Links take ≈ ${grouped(link.cycles)} cycles`);
  const green = await colourOf(ui, "--link");
  await eventually(() => ui.pixelsOf(trace, green)).toBeGreaterThan(0);
  await ui.press("Op ipu_copy");
  await ui.inspector.getByRole("button", { name: `step ${link.index + 1}`, exact: true }).click();
  await textOf(ui.readout("Step")).toContain(`link on IPUs 0–1: ${link.sentence}`);
  await textOf(ui.inspector).toContain("Over links 8 KiB");
  await textOf(ui.chip).toMatch(/\d+ arrows|Select a tile for arrows/);

  const exchange = await ui.report("Exchange");
  await exchange.getByText("Over the links").click();
  expect(await ui.rows("Link transfers")).toEqual([
    [`${link.index + 1}`, "h", "0, 1", grouped(link.cycles), `${grouped(link.linkBytes)} B`],
  ]);
  expect(await ui.violations()).toEqual([]);
});

test("copies are added from the palette, and new ops go where their operands are", async () => {
  const ui = await visit();
  await ui.open("palette", twoOps());
  await ui.press("Tensor y");
  for (const op of ["ipu_copy", "io_tile_copy", "abs"]) await ui.add(op);
  await textOf(ui.verdict).toMatch(/^Fits on 2 IPUs/);
  expect(await opField(ui, "IPU").inputValue()).toBe("1");
  expect(await opField(ui, "Tile set").inputValue()).toBe("io");
  const frame = await colourOf(ui, "--io");
  await eventually(() => ui.pixelsOf(ui.chip, frame)).toBeGreaterThan(0);
  await ui.type("Go to tile", "31");
  await textOf(ui.readout("Tile")).toMatch(/^Tile 31 \(IPU 1, I\/O\)/);

  // From IPU 1's I/O tiles to IPU 0's takes three copies, of which none exists.
  await opField(ui, "IPU").selectOption("0");
  await ui.inspector.getByRole("button", { name: "Add the missing copy" }).click();
  await textOf(ui.problems).toMatch(/^Problems 0/);
  await ui.settled();
  const { cycles, ops } = compile(await ui.save()).profile();
  expect(ops.slice(-4).map(({ op }) => op)).toEqual([
    "io_tile_copy",
    "ipu_copy",
    "io_tile_copy",
    "abs",
  ]);
  await textOf(ui.verdict).toContain(`≈ ${grouped(cycles.total)} cycles`);
  const script = await openEditor(ui, "JavaScript");
  await textOf(script.box).toContain("ioTiles(");
});

test("the automatic split's copies can be selected, and the split can be kept", async () => {
  const file = twoOps({ ipus: 2 });
  const session = compile(file);
  const { ops, cycles } = session.profile();
  const copy = ops.find(({ op }) => op === "ipu_copy");
  const ui = await visit();
  await ui.open("split", file);
  await badges(ui).toBe("IPU 0 IPU 1");
  await (await ui.report("Ops")).getByRole("button", { name: copy.name }).click();
  await textOf(ui.inspector).toMatch(/Added by the automatic split.*Copies to IPU 1/);
  await ui.inspector.getByRole("button", { name: "h_c1" }).click();
  await textOf(ui.inspector).toMatch(/Tensor h_c1.*\[32, 64\].*On IPU 1/);
  for (const report of ["Memory", "Liveness", "Trace", "Exchange", "Precision"]) {
    await (await ui.report(report)).getByRole("figure").first().waitFor();
  }
  await ui.report("Tensor");
  session.run(inputsOf(file), { watch: ["h"] });
  expect((await valuesOf(ui, "h_c1")).data).toEqual(session.value("h").data);

  await ui.press("Op relu");
  await ui.press("Keep this split");
  await badges(ui).toBe("IPU 0 to IPU 1 IPU 1");
  const kept = load(await ui.save()).toJSON();
  expect(kept.ops.map(({ op, ipu = 0 }) => [op, ipu])).toEqual([
    ["matmul", 0],
    ["ipu_copy", 0],
    ["relu", 1],
  ]);
  await textOf(ui.verdict).toContain(`≈ ${grouped(cycles.total)} cycles`);
});

test("the keys walk each IPU's own lane of the trace, and cross the chip's blocks", async () => {
  const steps = compile(example("pipeline")).inspect({ kind: "steps" });
  const ui = await visit();
  await ui.openExample("A pipeline placed by hand");
  const plot = (await ui.report("Trace")).getByRole("application");
  for (const key of ["ArrowUp", "ArrowUp", "ArrowDown", "ArrowDown"]) await plot.press(key);
  for (const [at, { index }] of steps.filter(({ ipus }) => ipus.includes(1)).entries()) {
    await plot.press(at === 0 ? "Home" : "ArrowRight");
    await textOf(ui.readout("Trace")).toMatch(new RegExp(`^Step ${index + 1},`));
  }

  await ui.type("Go to tile", "3");
  const chip = ui.chip.getByRole("application");
  for (const key of ["ArrowRight", "Enter"]) await chip.press(key);
  await textOf(ui.inspector).toContain("Tile 16 (IPU 1)");
});

test("4 GB of weights with no data are split over full Mk2s from their shapes", async () => {
  const layers = Array.from({ length: 32 }, (_, layer) => layer);
  const file = graphFile({
    tensors: [
      { name: "h0", kind: "input", dtype: "float16", shape: [16, 8192] },
      ...layers.map((at) => ({
        name: `w${at}`,
        kind: "variable",
        dtype: "float16",
        shape: [8192, 8192],
      })),
    ],
    ops: layers.map((at) => ({
      op: "matmul",
      inputs: { lhs: `h${at}`, rhs: `w${at}` },
      outputs: [`h${at + 1}`],
    })),
    outputs: ["h32"],
  });
  const { ipus, memory, cycles } = compile(file, { ipus: 16 }).profile();
  expect(ipus.reduce((sum, { alwaysLiveBytes }) => sum + alwaysLiveBytes, 0)).toBe(2 ** 32);
  const ui = await visit();
  await ui.open("4 GB", file);
  await textOf(ui.verdict).toMatch(/^Does not fit/);
  await textOf(await ui.report("Memory")).toContain("The weights alone exceed the chip");

  await ui.choose("IPUs", "16");
  await textOf(ui.verdict).toMatch(new RegExp(`^Fits on 16 IPUs tile ${memory.fullestTile} `));
  await textOf(ui.verdict).toContain(`≈ ${grouped(cycles.total)} cycles`);
  await textOf(ui.chip).toContain("23,552 of 23,552 tiles");
  expect((await showIpus(ui)).map((row) => figure(row[2]))).toEqual(
    ipus.map(({ alwaysLiveBytes }) => alwaysLiveBytes / 2 ** 20),
  );
  await ui.type("Go to tile", "23551");
  await textOf(ui.inspector).toContain("Tile 23551 (IPU 15)");
});

test("the page says which estimates have no published figure behind them", async () => {
  const { ops } = compile(twoOps()).profile();
  expect(new Set(ops.map(({ calibrated }) => calibrated)).size).toBe(2);
  const ui = await visit();
  await ui.open("marks", twoOps());
  const report = await ui.report("Ops");
  await textOf(report).toContain(`* ${UNCALIBRATED}`);
  for (const { name, cycles, calibrated } of ops) {
    const row = report.getByRole("row", { name });
    expect(await row.getByRole("img", { name: UNCALIBRATED }).count()).toBe(calibrated ? 0 : 1);
    await row.getByRole("button").click();
    await textOf(ui.inspector).toMatch(
      new RegExp(`Op ${name} .*Takes ≈ ${grouped(cycles)} cycles`),
    );
    expect(await ui.inspector.getByText(UNCALIBRATED).count()).toBe(calibrated ? 0 : 1);
  }
  expect(await ui.violations()).toEqual([]);

  await ui.press("Op relu");
  await ui.press("Remove relu");
  await textOf(report).not.toContain(UNCALIBRATED);
});
