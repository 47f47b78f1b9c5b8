// The Fix report: from a model that neither fits nor survives float16 to one that does both.

import { expect, test } from "vitest";
import { faultyModel } from "../node/support/unfit.js";
import { setUpBrowser } from "./support/browser.js";
import { eventually, textOf } from "./support/playground.js";
import { graphFile } from "./support/reference.js";

const visit = setUpBrowser();

/** Its weight is too large for four tiles in float32, and its square too large for float16. */
const troubled = graphFile({
  tensors: [
    { name: "x", kind: "input", dtype: "float32", shape: [4, 1024] },
    { name: "w", kind: "variable", dtype: "float32", shape: [1024, 704] },
    { name: "gain", kind: "constant", dtype: "float32", shape: [], data: [30] },
  ],
  ops: [
    { op: "matmul", name: "dense", inputs: { lhs: "x", rhs: "w" }, outputs: ["h"] },
    { op: "mul", name: "grow", inputs: { lhs: "h", rhs: "gain" }, outputs: ["big"] },
    { op: "mul", name: "square", inputs: { lhs: "big", rhs: "big" }, outputs: ["squared"] },
    { op: "sqrt", name: "root", inputs: { t: "squared" }, outputs: ["y"] },
  ],
  outputs: ["y"],
  session: { tiles: 4 },
  ui: { data: { x: { kind: "normal", seed: 1 }, w: { kind: "normal", seed: 2 } } },
});

const section = (ui, name) => ui.page.getByRole("region", { name, exact: true });

test("the offered actions alone make a model fit and survive float16", async () => {
  const ui = await visit();
  await ui.open("troubled", troubled);
  await textOf(ui.verdict).toMatch(/^Does not fit: tile/);
  await ui.verdict.getByRole("button").first().click();
  await ui.button("Find fixes").click();
  await textOf(section(ui, "Make it fit")).toMatch(/Convert to float16\. Saves .* to spare/);
  expect(await ui.violations()).toEqual([]);
  await ui.press("Apply: Convert to float16.");
  await textOf(ui.verdict).toMatch(/^Fits.*overflow/i);

  await ui.verdict.getByRole("button").nth(3).click();
  await ui.button("Find fewer ops").click();
  await ui.press("Apply: Keep 2 ops in float32: square and root.");
  await textOf(ui.verdict).not.toMatch(/overflows? in|overflowed/i);
  await textOf(ui.verdict).toMatch(/^Fits/);
  await ui.report("Precision");
  const statuses = async () => (await ui.rows("Precision by tensor")).map(([, , status]) => status);
  await eventually(async () => [...new Set(await statuses())]).toEqual(["ok"]);
  await ui.press("Undo");
  await eventually(statuses).toContain("origin");
});

test("the report has three rows, and is saved as a page", async () => {
  const ui = await visit();
  await ui.open("troubled graph", troubled);
  await ui.report("Fix");
  await ui.button("Make report").click();
  const rows = await ui.rows("Precisions");
  expect(rows.map(([precision, verdict, , ipus]) => [precision, verdict, ipus])).toEqual([
    ["float32", "too large", "over 16"],
    ["float16", "fits", "1"],
    ["mixed", "fits", "1"],
  ]);
  expect(await ui.violations()).toEqual([]);
  const { bytes } = await ui.download(ui.button("Save as HTML"));
  expect(String(bytes)).toContain("<h1>troubled graph</h1>");
  await ui.type("Tiles", "8");
  await textOf(section(ui, "Choose a precision")).not.toContain("too large");
});

test("a smaller batch is applied from the model's file, and a search can be cancelled", async () => {
  const ui = await visit();
  await ui.chooseFiles({ "stack.onnx": faultyModel() });
  await ui.page.getByLabel("Shape of x").fill("40000, 32");
  await ui.page.getByRole("dialog").getByRole("button", { name: "Open" }).click();
  await eventually(() => ui.page.title()).toBe("stack · Tilescope");
  await ui.type("Tiles", "4");
  await textOf(ui.verdict).toMatch(/^Does not fit/);
  await ui.report("Fix");
  const report = section(ui, "Choose a precision");
  await ui.button("Make report").click();
  await report.getByRole("button", { name: "Cancel" }).click();
  await textOf(report).toContain("side by side");
  await ui.button("Find fixes").click();
  await ui.page.getByRole("button", { name: /^Apply: Set batch to \d+\.$/ }).click();
  await textOf(ui.verdict).toMatch(/^Fits/);
});
