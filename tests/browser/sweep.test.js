// The Sweep report, against the package's API.

import { load, sweep, transforms } from "tilescope";
import { expect, test } from "vitest";
import { encodeModel } from "../../scripts/lib/onnx.mjs";
import { denseModel, matmulGraph } from "../node/support/graphs.js";
import { setUpBrowser } from "./support/browser.js";
import { linkOf, reload } from "./support/editors.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, expectVerdict, grouped } from "./support/reference.js";

const visit = setUpBrowser();

const graph = matmulGraph({ session: { tiles: 16 } });

/** `choices` has the values by the title of what they are for. */
async function start(ui, choices) {
  const report = await ui.report("Sweep");
  for (const [at, [title, values]] of Object.entries(choices).entries()) {
    await ui.field(["Vary", "and"][at]).selectOption({ label: title });
    await ui.field(`Values of ${title}`).fill(values);
  }
  await ui.button("Sweep").click();
  return report;
}

const saved = async (ui, item) =>
  String((await ui.exportFrom(ui.button("Export Sweep"), item)).bytes);

test("two settings are swept, plotted, exported, and applied from a point", async () => {
  const ui = await visit();
  await ui.open("dense", graph);
  const report = await start(ui, { Tiles: "4..16*2", "Bytes per tile": "16 KiB, 1 MiB" });
  const rows = [...sweep(graph, { tiles: [4, 8, 16], bytesPerTile: [2 ** 14, 2 ** 20] })];
  const fitting = rows.filter(({ fits }) => fits);
  const fastest = Math.min(...fitting.map(({ cycles }) => cycles.total));
  await textOf(report).toContain(`Lowest that fits: ≈ ${grouped(fastest)} cycles`);
  await textOf(report).toContain(`${6 - fitting.length} of 6 do`);
  await expectVerdict(ui, compile(graph));
  expect(await ui.violations()).toEqual([]);

  expect(JSON.parse(await saved(ui, "Table (JSON)"))).toMatchObject({
    format: "tilescope-sweep",
    rows,
  });
  const [, ...lines] = (await saved(ui, "Table (CSV)")).trimEnd().split("\r\n");
  expect(lines.map((line) => line.split(",").slice(0, 7).join())).toEqual(
    rows.map(({ values, fits, cycles, seconds, maxTileBytes, marginBytes }) =>
      [
        ...Object.values(values),
        fits ? "fits" : "does not fit",
        cycles.total,
        seconds,
        maxTileBytes,
        marginBytes,
      ].join(),
    ),
  );

  // The last point is that of the last line. The cursor's box says where to click.
  await ui.choose("Plot", "Fullest tile");
  await report.getByRole("application").press("End");
  await textOf(ui.readout("Sweep")).toMatch(/^Tiles 16, Bytes per tile 1 MiB: .*, fits$/);
  await report.getByRole("application").press("ArrowLeft");
  const { x, y, width, height } = await report.locator(".plot-cursor").boundingBox();
  await ui.page.keyboard.press("Enter");
  await expectVerdict(ui, compile(graph, { tiles: 8, target: { bytesPerTile: 2 ** 20 } }));
  await textOf(report).toContain("in use");
  await ui.press("Undo");
  await expectVerdict(ui, compile(graph));
  await ui.page.mouse.click(x + width / 2, y + height / 2);
  await eventually(() => ui.field("Tiles").inputValue()).toBe("8");

  await ui.setNumerics("Arithmetic", "As PopART");
  await textOf(report).toContain("Out of date.");
  const reader = await visit({ address: await linkOf(ui) });
  expect(await reader.field("Values of Bytes per tile").inputValue()).toBe("16 KiB, 1 MiB");
});

test("a model's symbolic dimension is swept from its file, for as long as that is the graph", async () => {
  const model = encodeModel(denseModel());
  const ui = await visit();
  await ui.chooseFiles({ "dense.onnx": model });
  await ui.page.getByRole("dialog").getByRole("button", { name: "Open" }).click();
  await eventually(() => ui.page.title()).toBe("dense · Tilescope");
  await ui.type("Tiles", "4");
  const report = await start(ui, { batch: "1, 64", float16: "false, true" });
  await textOf(report).toContain("Lowest");
  const vary = { "dim.batch": [1, 64], float16: [false, true] };
  const rows = [...sweep(model, vary, { session: { tiles: 4 } })];
  expect(JSON.parse(await saved(ui, "Table (JSON)"))).toMatchObject({ vary, rows });

  await report.getByRole("button", { name: "Table" }).click();
  await report.getByRole("button", { name: "64" }).last().click();
  const halved = transforms.toFloat16(load(model, { dims: { batch: 64 } }));
  await expectVerdict(ui, compile(JSON.stringify(halved), { tiles: 4 }));
  await textOf(report.locator("tr[aria-current]")).toMatch(/^64 true fits/);
  await ui.press("Undo");
  await textOf(report.locator("tr[aria-current]")).toMatch(/^1 false fits/);

  await reload(ui);
  await textOf(ui.field("Vary").locator("option:checked")).toBe("Tiles");
  expect(await ui.field("Vary").locator("option").allTextContents()).not.toContain("batch");
});

test("a long sweep leaves the page working, and Cancel keeps its rows", async () => {
  const ui = await visit();
  await ui.open("dense", graph);
  const report = await start(ui, { Tiles: "60001..64000" });
  await textOf(report).toMatch(/Sweeping: [1-9][\d,]* of 4,000/);
  await ui.type("Tiles", "8");
  await expectVerdict(ui, compile(graph, { tiles: 8 }));
  await report.getByRole("button", { name: "Cancel" }).click();
  await textOf(report).toMatch(/Stopped after [1-9][\d,]* of 4,000/);
  await eventually(() => ui.page.workers().length).toBe(1);
  const { rows } = JSON.parse(await saved(ui, "Table (JSON)"));
  expect(rows[0]).toEqual([...sweep(graph, { tiles: [60001] })][0]);
});

test("bad values are refused at their field, and a refused combination says why", async () => {
  const ui = await visit();
  await ui.open("dense", matmulGraph({ session: { tiles: 16, plans: { dense: { rows: 4 } } } }));
  const report = await start(ui, { Tiles: "2, many" });
  await textOf(report.getByRole("alert")).toMatch(/^Cannot vary Tiles: .*found "many"/);
  expect(await ui.field("Values of Tiles").getAttribute("aria-invalid")).toBe("true");
  await ui.field("Values of Tiles").fill("2, 4");
  await ui.page.keyboard.press("Enter");
  await textOf(report).toContain("1 refused");
  await report.getByRole("button", { name: "Table" }).click();
  const [refused, sound] = await ui.rows("Combinations");
  expect([refused[1], sound[1]]).toEqual(["refused", "fits"]);
  expect(refused.at(-1)).toMatch(/needs 4 tiles/);
});
