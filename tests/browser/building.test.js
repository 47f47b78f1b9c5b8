import { expect, test } from "vitest";
import { setUpBrowser } from "./support/browser.js";
import { eventually, figure, textOf } from "./support/playground.js";
import { compile, graphFile, grouped, inputsOf, ownersOf } from "./support/reference.js";

const visit = setUpBrowser();

test("a graph built by the controls has the values, mapping and memory that the API gives", async () => {
  const ui = await visit();
  await ui.press("New");
  await ui.press("Add an input");
  await ui.type("Shape", "3, 4, 5, 5");
  await ui.type("Mean", "2");
  await ui.type("Seed", "7");
  await ui.choose("Mapping", "Grid");
  await ui.type("Splits", "3, 1, 5, 1");

  await ui.add("variable");
  await ui.type("Name", "gain");
  await ui.type("Shape", "4");
  await ui.choose("Data", "Listed values");
  await ui.type("Elements", "1, 2, -1, 0.5");
  await ui.add("constant");
  await ui.type("Value", "0.25");

  await ui.add("group_norm");
  await ui.choose("t", "x");
  await ui.choose("weight", "gain");
  await ui.choose("bias", "c");
  await textOf(ui.problems).toContain("num_groups");
  await ui.type("num_groups", "2");

  await ui.add("scaled_add");
  await ui.choose("Y", "x");
  await ui.choose("X", "group_norm_out");
  const scale = ui.page.getByRole("group", { name: "Attributes" }).getByLabel("b", { exact: true });
  await scale.fill("-0.5");
  await scale.press("Enter");
  await ui.press("Tensor scaled_add_out");
  await ui.type("Name", "z");
  await ui.type("Tiles", "150");
  await ui.press("Run");

  const expected = graphFile({
    tensors: [
      {
        name: "x",
        kind: "input",
        dtype: "float32",
        shape: [3, 4, 5, 5],
        mapping: { kind: "grid", splits: [3, 1, 5, 1] },
      },
      { name: "gain", kind: "variable", dtype: "float32", shape: [4], data: [1, 2, -1, 0.5] },
      { name: "c", kind: "constant", dtype: "float32", shape: [4], data: [0.25, 0.25, 0.25, 0.25] },
    ],
    ops: [
      {
        op: "group_norm",
        inputs: { t: "x", weight: "gain", bias: "c" },
        attrs: { num_groups: 2 },
        outputs: ["y"],
      },
      { op: "scaled_add", inputs: { X: "y", Y: "x" }, attrs: { b: -0.5 }, outputs: ["z"] },
    ],
    outputs: ["z"],
    ui: { data: { x: { kind: "normal", mean: 2, seed: 7 } } },
  });
  const session = compile(expected, { tiles: 150 });
  const { z } = session.run(inputsOf(expected));
  const { cycles, memory } = session.profile();

  await ui.show("Values");
  await textOf(ui.tensor).toContain("standard deviation");
  const rows = await ui.table(ui.tensor);
  expect(Float32Array.from(rows, ([, , value]) => Number(value))).toEqual(z.data);
  expect(rows.map(([, tile]) => Number(tile))).toEqual(ownersOf(session, "z"));
  expect(new Set(rows.map(([, tile]) => tile)).size).toBe(15);
  expect(rows[137][0]).toBe("[1, 1, 2, 2]");

  await textOf(ui.verdict).toContain(`≈ ${grouped(cycles.total)} cycles`);
  await ui.chip.getByLabel("Colour by").selectOption("Peak memory");
  await textOf(ui.chip).toContain("Peak memory:");
  const tiles = await ui.table(ui.chip);
  expect(tiles.map(([, bytes]) => figure(bytes))).toEqual([...memory.bytesByTile]);

  const saved = JSON.parse(await ui.save());
  expect(compile(saved).run(inputsOf(saved)).z).toEqual(z);
});

test("wires are drawn by dragging, refused if they loop, and cut with Delete", async () => {
  const ui = await visit();
  await ui.press("Dismiss the caption");
  const [from, port] = [
    (tensor) => ui.graph.getByTitle(`Wire ${tensor}`, { exact: true }),
    (name) => ui.graph.getByTitle(name, { exact: true }),
  ];
  await ui.add("mul");
  await textOf(ui.problems).toContain("rhs is missing");
  await ui.drag(from("y"), port("rhs of mul"));
  await eventually(() => ui.field("rhs").inputValue()).toBe("y");
  await textOf(ui.problems).toBe("Problems 0");

  await ui.drag(from("mul_out"), port("t of group_norm"));
  await textOf(ui.alert).toContain("cycle");
  await ui.press("Dismiss");
  expect(JSON.parse(await ui.save()).ops[0].inputs.t).toBe("x");

  await ui.graph.getByLabel("y to rhs of mul").dispatchEvent("click");
  await ui.button("Tensor y").press("Delete");
  await textOf(ui.problems).toContain("rhs is missing");
  await ui.press("Undo");

  const canvas = await ui.graph.boundingBox();
  await ui.drag(from("mul_out"), { x: canvas.x + canvas.width - 12, y: canvas.y + 50 });
  await ui.page.keyboard.type("sum");
  await ui.page.keyboard.press("Enter");
  await eventually(() => ui.field("t").inputValue()).toBe("mul_out");
});

test("an op can read a later op, but nothing that is made from its own result", async () => {
  const ui = await visit();
  await ui.add("mul");
  await ui.choose("rhs", "x");
  await ui.press("Op group_norm");
  await ui.choose("t", "mul_out");
  await textOf(ui.problems).toBe("Problems 0");
  await ui.press("Op mul");
  const offered = await ui.field("rhs").locator("option").allInnerTexts();
  expect(offered).toEqual(["not wired", "x", "weight", "bias", "New variable"]);
});

test("an op is added and wired by keyboard alone, through the inspector", async () => {
  const ui = await visit();
  const { keyboard } = ui.page;
  await ui.button("Tensor y").press("Enter");
  await keyboard.press("a");
  await ui.page.getByRole("searchbox").waitFor();
  await keyboard.type("mul");
  await textOf(ui.page.locator("[role=menuitem][data-focused]")).toBe("mul");
  await keyboard.press("Enter");
  await ui.field("rhs").waitFor();
  for (
    let stops = 0;
    stops < 80 && !(await ui.field("rhs").evaluate((e) => e.matches(":focus")));
    stops++
  ) {
    await keyboard.press("Tab");
  }
  await keyboard.press("y");
  await textOf(ui.tensor).toContain("mul_out float16 [2, 8, 16, 16]");
});

test("a problem is shown in place over dimmed results, and undo clears it", async () => {
  const ui = await visit();
  const before = await ui.verdict.innerText();
  await ui.press("Op group_norm");
  await ui.type("num_groups", "3");
  await textOf(ui.problems).toMatch(/^Problems 1 group_norm(?=.*\b8\b)(?=.*\b3\b)/);
  await textOf(ui.verdict).toMatch(/^Fits.*Out of date/);
  expect(await ui.button("Run").isDisabled()).toBe(true);

  await ui.press("Tensor x");
  await ui.problems.getByRole("button").click();
  await textOf(ui.inspector).toMatch(/Op group_norm.*group_norm: /);

  await ui.page.keyboard.press("ControlOrMeta+z");
  await eventually(() => ui.verdict.innerText()).toBe(before);
  expect(await ui.field("num_groups").inputValue()).toBe("2");
  await ui.press("Redo");
  await textOf(ui.problems).toContain("Problems 1");
});

test("removing a tensor unwires its op, and undo restores the file", async () => {
  const ui = await visit();
  const before = await ui.save();
  await ui.press("Tensor weight");
  await ui.page.keyboard.press("Delete");
  await textOf(ui.problems).toContain("weight is missing");
  await ui.press("Op group_norm");
  await ui.press("Remove group_norm");
  expect(JSON.parse(await ui.save())).toMatchObject({ ops: [], outputs: [] });
  await ui.press("Undo");
  await ui.press("Undo");
  expect(await ui.save()).toBe(before);
  expect(await ui.button("Undo").isDisabled()).toBe(true);
});

test("nodes stay where they are put, and a new one finds room", async () => {
  const ui = await visit();
  await ui.press("Unfold weights");
  const node = ui.button("Tensor bias");
  const start = await node.boundingBox();
  await ui.drag(node, { x: start.x + start.width / 2, y: start.y - 10 });
  const moved = await node.boundingBox();
  expect(moved.y).toBeLessThan(start.y - 10);
  const offset = async (other) => {
    const [from, to] = [await node.boundingBox(), await ui.button(other).boundingBox()];
    return { x: Math.round(to.x - from.x), y: Math.round(to.y - from.y) };
  };
  const before = await offset("Op group_norm");
  await ui.add("input");
  expect(await offset("Op group_norm")).toEqual(before);
  expect((await offset("Tensor x_1")).x).toBeGreaterThan(moved.width);
});

test("text that a field cannot take is explained, and changes nothing", async () => {
  const ui = await visit();
  for (const [label, text, message] of [
    ["Tiles", "0", "from 1 to 65536"],
    ["Shape", "2, eight", "whole numbers"],
    ["Name", "bias", "Another tensor is called bias"],
    ["Mean", "1,5", "Enter a number"],
    ["Element", "2, 0, 0, 0", "within the shape [2, 8, 16, 16]"],
  ]) {
    await ui.type(label, text);
    await textOf(ui.page.locator("body")).toContain(message);
    await ui.field(label).press("Escape");
  }
  expect(await ui.button("Undo").isDisabled()).toBe(true);
});

test("any text that is typed is a name like any other", async () => {
  const ui = await visit();
  await ui.choose("Mapping", "One tile");
  await ui.show("Values");
  for (const [tile, name] of ["__proto__", "constructor", '<img src="x"> a/b"]'].entries()) {
    await ui.type("Name", name);
    await ui.type("On tile", String(tile + 5));
    await ui.type("Element", "0, 0, 0, 0");
    await textOf(ui.readout("Element")).toMatch(new RegExp(` = [\\d.-]+, tile ${tile + 5}\\b`));
    await textOf(ui.readout("Element")).toContain(`${name}[0, 0, 0, 0]`);
    await textOf(ui.problems).toBe("Problems 0");
  }
});

test("split_random_seed has as many results as n says", async () => {
  const ui = await visit();
  await ui.openExample("Independent normal samples");
  await ui.press("Op split_random_seed");
  await ui.type("n", "4");
  const [split] = JSON.parse(await ui.save()).ops;
  expect(new Set(split.outputs).size).toBe(4);
  await textOf(ui.problems).toBe("Problems 0");
  await ui.type("n", "1");
  await textOf(ui.problems).toContain("seed_tensor is missing");
});

test("an element of a tensor that is removed does not pass to another tensor", async () => {
  const ui = await visit();
  await ui.type("Element", "1, 2, 3, 4");
  await ui.button("Deselect [1, 2, 3, 4]").waitFor();
  await ui.press("Remove x");
  await textOf(ui.inspector).toContain("Tensor y");
  expect(await ui.field("Element").inputValue()).toBe("");
});
