import { readTensor, writeNpy } from "tilescope";
import { expect, test } from "vitest";
import { uniformSource } from "../../scripts/lib/random.mjs";
import { readLink, writeLink } from "../../www/src/engine/link.ts";
import { setUpBrowser } from "./support/browser.js";
import { exampleDocuments, randomDocument } from "./support/documents.js";
import { exported, linkOf, reload } from "./support/editors.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, graphFile, inputsOf } from "./support/reference.js";
import { fragmentOf } from "./support/samples.js";

const visit = setUpBrowser();
const sample = graphFile({
  tensors: [
    {
      name: "x",
      kind: "input",
      dtype: "float16",
      shape: [4, 8],
      mapping: { kind: "grid", splits: [4, 1] },
    },
    { name: "c", kind: "constant", dtype: "float16", shape: [], data: [3] },
  ],
  ops: [{ op: "mul", name: "triple", inputs: { lhs: "x", rhs: "c" }, outputs: ["y"] }],
  outputs: ["y"],
  ui: {
    title: "Größe × 3",
    data: { x: { kind: "normal", seed: 7 } },
    show: "y",
    mode: "values",
    tile: 2,
    report: "memory",
  },
  session: { tiles: 5, target: "mk1" },
});
const link = fragmentOf(JSON.stringify({ graph: sample }));
const plain = (value) => JSON.parse(JSON.stringify(value));

test("a link gives back its graph, less only the values that it names", () => {
  const random = Array.from({ length: 60 }, (_, at) => randomDocument(at + 1));
  const examples = exampleDocuments();
  let lightened = 0;
  for (const graph of [...examples, ...random]) {
    const { fragment, leftOut } = writeLink(graph, { page: { tile: 1 } });
    const read = readLink(fragment);
    expect(fragment).toMatch(/^v1\.[\w-]+$/);
    expect([read.view, read.leftOut]).toEqual([{ page: { tile: 1 } }, leftOut]);
    if (examples.includes(graph)) expect(leftOut).toEqual([]);
    const tensors = graph.tensors.map((entry) =>
      leftOut.includes(entry.name) ? { ...entry, data: undefined } : entry,
    );
    const standIns = leftOut.map((name) => [
      name,
      { ...read.graph.ui.data[name], values: undefined },
    ]);
    const data = { ...graph.ui.data, ...Object.fromEntries(standIns) };
    const expected = { ...graph, tensors, ui: { ...graph.ui, data } };
    expect(JSON.stringify(sorted(read.graph))).toBe(JSON.stringify(sorted(expected)));
    if (leftOut.length > 0) lightened++;
  }
  expect(lightened).toBeGreaterThan(3);
});

/** With the keys of every object in order, so that equal data has equal text. */
function sorted(value) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(sorted);
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, sorted(value[key])]));
}

test("a link that is cut or changed anywhere is refused, never misread", () => {
  const whole = plain(readLink(link));
  expect(plain(readLink(`${link}).`))).toEqual(whole);
  for (let at = "v1.".length; at < link.length - 1; at++) {
    expect(() => readLink(link.slice(0, at))).toThrow(/cut short/);
    const changed = link.slice(0, at) + (link[at] === "A" ? "B" : "A") + link.slice(at + 1);
    let read = whole;
    try {
      read = plain(readLink(changed));
    } catch (error) {
      expect(error.code).toBe("invalid_file");
    }
    // A few bits of the stream carry nothing.
    expect(read).toEqual(whole);
  }
});

test("a link holds the view and the values, and leaves saved work recoverable", async () => {
  const author = await visit();
  await author.open("shared", { ...sample, ui: { data: sample.ui.data } });
  await author.type("Tiles", "7");
  await author.button("Tensor y").click();
  await author.show("Values");
  const { bytes } = await exported(author, "Tensor y as .npy");
  const shared = await linkOf(author);

  const ui = await visit();
  await ui.type("Name", "mine");
  await ui.report("Ops");
  const work = await ui.save();
  const home = ui.page.url();
  await ui.page.goto(shared);
  await eventually(() => ui.field("Tiles").inputValue()).toBe("7");
  expect(await ui.tensor.getByRole("radio", { name: "Values" }).isChecked()).toBe(true);
  expect((await exported(ui, "Tensor y as .npy")).bytes).toEqual(bytes);

  await ui.report("Trace");
  await reload(ui, home);
  expect(await ui.save()).toBe(work);
  await textOf(ui.openTab).toBe("Ops");

  await reload(ui, shared);
  await ui.type("Tiles", "9");
  expect(ui.page.url()).toBe(home);
  await reload(ui);
  expect(await ui.field("Tiles").inputValue()).toBe("9");
  await ui.button("Examples").click();
  await ui.page.getByRole("menuitem", { name: "Earlier work" }).click();
  const earlier = ui.page.getByRole("dialog", { name: "Earlier work" }).getByRole("listitem");
  await earlier.waitFor();
  expect(await ui.violations()).toEqual([]);
  await earlier.getByRole("button").click();
  await eventually(() => ui.save()).toBe(work);
});

test("a bad link says what is wrong, and the work is untouched", async () => {
  const ui = await visit();
  await ui.type("Tiles", "8");
  const work = await ui.save();
  const holding = (content) => fragmentOf(JSON.stringify(content));
  const follow = (fragment) => ui.page.goto(new URL(`#${fragment}`, ui.page.url()).href);
  for (const [fragment, cause] of [
    [link.slice(0, 200), /cut short/],
    [link.replace("v1", "v2"), /version 2/],
    ["section", /not a Tilescope link/],
    [holding({ graph: { ...sample, tensors: 5 } }), /tensors/],
    [holding({ graph: [] }), /JSON object/],
  ]) {
    await follow(fragment);
    await textOf(ui.alert).toMatch(cause);
  }
  await reload(ui);
  await textOf(ui.alert).toContain("Could not open the link");
  expect(await ui.save()).toBe(work);

  const page = {
    report: "toString",
    tile: 1e9,
    tiles: [-1, {}],
    step: 1e9,
    element: 1e9,
    subject: 1,
  };
  await follow(holding({ graph: sample, view: { page, tensor: { viewpoint: 1 } }, leftOut: 7 }));
  await eventually(() => ui.field("Tiles").inputValue()).toBe("5");
  await textOf(ui.tensor).toContain("y float16 [4, 8]");
});

test("the dialog says what a link leaves out, and offers the file if it is too long", async () => {
  const ui = await visit();
  const noise = uniformSource(1);
  const weight = (name, size) => ({
    name,
    kind: "variable",
    dtype: "float32",
    shape: [size],
    data: [...noise([size])],
  });
  const x = { name: "x", kind: "input", dtype: "float32", shape: [2] };
  await ui.chooseFiles({
    "heavy.json": graphFile({
      tensors: [x, weight("w", 2000)],
      outputs: ["x", "w"],
      session: { tiles: 2 },
    }),
    "x.npy": writeNpy({ ...x, data: [3, 4] }),
  });
  await eventually(async () => JSON.parse(await ui.save()).ui.data?.x.kind).toBe("file");
  await reload(ui);
  expect(String((await exported(ui, "Tensor x as CSV")).bytes)).toBe("3\n4\n");
  await ui.button("Share").click();
  const dialog = ui.page.getByRole("dialog");
  await textOf(dialog).toContain("no values for x and w");
  expect(await ui.violations()).toEqual([]);
  await ui.page.goto(await ui.field("Link").inputValue());
  await textOf(dialog).toContain("this graph has none");
  await ui.page.keyboard.press("Escape");
  await eventually(async () => JSON.parse(await ui.save()).ui.data.x.kind).toBe("normal");

  const tensors = [..."abcdef"].map((name) => weight(name, 1000));
  await ui.open("long", graphFile({ tensors, outputs: ["a"] }));
  await ui.button("Share").click();
  await textOf(dialog).toMatch(/too long for a link.*Save as a file/);
});

test("exports are what the API gives, and a profile opens as run A", async () => {
  const ui = await visit({ address: `#${link}` });
  const session = compile(sample);
  const { y } = session.run(inputsOf(sample));
  for (const menu of ["Export", "Examples"]) {
    await ui.button(menu).click();
    expect(await ui.violations()).toEqual([]);
    await ui.page.keyboard.press("Escape");
  }
  const json = async (name) => JSON.parse((await exported(ui, name)).bytes);
  expect(await json("Graph")).toEqual(sample);
  expect(await json("Profile")).toEqual(plain(session.profile()));
  expect(await json("Trace")).toEqual(plain(session.trace()));
  expect(await json("Trace with a track per tile")).toEqual(plain(session.trace({ tiles: "all" })));
  expect(readTensor((await exported(ui, "Tensor y as .npy")).bytes)).toEqual(y);
  const table = readTensor((await exported(ui, "Tensor y as CSV")).bytes);
  expect([table.shape, [...table.data]]).toEqual([y.shape, [...y.data]]);
  for (const name of ["Picture of Chip", "Picture of Memory"]) {
    const { bytes } = await exported(ui, name);
    expect(bytes.toString("latin1", 1, 4)).toBe("PNG");
    expect(bytes.readUInt32BE(16)).toBeGreaterThan(200);
  }

  const profile = JSON.stringify(session.profile());
  const work = await ui.save();
  for (const [name, contents] of Object.entries({
    "cut.json": profile.slice(0, 300),
    "cut.npy": writeNpy(y).subarray(0, 140),
    "cut.zip": Buffer.from("PK\x03\x04"),
    "empty.mjs": "",
  })) {
    await ui.chooseFiles({ [name]: contents });
    await textOf(ui.alert).toContain(name);
  }
  expect(await ui.save()).toBe(work);
  await ui.chooseFiles({ "profile.json": profile });
  await textOf(ui.openTab).toBe("Compare");
});

test("fields of the wrong type in a link are dropped, or shown so that they can be mended", async () => {
  const junk = { toString: 1 };
  const tensor = (name, more) => ({ name, kind: "input", dtype: "float32", shape: [2], ...more });
  const graph = graphFile({
    tensors: [tensor("x", { mapping: { kind: "tile", tile: junk } }), tensor("z")],
    ops: [{ op: "mul", inputs: { lhs: "x", rhs: "z" }, attrs: { odd: [junk] }, outputs: ["y"] }],
    outputs: ["y"],
    ui: {
      data: { x: { kind: "values", values: [junk, 1] }, z: { kind: junk } },
      positions: { "tensor:x": { x: 1e308, y: 0 } },
    },
  });
  const ui = await visit({ address: `#${fragmentOf(JSON.stringify({ graph }))}` });
  await ui.press("Tensor x");
  expect(await ui.field("On tile").inputValue()).toBe('{"toString":1}');
  await ui.type("On tile", "0");
  await ui.press("Op mul");
  await ui.type("odd", "");
  await textOf(ui.verdict).toMatch(/^Fits.*No overflow/);
});
