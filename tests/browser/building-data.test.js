// Data files, gradients and float32: the edits that must lose nothing.

import { generateTensor, load, Session, withGradients, writeNpy } from "tilescope";
import { expect, test } from "vitest";
import { setUpBrowser } from "./support/browser.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, graphFile, grouped, readExample } from "./support/reference.js";

const visit = setUpBrowser();

const SCALED = graphFile({
  tensors: [
    { name: "x", kind: "input", dtype: "float16", shape: [2, 3] },
    { name: "w", kind: "variable", dtype: "float16", shape: [3], data: [300, 0.1, 2] },
  ],
  ops: [{ op: "mul", inputs: { lhs: "x", rhs: "w" }, outputs: ["y"] }],
  outputs: ["y"],
  session: { tiles: 2, overflow: "saturate" },
});

const npy = (dtype, shape, data) => writeNpy({ dtype, shape, data });

async function loadInto(ui, name, contents) {
  const [chooser] = await Promise.all([
    ui.page.waitForEvent("filechooser"),
    ui.button("Load .npy or CSV").click(),
  ]);
  await chooser.setFiles({ name, mimeType: "text/plain", buffer: Buffer.from(contents) });
}

/** What the inspector says of one element. */
async function element(ui, tensor, index) {
  await ui.press(`Tensor ${tensor}`);
  await ui.type("Element", index);
  return ui.inspector.getByRole("region", { name: `Element ${tensor}[${index}]` });
}

test("a file's values stay through undo, reload, saving and a change to float32", async () => {
  const ui = await visit();
  await ui.open("scaled", SCALED);
  await ui.press("Tensor x");
  await ui.choose("Mapping", "One tile");
  await ui.type("On tile", "1");
  await loadInto(ui, "x.csv", "a;b;c\n1;2;3\n300;5,5;6\n");
  await textOf(ui.inspector).toContain("x.csv");
  await ui.press("Undo");
  expect(await ui.field("Data").inputValue()).toBe("normal");
  await ui.press("Redo");
  await textOf(await element(ui, "y", "1, 0")).toMatch(
    /Value 65,504 In float64 90,000 .*Limit 65,504, exceeded Lives on tile 1 Written in step \d.* x\[1, 0\] = 300 rhs w\[0\] = 300/,
  );
  expect(await ui.violations()).toEqual([]);

  await ui.press("Op mul");
  const before = await ui.save();
  await ui.inspector.getByRole("button", { name: "Compute in float32 from here" }).click();
  await textOf(await element(ui, "y", "1, 0")).toContain("Value 90,000");
  const after = await ui.save();
  const [input, weight] = JSON.parse(before).tensors;
  expect(JSON.parse(after).tensors).toEqual([input, { ...weight, dtype: "float32" }]);
  expect(JSON.parse(after).ui).toEqual(JSON.parse(before).ui);
  await ui.press("Undo");
  expect(await ui.save()).toBe(before);

  await ui.chooseFiles({ "again.json": after });
  await ui.button("Tensor x.float32").waitFor();
  await textOf(await element(ui, "y", "1, 1")).toContain("Value 0.55 ");
  await ui.page.reload();
  await ui.settled();
  await textOf(await element(ui, "y", "1, 2")).toContain("Value 12 ");
});

test("a file of another shape or type is explained, and can be adopted", async () => {
  const ui = await visit();
  await ui.open("scaled", SCALED);
  await ui.press("Tensor x");
  const before = await ui.save();
  const wide = npy("float16", [3, 3], [1, 2, 3, 4, 5, 6, 7, 8, 9]);
  await loadInto(ui, "cut.npy", wide.subarray(0, -3));
  await textOf(ui.alert).toContain("Could not load cut.npy");
  await ui.chooseFiles({ "wide.npy": wide });
  await textOf(ui.alert).toContain("wide.npy holds float16 [3, 3], and x is float16 [2, 3].");
  expect(await ui.save()).toBe(before);
  await ui.press("Make x float16 [3, 3]");
  await textOf(await element(ui, "y", "2, 2")).toContain("Value 18 ");

  await ui.press("Tensor w");
  await loadInto(ui, "big.npy", npy("float32", [3], [70000, 1, 1]));
  await textOf(ui.alert).toContain("big.npy holds float32 [3], and w is float16 [3].");
  await textOf(ui.problems).toMatch(/70000.*too large for float16/);
  await ui.press("Dismiss");
  await ui.inspector.getByRole("button", { name: "Compute in float32 from here" }).click();
  await textOf(await element(ui, "w", "0")).toContain("Value 70,000");
  expect(JSON.parse(await ui.save()).tensors[1]).toMatchObject({ data: [70000, 1, 1] });
});

test("generated values beyond float16 are counted as overflows of the input", async () => {
  const ui = await visit();
  await ui.open("scaled", { ...SCALED, ui: { data: { x: { kind: "constant", value: 70000 } } } });
  await textOf(ui.button("Tensor x").locator("..")).toContain("origin: overflow");
  await textOf(await element(ui, "x", "0, 0")).toContain("In float64 70,000");
});

test("gradients follow the forward graph, are saved expanded, and reopen as a switch", async () => {
  const ui = await visit();
  const lrn = JSON.parse(readExample("lrn.json"));
  const [x] = lrn.tensors;
  const recipes = { x: { kind: "normal", seed: 1 }, "y.grad": { kind: "constant", value: 1 } };
  await ui.open("plain", { ...lrn, ui: { data: { x: recipes.x } } });
  const toggle = ui.graph.getByRole("switch", { name: "Gradients" });
  await toggle.press("Space");
  await ui.press("Fit the graph");
  await ui.press("Tensor y.grad");
  await ui.choose("Data", "One value");
  await ui.press("Tensor x.grad");
  await ui.choose("Mapping", "One tile");
  await ui.button("Tensor x.grad").press("Delete");
  await textOf(ui.alert).toContain("x.grad is derived");
  await ui.press("Dismiss");
  await ui.press("Op lrn");
  await ui.type("size", "3");
  await ui.press("Tensor x");
  await ui.type("Name", "image");
  expect(await ui.violations()).toEqual([]);

  const forward = graphFile({
    tensors: [{ ...x, name: "image" }],
    ops: [{ ...lrn.ops[0], inputs: { t: "image" }, attrs: { ...lrn.ops[0].attrs, size: 3 } }],
    outputs: ["y"],
    session: lrn.session,
  });
  const ir = withGradients(load(forward), { of: "y" });
  ir.mainGraph.getTensor("image.grad").setMapping({ kind: "tile", tile: 0 });
  const session = new Session(ir);
  const inputs = {
    image: generateTensor(x, recipes.x),
    "y.grad": generateTensor(x, recipes["y.grad"]),
  };
  const expected = session.run(inputs)["image.grad"];
  const profile = session.profile();
  session.dispose();

  await textOf(ui.verdict).toContain(`≈ ${grouped(profile.cycles.total)} cycles`);
  const shown = await element(ui, "image.grad", "0, 0, 0, 5");
  await textOf(shown).toContain(`Value ${Number(expected.data[5].toPrecision(7))} `);
  const saved = await ui.save();
  expect(compile(saved).profile()).toEqual(profile);

  await toggle.press("Space");
  await eventually(() => ui.button("Tensor y.grad").count()).toBe(0);
  await ui.settled();
  await textOf(ui.problems).toBe("Problems 0");
  expect(JSON.parse(await ui.save()).ops).toHaveLength(1);
  await ui.chooseFiles({ "again.json": saved });
  await eventually(() => toggle.isChecked()).toBe(true);
  await ui.settled();
  expect(await ui.alert.count()).toBe(0);
  expect(JSON.parse(await ui.save())).toEqual(JSON.parse(saved));
});

test("while a script owns the graph, its data can change and its structure cannot", async () => {
  const ui = await visit();
  await ui.open("scripted", { ...SCALED, ui: { script: "// The graph's source." } });
  await ui.page
    .getByRole("tablist", { name: "Editors" })
    .getByRole("tab", { name: "Graph" })
    .click();
  await ui.press("Tensor x");
  await ui.choose("Data", "Ramp");
  await ui.press("Remove x");
  await ui.alert.getByRole("button", { name: "Edit as graph" }).click();
  const saved = JSON.parse(await ui.save());
  expect(saved.tensors).toEqual(SCALED.tensors);
  expect(saved.ui).toEqual({ title: "scripted", data: { x: { kind: "ramp", start: 0, step: 1 } } });
});

test("a faulty graph does not show the gradients of the graph before it", async () => {
  const ui = await visit();
  const withSwitch = { ...SCALED, ui: { gradients: { of: "y" } } };
  await ui.open("sound", withSwitch);
  await ui.button("Tensor y.grad").waitFor();
  const ops = [{ op: "add", inputs: { lhs: "x" }, outputs: ["y"] }];
  await ui.chooseFiles({ "faulty.json": { ...withSwitch, ops } });
  await ui.press("Open it to mend it");
  await ui.button("Op add").waitFor();
  expect(await ui.button("Tensor y.grad").count()).toBe(0);
});

test("a weight's packed values outlast a change of its type and of its kind", async () => {
  const base64 = Buffer.from(Float32Array.of(1.5, -2, 3).buffer).toString("base64");
  const w = { name: "w", kind: "variable", dtype: "float32", shape: [3], data: { base64 } };
  const ui = await visit();
  await ui.open(
    "packed",
    graphFile({ tensors: [w], ops: [], outputs: ["w"], session: { tiles: 2 } }),
  );
  for (const [label, option] of [
    ["Type", "float16"],
    ["Kind", "Input"],
  ]) {
    await ui.press("Tensor w");
    await ui.choose(label, option);
    await textOf(ui.inspector).toContain("w.npy");
    await textOf(await element(ui, "w", "1")).toMatch(/Value [-−]2 /);
    await ui.press("Undo");
  }
});

test("a layer is built from its input alone, and only its last result is an output", async () => {
  const ui = await visit();
  await ui.open("layer", { ...SCALED, tensors: SCALED.tensors.slice(0, 1), ops: [], outputs: [] });
  await ui.press("Tensor x");
  for (const [op, ...weights] of [
    ["matmul", "rhs"],
    ["layer_norm", "weight", "bias"],
    ["matmul", "rhs"],
  ]) {
    await ui.add(op);
    for (const operand of weights) await ui.choose(operand, "New variable");
  }
  await textOf(ui.verdict).toMatch(/^Fits.*No overflow/);
  const { tensors, ops, outputs } = JSON.parse(await ui.save());
  expect(tensors.map(({ dtype, shape }) => `${dtype} ${shape}`).slice(1)).toEqual([
    "float16 3,3",
    "float16 3",
    "float16 3",
    "float16 3,3",
  ]);
  expect(tensors[1].data).not.toEqual(tensors[4].data);
  expect([ops[1].outputs[0], outputs]).toEqual(["layer_norm_out", [ops[2].outputs[0]]]);
});
