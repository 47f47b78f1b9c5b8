import { zipSync } from "fflate";
import { writeNpy } from "tilescope";
import { expect, onTestFinished, test } from "vitest";
import { encodeModel, float32, node } from "../../scripts/lib/onnx.mjs";
import { fromRoot } from "../../scripts/lib/process.mjs";
import { serve } from "../node/support/cli.js";
import { setUpBrowser } from "./support/browser.js";
import { outputsOf } from "./support/editors.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, graphFile, grouped, readExample } from "./support/reference.js";

const visit = setUpBrowser();
const model = readExample("onnx/norm_block/model.onnx");
const x = { name: "x", kind: "input", dtype: "float32", shape: [8, 8] };
const square = { op: "mul", inputs: { lhs: "x", rhs: "x" }, outputs: ["y"] };
const squaring = graphFile({ tensors: [x], ops: [square], outputs: ["y"], session: { tiles: 16 } });

const cyclesOf = (source, options) =>
  `≈ ${grouped(compile(source, options).profile().cycles.total)} cycles`;

test("a saved file opens as the same graph, with the keys that the page does not use", async () => {
  const ui = await visit();
  const labelled = { ...square, scope: "block", source: "model.py:3" };
  await ui.open("kept", {
    ...squaring,
    ops: [labelled],
    session: { tiles: 4 },
    ui: { other: [1] },
  });
  await ui.choose("Mapping", "Intervals");
  await ui.type("Ranges", "0:10, 60:64\n\n10:60");
  const saved = await ui.save();
  expect(JSON.parse(saved)).toMatchObject({
    ops: [labelled],
    session: { tiles: 4 },
    ui: { other: [1] },
  });
  expect(compile(saved).mapping("y")).toEqual([
    [
      [0, 10],
      [60, 64],
    ],
    [],
    [[10, 60]],
    [],
  ]);

  await ui.press("New");
  await ui.open("kept", saved);
  expect(await ui.save()).toBe(saved);
});

const utf16 = (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le");
const ENCODINGS = {
  marked: (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
  little: utf16,
  big: (text) => utf16(text).swap16(),
};

test("graphs, targets, profiles and scripts open alike with a BOM, CRLF or in UTF-16", async () => {
  const ui = await visit();
  const graph = graphFile({
    tensors: [{ ...x, name: "入力𠮷" }],
    ops: [{ op: "abs", name: "модуль", inputs: { t: "入力𠮷" }, outputs: ["y"] }],
    outputs: ["y"],
    session: { tiles: 4 },
    ui: { title: "Größe", gradients: { of: "y" }, data: { 入力𠮷: { kind: "ramp" } } },
  });
  await ui.open("Größe", graph);
  const clean = await ui.save();
  const profile = compile(clean).profile();
  for (const [name, encode] of Object.entries(ENCODINGS)) {
    const give = (file, value) =>
      ui.chooseFiles({ [file]: encode(JSON.stringify(value, null, 1)) });
    const script = `// ${name} 入力\nexport default 1;\n`;
    await ui.chooseFiles({ [`${name}.mjs`]: encode(script) });
    await eventually(() => ui.page.title()).toBe(`${name} · Tilescope`);
    expect(JSON.parse(await ui.save()).ui.script).toBe(script);
    await ui.open("Größe", encode(clean));
    expect(await ui.save()).toBe(clean);
    await give("target.json", { format: "tilescope-target", version: 1, name: `机器 ${name}` });
    await textOf(ui.field("Target").locator("option:checked")).toContain(`机器 ${name}`);
    await give(`${name}.json`, profile);
    await textOf(ui.page.getByRole("region", { name: "Compare" })).toContain(`${name}.json`);
  }
});

test("NumPy's defaults and a spreadsheet's table become the inputs, with one notice for all", async () => {
  const ui = await visit();
  const spec = { kind: "input", shape: [2, 2] };
  const tensors = [
    { ...spec, name: "a", dtype: "float32" },
    { ...spec, name: "é", dtype: "int32" },
  ];
  const array = (dtype, data) => writeNpy({ dtype, shape: spec.shape, data });
  const values = async () => (await outputsOf(ui)).map(([, { data }]) => [...data]);
  await ui.chooseFiles({
    "two.json": graphFile({ tensors, outputs: ["a", "é"], session: { tiles: 2 } }),
    "inputs.npz": zipSync({
      "arr_0.npy": array("float64", [0.5, 1, 2, 3]),
      "arr_1.npy": array("int64", [4, 5, 6, 7]),
    }),
  });
  await textOf(ui.alert).toMatch(
    /arr_0.npy was converted to float32.*arr_1.npy was converted to int32/,
  );
  expect(await values()).toEqual([
    [0.5, 1, 2, 3],
    [4, 5, 6, 7],
  ]);

  await ui.chooseFiles({
    "e\u0301.npy": array("int64", [1, 2, 3, 2 ** 40]),
    "a.csv": utf16("left;right\n1,5;2\n\n3;4\n"),
  });
  await textOf(ui.alert).toMatch(/Could not load .* into é.*1099511627776/);
  expect(await values()).toEqual([
    [1.5, 2, 3, 4],
    [4, 5, 6, 7],
  ]);
  await ui.chooseFiles({ "a.csv": "1,2,3\n4,5,6\n" });
  await textOf(ui.alert).toMatch(/Could not load a.csv into a.*2 × 3.*Make a float32 \[2, 3\]/);
});

test("a dropped ONNX model runs, and saves as a graph file", async () => {
  const ui = await visit();
  const dataTransfer = await ui.page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], "block.onnx"));
      return transfer;
    },
    [...model],
  );
  await ui.chip.dispatchEvent("dragover", { dataTransfer });
  await ui.page.getByText("Drop a graph file").waitFor();
  await ui.chip.dispatchEvent("drop", { dataTransfer });
  await textOf(ui.verdict).toContain(cyclesOf(model));
  await textOf(ui.verdict).toContain("No overflow");
  expect(cyclesOf(await ui.save())).toBe(cyclesOf(model));
});

test("the page asks for an ONNX model's symbolic sizes", async () => {
  const ui = await visit();
  const open = float32(["batch", 3]);
  const nodes = [node("Add", ["a", "b"], "y")];
  await ui.chooseFiles({
    "open.onnx": encodeModel({ inputs: { a: open, b: open }, nodes, outputs: { y: open } }),
  });
  const shape = ui.page.getByLabel("Shape of a [batch, 3]");
  await shape.fill("5, 4");
  await shape.press("Enter");
  await textOf(ui.alert).toContain("[5, 4]");
  await shape.fill("5x3");
  expect(await ui.page.getByLabel("Shape of b").inputValue()).toBe("5, 3");
  await shape.press("Enter");
  await textOf(ui.tensor).toContain("y float32 [5, 3]");
});

test("the page asks for weights that lie in another file", async () => {
  const ui = await visit();
  const weight = { ...x, kind: "variable", shape: [2], data: { external: "x.bin" } };
  await ui.chooseFiles({ "split.json": { ...squaring, tensors: [weight] } });
  const dialog = ui.page.getByRole("dialog", { name: "Open split.json" });
  const supply = async (values) => {
    const buffer = Buffer.from(new Float32Array(values).buffer);
    await dialog
      .getByLabel("The file x.bin")
      .setInputFiles({ name: "x.bin", mimeType: "text/plain", buffer });
    await dialog.getByRole("button", { name: "Open" }).click();
  };
  await supply([3]);
  await textOf(dialog.getByRole("alert")).toContain("x");
  await supply([3, -4]);
  await textOf(ui.tensor).toContain("y float32 [2]");
  await ui.show("Values");
  await textOf(ui.tensor).toContain("Min 9 Max 16");

  await ui.chooseFiles({ "split.json": { ...squaring, tensors: [{ ...weight, shape: [7] }] } });
  await dialog.getByRole("button", { name: "Open" }).click();
  await textOf(ui.alert).toContain("x.bin");
  await textOf(ui.tensor).toContain("y float32 [7]");
});

test("a bad file is explained, and the work is untouched", async () => {
  const ui = await visit();
  await ui.type("Tiles", "8");
  const work = await ui.save();
  const text = JSON.stringify(squaring);
  for (const [name, contents, cause] of [
    ["empty.json", "", /empty/],
    ["cut.json", text.slice(0, 90), /line 1/],
    ["cut.onnx", model.subarray(0, model.length / 2), /ONNX/],
    [
      "pointer.onnx",
      "version https://git-lfs.github.com/spec/v1\noid sha256:1\nsize 2\n",
      /Git LFS/,
    ],
    ["page.onnx", "<!DOCTYPE html><title>Sign in</title>", /web page/],
    ["model.pt", zipSync({ "archive/data.pkl": Uint8Array.of(0x80, 2) }), /PyTorch/],
    ["model.safetensors", Buffer.from('\x02\0\0\0\0\0\0\0{"a":{}}'), /safetensors/],
    ["later.json", { ...squaring, version: 2 }, /version 2/],
    ["list.json", "[1, 2]", /graph|ONNX/],
    ["null.json", "null", /graph|ONNX/],
    ["key.json", { ...squaring, tensor: [] }, /tensor/],
    ["type.json", text.replace("float32", "float33"), /float33/],
    ["shape.json", { ...squaring, tensors: [{ ...x, shape: "8x8" }] }, /shape/],
    ["op.json", text.replace("mul", "mull"), /mull/],
    ["option.json", { ...squaring, session: { tiles: "many" } }, /tiles/],
  ]) {
    await ui.chooseFiles({ [name]: contents });
    await textOf(ui.alert).toContain(`Could not open ${name}`);
    expect(await ui.alert.locator("p").first().innerText()).toMatch(cause);
  }
  await ui.press("Dismiss");
  expect(await ui.save()).toBe(work);
  await ui.type("Tiles", "1");
  await textOf(ui.verdict).toMatch(/^Fits.*0 B exchanged.*No overflow/);
});

test("a file with a fault in its graph can be opened and mended", async () => {
  const ui = await visit();
  await ui.chooseFiles({
    "wrong.json": { ...squaring, ops: [{ ...square, attrs: { power: 2 } }] },
  });
  await ui.press("Open it to mend it");
  await ui.problems.getByRole("button").click();
  await ui.type("power", "");
  await textOf(ui.verdict).toContain(cyclesOf(squaring));
});

test("whatever a file keeps under ui, it opens", async () => {
  const ui = await visit();
  const odd = {
    title: 1,
    note: {},
    suggest: "run",
    positions: { "op:mul": null },
    data: { x: { kind: "toString" } },
  };
  for (const [title, junk] of Object.entries({ text: "junk", list: [1], odd })) {
    await ui.open(title, { ...squaring, ui: junk });
    await textOf(ui.verdict).toContain("No overflow");
  }
});

test("work survives a reload, and a served model does not replace it", async () => {
  const file = fromRoot("examples", "onnx", "norm_block", "model.onnx");
  const { url, stop } = await serve([file, "--tiles", "7"]);
  onTestFinished(stop);
  const home = new URL("/", url).href;
  const ui = await visit({ address: home });
  await ui.type("Name", "mine");
  await ui.press("Dismiss the caption");

  await ui.page.goto(url);
  await textOf(ui.verdict).toContain(cyclesOf(model, { tiles: 7 }));
  expect(await ui.field("Tiles").inputValue()).toBe("7");

  await ui.page.goto(home);
  await ui.button("Tensor mine").waitFor();
  expect(await ui.button("Dismiss the caption").count()).toBe(0);
});

test("a bad address is explained over a page that works", async () => {
  const ui = await visit({ address: "?model=m.onnx&session=tiles" });
  await textOf(ui.alert).toMatch(/Could not open m.onnx.*not a JSON object/);
  await textOf(ui.verdict).toMatch(/^Fits/);
});
