// The frame and the loop: verdicts, states, keys and panels.

import { readdirSync } from "node:fs";
import { load, withGradients } from "tilescope";
import { expect, test } from "vitest";
import { fromRoot } from "../../scripts/lib/process.mjs";
import { setUpBrowser } from "./support/browser.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, example, grouped, readExample } from "./support/reference.js";

const visit = setUpBrowser();

test("every example opens on its view, with the figures that the API gives", async () => {
  const ui = await visit();
  const names = readdirSync(fromRoot("examples")).filter((name) => name.endsWith(".json"));
  expect(names.length).toBeGreaterThan(10);
  for (const name of names) {
    const file = JSON.parse(readExample(name));
    const { title, gradients, compare, report = "tensor" } = file.ui;
    const whole = gradients ? withGradients(load(file), gradients).toJSON() : file;
    const { fits, cycles, memory, target } = compile(whole, file.session).profile();
    await ui.openExample(title);
    const fitting = target.ipus > 1 ? `Fits on ${target.ipus} IPUs` : "Fits fullest";
    const verdict = `${fits ? fitting : "Does not fit:"} tile ${memory.fullestTile}`;
    await textOf(ui.verdict).toMatch(new RegExp(`^${verdict}.*≈ ${grouped(cycles.total)} cycles`));
    await textOf(ui.problems).toMatch(/^Problems 0/);
    await textOf(ui.openTab).toMatch(new RegExp(`^${report}$`, "i"));
    await eventually(() => ui.button("Stop comparing").count()).toBe(compare ? 1 : 0);
  }
});

test("each verdict opens its evidence, even in a panel that is collapsed or covered", async () => {
  const ui = await visit();
  for (const [index, report] of ["Memory", "Trace", "Exchange", "Precision"].entries()) {
    await ui.press(index % 2 ? "Maximise chip" : "Collapse reports");
    await ui.openTab.waitFor({ state: "hidden" });
    await ui.verdict.getByRole("button").nth(index).click();
    await textOf(ui.openTab).toBe(report);
  }
  await textOf(ui.page.getByRole("region", { name: "Precision" })).toContain("Generated data in x");
  expect(await ui.violations()).toEqual([]);
});

test("target, tiles and numerics reach the engine", async () => {
  const ui = await visit();
  await ui.press("Use 1,472 tiles");
  await ui.choose("Target", "Mk1");
  await ui.setNumerics("Arithmetic", "popart");
  const options = { target: "mk1", tiles: 1216, numerics: "popart" };
  const { cycles } = compile(example("group-norm"), options).profile();
  await textOf(ui.verdict).toContain(`of 256 KiB ≈ ${grouped(cycles.total)} cycles`);
  await ui.type("Tiles", "1");
  await textOf(ui.verdict).toContain(" 0 B exchanged");
});

test("the keys walk the steps, find things by name and list themselves", async () => {
  const ui = await visit();
  const steps = compile(example("group-norm")).inspect({ kind: "steps" });
  for (const { index, sentence } of steps.slice(0, 3)) {
    await ui.page.keyboard.press("]");
    await textOf(ui.readout("Step")).toMatch(`Step ${index + 1} of ${steps.length}`);
    await textOf(ui.readout("Step")).toContain(sentence);
  }
  await ui.page.keyboard.press("Escape");
  await ui.command("group_norm");
  const own = steps.filter(({ op }) => op === "group_norm").length;
  await textOf(ui.readout("Step")).toContain(`${own} of group_norm`);
  await ui.command("tile 11");
  await textOf(ui.readout("Tile")).toMatch(/^Tile 11\b/);

  for (const key of ["?", "Control+k"]) {
    await ui.page.keyboard.press(key);
    await textOf(ui.page.getByRole("dialog")).toMatch(/Run.*Undo/);
    expect(await ui.violations()).toEqual([]);
    await ui.page.keyboard.press("Escape");
  }
});

test("a rerun that watches another tensor leaves the variables where they were", async () => {
  const ui = await visit();
  const file = example("scaled-add-in-place");
  // Too many elements to keep, so that looking at them takes a rerun.
  file.tensors.push({ name: "wide", kind: "input", dtype: "bool", shape: [4097, 4096] });
  Object.assign(file.ui, { title: "counter" }).data.wide = { kind: "constant", value: 1 };
  await ui.open("counter", { ...file, session: { tiles: 64 } });
  const valueAtCorner = async (name) => {
    await ui.command(name);
    await ui.settled();
    await ui.type("Element", "0, 0");
    return ui.readout("Element");
  };
  await ui.press("Run");
  await textOf(await valueAtCorner("wide")).toMatch(/^wide\[0, 0\] = (1|true)/);
  await textOf(await valueAtCorner("updated")).toMatch(/= 16\b/);
  await ui.press("Run");
  await textOf(ui.readout("Element")).toMatch(/= 24\b/);
});

test("a graph too large to run says so before trying, and keeps its profile", async () => {
  const ui = await visit();
  await ui.type("Shape", "1024, 8, 1024, 1024");
  await textOf(ui.verdict).toMatch(/^Does not fit.*Too large to run here needs [\d.]+ GiB/);
  await ui.press("Run anyway");
  await textOf(ui.page.getByRole("region", { name: "Precision" })).toContain("tilescope compile");
  await ui.press("Undo");
  await textOf(ui.verdict).toMatch(/^Fits.*No overflow/);
});

test("an engine that does not load gives the reason, and Retry", async () => {
  const damaged = { contentType: "application/wasm", body: "not WebAssembly" };
  const before = (context) => context.route("**/*.wasm", (route) => route.fulfill(damaged));
  const ui = await visit({ before });
  await textOf(ui.page.getByRole("region", { name: "Simulator" })).toMatch(/did not load: \w/);
  await ui.page.context().unrouteAll();
  await ui.press("Retry");
  await textOf(ui.verdict).toMatch(/^Fits/);
});

test.each([
  ["dark", { width: 1280, height: 720 }],
  ["light", { width: 390, height: 844 }],
])("in %s at %o the page does not scroll, and passes axe", async (colorScheme, viewport) => {
  const ui = await visit({ colorScheme, viewport });
  for (const title of ["A float16 overflow", "One-pass variance: accurate or PopART"]) {
    await ui.openExample(title);
    if (viewport.width < 900) await ui.page.getByRole("tab", { name: "Report" }).click();
    await ui.page.getByRole("table").first().waitFor();
    expect(await ui.violations()).toEqual([]);
    const extent = await ui.page.evaluate(() => ({
      width: document.documentElement.scrollWidth,
      height: document.documentElement.scrollHeight,
    }));
    expect(extent).toEqual(viewport);
  }
});

test("a faulty graph never shows the verdict of the one before it", async () => {
  const ui = await visit();
  const file = JSON.parse(readExample("group-norm.json"));
  file.ops[0].attrs.num_groups = 3;
  await ui.chooseFiles({ "faulty.json": file });
  await ui.press("Open it to mend it");
  await textOf(ui.verdict).toBe("The graph has 1 problem.");
});

test("a graph that is slow to compile never shows the verdict of the one before it", async () => {
  const ui = await visit();
  // The answer to a compile never comes.
  await ui.page.workers()[0].evaluate(() => {
    const post = self.postMessage;
    self.postMessage = (reply, ...rest) => reply.value?.footprint || post(reply, ...rest);
  });
  await ui.chooseFiles({ "slow.json": example("matmul") });
  await textOf(ui.verdict).toBe("Compiling");
  await ui.press("Cancel");
  await textOf(ui.verdict).toBe("The graph is not compiled. Press Run.");
  await ui.press("Run");
  await textOf(ui.verdict).toMatch(/^Fits/);
});

test("the verdict does not wait for the views, and their loss is explained", async () => {
  const before = (context) => context.route("**/panes-*.js", (route) => route.abort());
  const ui = await visit({ before });
  await textOf(ui.verdict).toMatch(/^Fits.*No overflow/);
  await textOf(ui.alert).toContain("The views did not load");
  expect(JSON.parse(await ui.save()).ops).toHaveLength(1);
  ui.faults = ui.faults.filter((fault) => !fault.includes("ERR_FAILED"));
});

test("no report's tab is cut off, at any width", async () => {
  const ui = await visit();
  const tabs = ui.page.getByRole("tablist", { name: "Reports" });
  for (const title of ["A network that trains on the tiles", "A transformer block"]) {
    await ui.openExample(title);
    for (const width of [1500, 1420, 1280, 1250, 1200, 1100, 1000]) {
      await ui.page.setViewportSize({ width, height: 720 });
      await eventually(() => tabs.evaluate((list) => list.scrollWidth - list.clientWidth)).toBe(0);
    }
  }
});
