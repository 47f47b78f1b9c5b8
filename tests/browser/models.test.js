// Models with real weights: opening, running, keeping and sharing them.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { unzipSync, zipSync } from "fflate";
import { generateTensor, load, readTensor, writeNpy } from "tilescope";
import { expect, test } from "vitest";
import { encodeModel, encodeTensor, float32, int64, node } from "../../scripts/lib/onnx.mjs";
import { expectClose } from "../node/support/close.js";
import { setUpBrowser } from "./support/browser.js";
import { linkOf, openEditor, outputsOf, record, reload } from "./support/editors.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, grouped } from "./support/reference.js";

const visit = setUpBrowser();

const [WORDS, WIDTH] = [5000, 64];

/** Looks tokens up in a table of 1.3 MB, and masks them. */
function embedder(length = 8) {
  const { data } = generateTensor(float32([WORDS, WIDTH]), { kind: "normal" });
  return encodeModel({
    inputs: { input_ids: int64([length]), attention_mask: float32([length, 1]) },
    weights: { table: float32([WORDS, WIDTH], [...data]) },
    nodes: [
      node("Gather", ["table", "input_ids"], "rows", { name: "/embed/Gather" }),
      node("Mul", ["rows", "attention_mask"], "y", { name: "/embed/Mul" }),
    ],
    outputs: { y: float32([length, WIDTH]) },
  });
}

const INPUTS = {
  input_ids: int64([8], [0, 4999, 7, 7, 1234, 3, 2, 1]),
  attention_mask: float32([8, 1], [1, 1, 1, 1, 1, 2, 0, 0]),
};
const archived = () =>
  zipSync(
    Object.fromEntries(Object.entries(INPUTS).map(([name, t]) => [`${name}.npy`, writeNpy(t)])),
  );

async function opened(ui, title) {
  await eventually(() => ui.page.title()).toBe(`${title} · Tilescope`);
  await ui.settled({ timeout: 150_000 });
}

test("large weights stay out of the document, and come back after a reload and from a saved file", async () => {
  const model = embedder();
  const expected = [["y.npy", compile(model).run(INPUTS).y]];
  const ui = await visit();
  await ui.chooseFiles({ "embed.onnx": model, "inputs.npz": archived() });
  await opened(ui, "embed");
  expect(await outputsOf(ui)).toEqual(expected);
  expect(JSON.stringify(await record(ui, "work")).length).toBeLessThan(3000);

  await reload(ui);
  const file = await openEditor(ui, "File");
  await textOf(file.box).toMatch(/"external": "weights-[\w-]+\.bin"/);
  expect(await outputsOf(ui)).toEqual(expected);

  const saved = await ui.download(ui.button("Save"));
  expect(saved.name).toBe("embed.zip");
  const { "embed.json": text, ...externalData } = unzipSync(saved.bytes);
  expect(compile(load(text, { externalData }).toJSON()).run(INPUTS).y).toEqual(expected[0][1]);
  const other = await visit();
  await other.chooseFiles({ "embed.zip": saved.bytes });
  await opened(other, "embed");
  expect(await outputsOf(other)).toEqual(expected);

  await ui.openExample("A transformer block");
  const [name] = Object.keys(externalData);
  await eventually(async () => (await record(ui, `weights/${name}`)) === undefined).toBe(true);
});

test("a link has the verdict without the weights, and runs once they are added", async () => {
  const model = embedder();
  const ui = await visit();
  await ui.chooseFiles({ "embed.onnx": model });
  await opened(ui, "embed");
  await textOf(ui.verdict).toContain("generated data");
  const { "embed.json": text, ...weights } = unzipSync(
    (await ui.download(ui.button("Save"))).bytes,
  );
  expect(JSON.parse(Buffer.from(text)).ui.data).toMatchObject({
    input_ids: { kind: "uniform", low: 0, high: WORDS - 1 },
    attention_mask: { kind: "constant", value: 1 },
  });

  const reader = await visit({ address: await linkOf(ui) });
  await textOf(reader.alert).toContain(Object.keys(weights)[0]);
  const { cycles } = compile(model).profile();
  await textOf(reader.verdict).toMatch(
    new RegExp(`^Fits.*${grouped(cycles.total)} cycles.*Could not run`),
  );
  await reader.chooseFiles({ [Object.keys(weights)[0]]: Buffer.alloc(8) });
  await textOf(reader.alert).toContain("not weights that this graph lacks");
  await reader.chooseFiles(weights);
  await textOf(reader.verdict).toContain("No overflow");
  expect(await outputsOf(reader)).toEqual(await outputsOf(ui));
});

test("data that comes with a model suggests its open sizes, and becomes its inputs", async () => {
  const ui = await visit();
  const files = Object.values(INPUTS).map((tensor, at) => [`input_${at}.pb`, encodeTensor(tensor)]);
  await ui.chooseFiles({ "open.onnx": embedder("sequence"), ...Object.fromEntries(files) });
  expect(await ui.page.getByLabel("Shape of attention_mask").inputValue()).toBe("8, 1");
  await ui.page.getByRole("dialog").getByRole("button", { name: "Open" }).click();
  await opened(ui, "open");
  expect(await outputsOf(ui)).toEqual([["y.npy", compile(embedder()).run(INPUTS).y]]);
});

test("unsupported ops are listed together, under a verdict that is a lower bound", async () => {
  const square = float32([4, 4]);
  const model = encodeModel({
    inputs: { x: square },
    nodes: [
      node("Warp", ["x"], "a", { name: "/net/first", domain: "made.up" }),
      node("Warp", ["x"], "b", { name: "/net/second", domain: "made.up" }),
      node("Fold", ["a", "b"], "c", { domain: "made.up" }),
    ],
    outputs: { a: square, b: square, c: square },
  });
  const ui = await visit();
  await ui.chooseFiles({ "odd.onnx": model });
  await opened(ui, "odd");
  const { cycles } = compile(model).profile();
  await textOf(ui.verdict).toMatch(
    new RegExp(`^May fit a lower bound.*${grouped(cycles.total)} cycles or more`),
  );
  await textOf(ui.problems).toMatch(/in 2 places: \S*Warp.*in 1 place: \S*Fold/);
  await ui.problems.getByRole("button", { name: /Warp/ }).click();
  await textOf(ui.inspector).toMatch(/Scope net/);
  expect(await ui.violations()).toEqual([]);
});

// Pretrained models take downloads to make, so their folders are named from outside.
const folders = process.env.TILESCOPE_MODELS?.split(path.delimiter).filter(Boolean) ?? [];
const foldersOf = (model) => folders.map((folder) => path.join(folder, model)).filter(existsSync);
const dataIn = (folder, ...name) => path.join(folder, "test_data_set_0", ...name);

async function choosePretrained(folder) {
  const ui = await visit();
  ui.page.setDefaultTimeout(120_000);
  const data = readdirSync(dataIn(folder)).map((name) => dataIn(folder, name));
  const files = [path.join(folder, "model.onnx"), ...data];
  await ui.page.locator("input[type=file]").first().setInputFiles(files);
  return ui;
}

for (const folder of ["resnet18", "minilm"].flatMap(foldersOf)) {
  test(`${folder} fits, can be cancelled, and gives the expected outputs`, async () => {
    const ui = await choosePretrained(folder);
    await ui.page.locator("[role=progressbar][aria-valuetext^='Running, step']").waitFor();
    await ui.press("Cancel");
    await textOf(ui.verdict).toMatch(/^Fits.* of 624 KiB.*Not run/);
    await ui.press("Run");
    await textOf(ui.verdict).toMatch(/^Fits.*Ran in(?!.*generated)/);
    const [[name, got]] = await outputsOf(ui);
    const expected = readTensor(readFileSync(dataIn(folder, "output_0.pb")));
    expectClose(got, expected, { rtol: 1e-3, atol: 1e-4 }, name);
    for (const report of ["Memory", "Liveness", "Trace", "Exchange", "Ops"]) {
      await (await ui.report(report)).getByRole("figure").first().waitFor();
    }
    expect(await ui.violations()).toEqual([]);
  });
}

for (const folder of foldersOf("minilm")) {
  test(`${folder} in float16 fails at its mask's constant, and has no NaN with that kept`, async () => {
    const ui = await choosePretrained(folder);
    await opened(ui, "model");
    await ui.setNumerics("Overflow", "infinity");
    await ui.page.getByText("float16", { exact: true }).first().click();
    await ui.settled();
    await ui.press("Run");
    await textOf(ui.verdict).toMatch(/last_hidden_state has [\d,]+ NaN/);
    const report = await ui.report("Precision");
    await textOf(report).toMatch(/^Origin: The constant \S+ overflows.*-3\.403e38.*0 × -∞/);
    const name = report.getByRole("row").filter({ hasText: "origin" }).locator(".tail").first();
    await eventually(async () => (await name.boundingBox()).width).toBeGreaterThan(90);

    await ui.press("Keep in float32");
    await ui.press("Run");
    await textOf(ui.verdict).toMatch(/no NaN, but last_hidden_state is off by 0\.\d+%/);
  });
}
