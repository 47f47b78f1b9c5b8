// The node editor's own view: the cursor, folding, painted figures and the one selection.

import "./support/globals.js";
import { expect, test } from "vitest";
import { inRows } from "../../www/src/graph/rows.ts";
import { setUpBrowser } from "./support/browser.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, graphFile, grouped, inputsOf } from "./support/reference.js";
import { seeded } from "./support/seeded.js";

const visit = setUpBrowser();

const focused = (ui) => eventually(() => ui.page.evaluate(() => document.activeElement.ariaLabel));
const card = (ui, op) => ui.button(`Op ${op}`).locator("..");

test("nodes are reached, added, wired, renamed, moved and removed by keyboard alone", async () => {
  const ui = await visit();
  const { keyboard } = ui.page;
  async function press(key, reaches) {
    await keyboard.press(key);
    await focused(ui).toBe(reaches);
  }
  await ui.graph.getByRole("switch", { name: "Gradients" }).focus();
  await press("Tab", "Tensor x");
  await press("ArrowDown", "Op group_norm");
  await press("ArrowRight", "Tensor weight");
  await press("End", "Tensor inv_std_dev");
  await press("ArrowUp", "Op group_norm");
  await press("ArrowDown", "Tensor y");

  await press("a", "Search ops");
  await keyboard.type("mul");
  await textOf(ui.page.locator("[role=menuitem][data-focused]")).toBe("mul");
  await press("Enter", "Op mul");
  await press("w", "Search wires");
  await textOf(ui.page.locator("[role=menuitem][data-focused]")).toBe("y to rhs of mul");
  await press("Enter", "Op mul");
  await textOf(ui.tensor).toContain("mul_out float16 [2, 8, 16, 16]");

  await press("ArrowDown", "Tensor mul_out");
  await press("F2", "New name for mul_out");
  await keyboard.type("x");
  await keyboard.press("Enter");
  await textOf(ui.alert).toBe("Another tensor is called x.");
  await keyboard.type("2");
  await press("Enter", "Tensor x2");
  await press("Shift+ArrowLeft", "Tensor x2");
  expect(await ui.violations()).toEqual([]);
  await press("Tab", "Zoom out of the graph");
  await press("Shift+Tab", "Tensor x2");

  const saved = JSON.parse(await ui.save());
  expect(saved.ops[1]).toMatchObject({ inputs: { lhs: "y", rhs: "y" }, outputs: ["x2"] });
  expect(Object.keys(saved.ui.positions)).toContain("op:mul");
  await ui.button("Tensor x2").focus();
  await press("Delete", "Tensor inv_std_dev");
  expect(await ui.button("Op mul").count()).toBe(0);
});

test("a weight folds into its one reader, and comes out when asked or shared", async () => {
  const ui = await visit();
  const wire = ui.graph.getByLabel("weight to weight of group_norm");
  expect(await wire.count()).toBe(0);
  await ui.button("Tensor weight").press("u");
  await wire.waitFor({ state: "attached" });
  await focused(ui).toBe("Tensor weight");
  await ui.page.keyboard.press("u");
  await wire.waitFor({ state: "detached" });

  await ui.press("Tensor weight");
  await ui.type("Shape", "7");
  await eventually(() => ui.button("Op group_norm").getAttribute("title")).toMatch(/weight.*7/);
  await ui.press("Undo");
  await ui.add("sum");
  await wire.waitFor({ state: "attached" });
});

const TWO_SIDES = graphFile({
  tensors: [
    { name: "a", kind: "input", dtype: "float16", shape: [64], mapping: { kind: "tile", tile: 0 } },
    { name: "b", kind: "input", dtype: "float16", shape: [8], mapping: { kind: "tile", tile: 3 } },
  ],
  ops: [
    { op: "mul", inputs: { lhs: "a", rhs: "a" }, outputs: ["squares"] },
    { op: "div", inputs: { lhs: "b", rhs: "b" }, outputs: ["ones"] },
  ],
  outputs: ["squares", "ones"],
  session: { tiles: 4, overflow: "saturate" },
  ui: { data: { a: { kind: "ramp", start: 1, step: 5 }, b: { kind: "ramp", start: 1, step: 1 } } },
});

test("nodes bear the API's figures, the origin of a fault, and the selected tile's work", async () => {
  const ui = await visit();
  await ui.open("two", TWO_SIDES);
  const session = compile(TWO_SIDES);
  session.run(inputsOf(TWO_SIDES), { precision: true });
  const colourBy = (metric) => ui.graph.getByLabel("Colour by").selectOption(metric);

  await colourBy("Cycles");
  for (const { name, cycles } of session.inspect({ kind: "ops" })) {
    await textOf(card(ui, name)).toContain(`≈ ${grouped(cycles)} cycles`);
  }
  await colourBy("Bytes");
  for (const { name, fullestTileBytes } of session.inspect({ kind: "ops" })) {
    await textOf(card(ui, name)).toContain(` ${fullestTileBytes} B`);
  }
  await colourBy("Error");
  const { error } = session.inspect({ kind: "precision" }).tensors.find((t) => t.op === "mul");
  await textOf(card(ui, "mul")).toContain(`error ${Number((100 * error).toPrecision(2))}%`);
  await textOf(card(ui, "mul")).toContain("origin: overflow");
  await textOf(card(ui, "div")).toMatch(/exact(?!.*origin)/);
  expect(await ui.violations()).toEqual([]);

  await ui.type("Go to tile", "3");
  await textOf(ui.graph).toContain("Tile 3 works for 1 of 2 ops");
  expect(await card(ui, "div").getAttribute("data-on-tile")).toBe("true");
  expect(await card(ui, "mul").getAttribute("data-on-tile")).toBe("false");
  expect(await ui.violations()).toEqual([]);
});

test("a long graph is drawn in part, and a selection from elsewhere comes into view", async () => {
  const ops = Array.from({ length: 100 }, (_, at) => ({
    op: "add",
    name: `op${at}`,
    inputs: { lhs: `t${at}`, rhs: `t${at}` },
    outputs: [`t${at + 1}`],
  }));
  const tensors = [{ name: "t0", kind: "input", dtype: "float32", shape: [] }];
  const ui = await visit();
  await ui.open("long", graphFile({ tensors, ops, outputs: ["t100"], session: { tiles: 1 } }));
  expect(await ui.graph.getByRole("button", { name: /^Op / }).count()).toBeLessThan(12);
  await ui.inspector.getByRole("button", { name: "op99", exact: true }).click();
  await ui.button("Op op99").click();
  await ui.page.keyboard.press("Home");
  await focused(ui).toBe("Tensor t0");

  await ui.graph.evaluate((pane) => {
    window.mounted = 0;
    new MutationObserver((changes) => {
      const added = changes.flatMap(({ addedNodes }) => [...addedNodes]);
      window.mounted += added.filter((node) => node.matches?.(".react-flow__node")).length;
    }).observe(pane, { childList: true, subtree: true });
  });
  await ui.press("Undo");
  await ui.button("Op group_norm").waitFor();
  expect(await ui.page.evaluate(() => window.mounted)).toBeLessThan(12);
});

test("the quick layout puts every node under what it reads, and none on another", () => {
  const below = seeded(5);
  for (let round = 0; round < 40; round++) {
    const nodes = Array.from({ length: 2 + below(60) }, (_, at) => ({
      id: String(at),
      width: 40 + below(300),
      height: 50 + below(100),
    }));
    const links = nodes.flatMap(({ id }, at) =>
      Array.from({ length: at && below(3) }, () => ({
        source: String(below(2) ? at - 1 : below(at)),
        target: id,
      })),
    );
    const { positions } = inRows(nodes, links);
    const boxes = nodes.map((node) => ({ ...node, ...positions.get(node.id) }));
    const before = (a, b) => a.y + a.height < b.y;
    const apart = (a, b) => before(a, b) || a.x + a.width < b.x;
    expect(links.filter(({ source, target }) => !before(boxes[source], boxes[target]))).toEqual([]);
    expect(boxes.filter((a) => boxes.some((b) => a !== b && !apart(a, b) && !apart(b, a)))).toEqual(
      [],
    );
  }
});
