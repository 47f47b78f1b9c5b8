// Memory, Liveness, Trace, Exchange and Ops, against what the package's API says.

import { expect, test } from "vitest";
import { ALARM_COLOUR } from "../../www/src/lib/palettes.ts";
import { setUpBrowser } from "./support/browser.js";
import { eventually, figure, textOf } from "./support/playground.js";
import { compile, graphFile, grouped, readExample } from "./support/reference.js";

const visit = setUpBrowser();

/** Opens a report, and gives its region with ways to read it. */
async function open(ui, name) {
  const region = await ui.report(name);
  const button = (label) => region.getByRole("button", { name: label, exact: true });
  const cells = (table, part = "tbody") =>
    region
      .getByRole("table", { name: table })
      .locator(`${part} tr`)
      .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
  const save = async (item) =>
    (await ui.exportFrom(region.getByRole("button", { name: /^Export/ }), item)).bytes;
  const plot = region.getByRole("application");
  return { region, button, cells, save, plot, readout: region.getByRole("status") };
}

const inBytes = (count) => `${grouped(count)} B`;
const csvLines = (file) => String(file).trim().split("\r\n").slice(1);

test("a full tile is followed from its spike to the exchange that it slows", async () => {
  const file = readExample("tile-out-of-memory.json");
  const session = compile(file);
  const { memory } = session.profile();
  const ui = await visit();
  await ui.openExample(JSON.parse(file).ui.title);
  await ui.page.keyboard.press("Escape");

  const report = await open(ui, "Memory");
  await textOf(report.region).toMatch(/^Unbalanced: tile 733 .* w is 409,600 B over/);
  await eventually(() => ui.pixelsOf(report.region, ALARM_COLOUR)).toBeGreaterThan(0);
  await textOf(report.readout).toContain(
    `Tile 733, ${inBytes(memory.maxTileBytes)}, over the limit`,
  );
  const rows = await report.cells("Variables on tile 733");
  expect(rows[0].slice(0, 3)).toEqual(["w", "", "1,048,576 B"]);
  expect(rows.reduce((sum, row) => sum + figure(row[2]), 0)).toBe(memory.maxTileBytes);
  const exported = csvLines(await report.save("Table (CSV)"));
  expect(exported.map((line) => Number(line.split(",")[1]))).toEqual([...memory.bytesByTile]);
  expect(String((await report.save("Picture (PNG)")).subarray(1, 4))).toBe("PNG");
  expect(await ui.violations()).toEqual([]);

  await report.button("w").click();
  const liveness = await open(ui, "Liveness");
  await textOf(liveness.region).toMatch(/^Tile 733 peaks .* w is live at the peak/);
  expect(await ui.violations()).toEqual([]);
  await liveness.button("Table").click();
  const live = await liveness.cells("Live bytes by step");
  expect(live.map((row) => figure(row[3]))).toEqual([
    ...session.inspect({ kind: "liveness", tile: 733 }).bytes,
  ]);

  const exchange = await open(ui, "Exchange");
  await textOf(exchange.region).toMatch(/^Tile 733 is the top sender/);
  expect(await ui.violations()).toEqual([]);
  await exchange.button("Table").click();
  const sent = session.inspect({ kind: "activity" }).sentBytes[733];
  expect((await exchange.cells("Totals by tile"))[0]).toEqual(["733", inBytes(sent), "0 B"]);

  const trace = await open(ui, "Trace");
  const step = session.inspect({ kind: "steps" }).find(({ kind }) => kind === "exchange");
  await textOf(trace.region).toContain(
    `longest step on the chip is an exchange: step ${step.index + 1},`,
  );
  await textOf(trace.readout).toContain(`≈ ${grouped(step.cycles)} cycles, slowest tile 733`);
  expect(JSON.parse(await trace.save("Trace for Perfetto"))).toEqual(session.trace());
  expect(await ui.violations()).toEqual([]);

  await (await open(ui, "Memory")).button("Change the mapping of w").click();
  await textOf(ui.tensor).toContain("w");
  await ui.choose("Mapping", "linear");
  await textOf((await open(ui, "Exchange")).region).toContain(
    "No exchange: every operand is already on its tile",
  );
});

test("the keyboard previews and then selects, and the reports follow one selection", async () => {
  const session = compile(readExample("group-norm.json"));
  const ui = await visit();
  const keys = async (plot, ...pressed) => {
    for (const key of pressed) await plot.press(key);
  };

  const memory = await open(ui, "Memory");
  const { fullestTile } = session.profile().memory;
  await keys(memory.plot, "End", "ArrowLeft");
  await textOf(memory.readout).toMatch(/^Tile 14,/);
  expect(await memory.cells(`Variables on tile ${fullestTile}`)).not.toEqual([]);
  await keys(memory.plot, "Enter");
  await eventually(() => memory.cells("Variables on tile 14", "tfoot")).toEqual([
    ["Total", "", inBytes(session.profile().memory.bytesByTile[14]), "100%"],
  ]);

  const ops = await open(ui, "Ops");
  const [op] = session.inspect({ kind: "ops", tile: 14 });
  await eventually(async () => (await ops.cells("Ops"))[0]?.at(-1)).toBe(grouped(op.tileCycles));
  expect((await ops.cells("Ops"))[0].slice(0, 2)).toEqual([op.name, grouped(op.cycles)]);
  await ui.page.keyboard.press("Escape");

  const { index } = session.inspect({ kind: "steps" }).find(({ exchangeBytes }) => exchangeBytes);
  const trace = await open(ui, "Trace");
  await keys(trace.plot, "Home", ...Array(index).fill("ArrowRight"), "Enter", "ArrowDown");
  const { busy } = session.inspect({ kind: "timeline", maxRows: 16 });
  await textOf(trace.readout).toContain(
    `Tile 0 in step ${index + 1}: exchanges for ≈ ${busy[index]} cycles`,
  );
  await trace.region.getByRole("radio", { name: "List" }).click();
  await textOf(trace.region.locator("tr[aria-current]")).toMatch(new RegExp(`^${index + 1}\\. `));
  expect(await ui.violations()).toEqual([]);

  const exchange = await open(ui, "Exchange");
  const { moves } = session.inspect({ kind: "moves", step: index });
  await eventually(() => exchange.cells("Transfers between tiles")).toEqual(
    moves.map((move) => [
      move.tensor ?? move.variable.split("/").at(-1),
      move.slice,
      `${move.from}`,
      `${move.to}`,
      inBytes(move.bytes),
    ]),
  );
  const { from, to, bytes } = session.inspect({ kind: "transfers", step: index });
  await keys(exchange.plot, "Home", ...Array(to[0]).fill("ArrowRight"));
  await textOf(exchange.readout).toBe(
    `From tile ${from[0]}, to tile ${to[0]}: ${inBytes(bytes[0])}`,
  );
  await exchange.button("Table").click();
  expect(await exchange.cells("Pairs of tiles")).toEqual(
    Array.from(from, (tile, pair) => [`${tile}`, `${to[pair]}`, inBytes(bytes[pair])]),
  );
});

test("zoom reaches single tiles, and the pointer finds the one under it", async () => {
  const ui = await visit();
  await ui.openExample(JSON.parse(readExample("tile-out-of-memory.json")).ui.title);
  const { plot, readout, button } = await open(ui, "Memory");
  const { x, y, width } = await plot.boundingBox();
  const tileAt = async (share) => {
    await ui.page.mouse.move(x + width * share, y + 40);
    await ui.page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => setTimeout(done))),
    );
    return Number(/\d+/.exec(await readout.innerText())[0]);
  };
  const spread = async () => (await tileAt(0.95)) - (await tileAt(0.2));
  expect(await spread()).toBeGreaterThan(1000);
  await ui.page.mouse.move(0, 0);
  for (let press = 0; press < 7; press++) await plot.press("+");
  expect(await spread()).toBeLessThan(16);
  const before = await tileAt(0.5);
  expect(Math.abs(before - 733)).toBeLessThan(8);
  await ui.page.mouse.down();
  await ui.page.mouse.move(x + width * 0.2, y + 40, { steps: 3 });
  await ui.page.mouse.up();
  expect(await tileAt(0.5)).toBeGreaterThan(before + 3);
  await ui.page.mouse.move(0, 0);
  await plot.press("0");
  expect(await button("Fit").isDisabled()).toBe(true);
  expect(await spread()).toBeGreaterThan(1000);
});

test("one tile, a scalar, no op and an awkward name still make five reports", async () => {
  const name = '=<b>"x"';
  const ui = await visit({ colorScheme: "dark" });
  const tensors = [{ name, kind: "input", dtype: "float32", shape: [] }];
  await ui.open("Bare", graphFile({ tensors, ops: [], outputs: [name], session: { tiles: 1 } }));
  const findings = {
    Memory: "Tile 0 is the fullest",
    Liveness: "Tile 0 peaks",
    Trace: "The chip computes nothing",
    Exchange: "No exchange: every operand is already on its tile",
    Ops: "The graph has no ops",
  };
  for (const [report, finding] of Object.entries(findings)) {
    await textOf((await open(ui, report)).region).toContain(finding);
  }
  const memory = await open(ui, "Memory");
  await eventually(async () => (await memory.cells("Variables on tile 0"))[0]?.[0]).toBe(name);
  expect(csvLines(await memory.save("Variables on tile 0"))[0]).toMatch(/^"'=<b>""x""",,4,/);
  expect(await ui.violations()).toEqual([]);
});

test("advice blames only a mapping that was chosen, and traffic is totalled by tensor", async () => {
  const matrix = (name, shape, mapping) => ({
    name,
    kind: "variable",
    dtype: "float16",
    shape,
    mapping,
  });
  const product = (tiles, mapping) =>
    graphFile({
      tensors: [{ ...matrix("x", [128, 1024]), kind: "input" }, matrix("w", [1024, 2048], mapping)],
      ops: [{ op: "matmul", inputs: { lhs: "x", rhs: "w" }, outputs: ["y"] }],
      outputs: ["y"],
      session: { tiles },
    });
  const ui = await visit();
  const memory = await open(ui, "Memory");
  await ui.open("chosen", product(16, { kind: "linear" }));
  await textOf((await open(ui, "Memory")).region).toMatch(
    /^Too large as mapped: .* Change the mapping of w/,
  );
  expect(compile(product(16)).profile().fits).toBe(true);
  await ui.open("automatic", product(7));
  await open(ui, "Memory");
  await textOf(memory.region).toContain("The compiler chose every mapping");

  const exchange = await open(ui, "Exchange");
  const flows = compile(product(7)).inspect({ kind: "flows" });
  await eventually(async () =>
    (await exchange.cells("What moves")).map((row) => row.slice(0, 2)),
  ).toEqual(flows.map(({ name, op }) => [name, op]));
  expect(flows).toContainEqual(expect.objectContaining({ op: "matmul", purpose: "partials" }));
});
