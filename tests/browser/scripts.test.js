import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { serve } from "../node/support/cli.js";
import { setUpBrowser } from "./support/browser.js";
import { exported, linkOf, openEditor, reload } from "./support/editors.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, graphFile } from "./support/reference.js";

const visit = setUpBrowser();

const scriptWith = (body) => `import { init, input, Ir, ops, output } from "tilescope";
await init();
const ir = new Ir();
ir.mainGraph.with(() => {
  const x = input([4, 8], "float32", { name: "x" });
  ${body}
});
export default ir;
`;
const SQUARE = scriptWith(`const y = ops.mul(x, x, { name: "square" });
  console.log("shape", y.shape);
  output(ops.sum(y, {
    axis: 0,
  }));`);

async function startScript(options) {
  const ui = await visit(options);
  const editor = await openEditor(ui, "JavaScript");
  await ui.press("Export as code");
  await ui.button("Run script").waitFor();
  return { ui, editor };
}

const saved = async (ui) => JSON.parse(await ui.save());
const opNames = async (ui) => (await saved(ui)).ops.map(({ name }) => name);

test("a script builds the graph, and its lines and the selection follow each other", async () => {
  const { ui, editor } = await startScript();
  await editor.write(SQUARE);
  await textOf(editor.status).toBe("Built 2 ops.");
  await textOf(editor.console).toBe("shape [4, 8]");
  expect((await saved(ui)).ops.map(({ source }) => source)).toEqual(["script.js:6", "script.js:8"]);

  await editor.line("axis: 0").click();
  await eventually(() => ui.field("Name").inputValue()).toBe("sum");
  await editor.line("const x").click();
  await eventually(() => ui.field("Name").inputValue()).toBe("x");
  await ui.inspector.getByRole("button", { name: "square", exact: true }).click();
  await textOf(editor.region.locator(".cm-line-selected")).toContain("ops.mul");

  await editor.box.press("Tab");
  expect(await editor.box.evaluate((box) => box === document.activeElement)).toBe(false);
  expect(await ui.violations()).toEqual([]);

  await ui.press("Edit as graph");
  expect((await saved(ui)).ui.script).toBeUndefined();
  await ui.press("Undo");
  expect((await saved(ui)).ui.script).toBe(SQUARE);
  await ui.press("Undo");
  expect(await opNames(ui)).toEqual(["group_norm"]);
  await ui.press("Undo");
  await ui.button("Export as code").waitFor();
  expect(await ui.button("Undo").isDisabled()).toBe(true);
});

test("errors show at their line, an endless loop stops, and the graph stays", async () => {
  const { ui, editor } = await startScript({ colorScheme: "dark" });
  for (const [script, fault] of [
    [scriptWith("const y = ;"), /^const y = ; ← SyntaxError/],
    [scriptWith("ops.mull(x, x);"), /^ops.mull\(x, x\); ← TypeError.*mull/],
    [scriptWith("ops.sum(x, { axis: 5 });"), /^ops.sum.* ← sum: .*5/],
    ['\nimport { nope } from "tilescope";', /^import.* ← .*"tilescope".*nope/],
    ['\nimport "left-pad";', /^import.* ← .*not "left-pad"/],
  ]) {
    await editor.write(script);
    await editor.box.press("ControlOrMeta+Enter");
    await eventually(editor.faults).toEqual([expect.stringMatching(fault)]);
  }
  expect(await ui.violations()).toEqual([]);
  await editor.write("export default 3;");
  await textOf(editor.status).toContain("export default ir");

  await editor.write("for (let turn = 0; ; turn++) console.log(turn);");
  await textOf(editor.console).toContain("The rest is not shown.");
  await ui.type("Tiles", "8");
  await ui.press("Stop");
  await textOf(editor.status).toContain("Stopped");
  expect(await opNames(ui)).toEqual(["group_norm"]);
  await editor.write(SQUARE);
  await textOf(editor.status).toBe("Built 2 ops.");
});

test("completion knows the ops, their options and the rest of the API", async () => {
  const { ui, editor } = await startScript();
  const options = ui.page.getByRole("listbox", { name: "Completions" }).getByRole("option");
  const help = editor.region.locator(".cm-help");
  for (const [typed, first, about] of [
    ["ops.groupN", "groupNorm(t, weight, bias, { numGroups })", "Normalises each group"],
    ["ops.lrn(x, { be", "betafloat = 0.75", "The exponent"],
    ["withGr", "withGradients(ir, options)", "A new Ir"],
    ["new Session(ir, { til", "tilesnumber", "Tiles per IPU"],
    ["x.setM", "setMapping(mapping)", "Fixes the tiles"],
    ['input([1], "float1', "float16"],
    ['x.setMapping({ kind: "gr', "grid"],
  ]) {
    await editor.write("\n");
    await ui.page.keyboard.type(typed);
    await eventually(() => options.first().textContent()).toBe(first);
    if (about) await textOf(help).toContain(about);
  }
  await editor.write("\n");
  await ui.page.keyboard.type("ops.");
  await options.first().waitFor();
  expect(await ui.violations()).toEqual([]);
  await editor.write('import { Ir } from "tilescope";\n');
  await ui.page.keyboard.type("nameS");
  await options.first().click();
  await textOf(editor.box).toBe('import { Ir, nameScope } from "tilescope"; nameScope');
});

test("a script reaches neither the network nor the page's storage", async () => {
  let connections = 0;
  const server = createServer((_, response) => response.end()).on(
    "connection",
    () => connections++,
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  // Under the package's own server, whose headers keep its files from other origins.
  const { url, stop } = await serve();
  onTestFinished(stop);
  const { ui, editor } = await startScript({ address: url });

  await editor.write(`
    const opens = (target) => new Promise((yes, no) => { target.onopen = yes; target.onerror = no; });
    const ways = {
      fetch: () => fetch("http://${host}/", { mode: "no-cors" }),
      import: () => import("http://${host}/" + "module.js"),
      socket: () => opens(new WebSocket("ws://${host}/")),
      worker: () => new Promise((yes, no) => {
        const code = "fetch('http://${host}/', { mode: 'no-cors' }).then(() => postMessage(1), () => postMessage(0))";
        const worker = new Worker("data:text/javascript," + code);
        worker.onmessage = ({ data }) => (data ? yes() : no());
        worker.onerror = (event) => no(event.preventDefault());
      }),
      database: () => indexedDB.open("tilescope"),
      caches: () => caches.keys(),
    };
    for (const [name, way] of Object.entries(ways)) {
      console.log(name, await (async () => way())().then(() => "open", () => "shut"));
    }
    console.log("origin", origin);`);
  await textOf(editor.console).toBe(
    "fetch shut import shut socket shut worker shut database shut caches shut origin null",
  );
  expect(connections).toBe(0);
  // The browser may log each refusal.
  expect(ui.faults.splice(0).filter((fault) => !fault.includes(host))).toEqual([]);
  await fetch(`http://${host}/`);
  expect(connections).toBe(1);
});

test("a script from a link or a file runs only after a click", async () => {
  const author = await startScript();
  await author.editor.write(SQUARE);
  await textOf(author.editor.status).toBe("Built 2 ops.");
  const ui = await visit({ address: await linkOf(author.ui) });
  const editor = await openEditor(ui, "JavaScript");
  const expectNotRun = async () => {
    await textOf(editor.region).toContain("has not run");
    expect(await editor.console.count()).toBe(0);
    expect(ui.page.frames().length).toBe(1);
  };
  await ui.press("Run");
  await expectNotRun();
  expect(await opNames(ui)).toEqual(["square", "sum"]);

  await ui.type("Tiles", "4");
  await editor.write(SQUARE.replace("square", "changed"));
  await editor.box.press("ControlOrMeta+Enter");
  await expectNotRun();
  await reload(ui);
  await expectNotRun();
  await ui.press("Run script");
  await textOf(editor.console).toBe("shape [4, 8]");
  await eventually(() => opNames(ui)).toEqual(["changed", "sum"]);

  await reload(ui);
  await textOf(editor.status).toContain("Runs as you type");
  await ui.chooseFiles({ "other.mjs": SQUARE.replaceAll("\n", "\r\n") });
  await expectNotRun();
});

test("large weights, recipes and gradients survive the crossing, and the download", async () => {
  const spec = { dtype: "float32", shape: [40, 40] };
  const data = Array.from({ length: 1600 }, (_, at) => at / 4);
  const ui = await visit();
  await ui.open(
    "heavy",
    graphFile({
      tensors: [
        { name: "x", kind: "input", ...spec },
        { name: "w", kind: "variable", ...spec, data },
        { name: "b", kind: "variable", ...spec },
      ],
      ops: [
        { op: "matmul", inputs: { lhs: "x", rhs: "w" }, outputs: ["h"] },
        { op: "add", inputs: { lhs: "h", rhs: "b" }, outputs: ["y"] },
      ],
      outputs: ["y"],
      session: { tiles: 6 },
      ui: { gradients: { of: "y" }, data: { x: { kind: "ramp" }, b: { kind: "normal", seed: 3 } } },
    }),
  );
  const ones = { ...spec, data: Array(1600).fill(1) };
  const behaviour = async () => {
    const text = await ui.save();
    const session = compile(text);
    const { gradients, data } = JSON.parse(text).ui;
    const kinds = [data.x.kind, data.b.kind];
    return [session.program(), session.run({ x: ones, "y.grad": ones }), gradients, kinds];
  };
  const before = await behaviour();
  const archive = await exported(ui, "As code");
  expect(archive.name).toBe("heavy.zip");

  const editor = await openEditor(ui, "JavaScript");
  for (const begin of [
    () => ui.press("Export as code"),
    async () => {
      await ui.chooseFiles({ [archive.name]: archive.bytes });
      await textOf(editor.status).toBe("Not run.");
    },
  ]) {
    await begin();
    await ui.press("Run script");
    await textOf(editor.status).toBe("Built 2 ops.");
    expect(await behaviour()).toEqual(before);
  }
});

test("the File tab applies sound text, and marks bad text without losing anything", async () => {
  const ui = await visit();
  const data = Array.from({ length: 20_000 }, (_, at) => at % 7);
  const w = { name: "w", kind: "variable", dtype: "float32", shape: [20_000], data };
  const op = { op: "sum", inputs: { t: "w" }, attrs: { axis: 0 }, outputs: ["y"] };
  await ui.open(
    "large",
    graphFile({ tensors: [w], ops: [op], outputs: ["y"], session: { tiles: 4 } }),
  );
  const work = await ui.save();
  const editor = await openEditor(ui, "File");
  const text = (await editor.line("").allTextContents()).join("\n");
  expect(text).toContain("20,000 values, not shown");

  for (const [from, to, fault] of [
    ['"version": 1,', '"version": 1,,', /^"version": 1,, ← This is not JSON/],
    ['"variable"', "variable", /^"kind": variable, ← This is not JSON/],
    ['"tiles": 4', '"tiles": "many"', /"many".* ← .*tiles/],
    ['"float32"', '"float33"', /^"dtype": "float33", ← .*float33/],
  ]) {
    await editor.write(text.replace(from, to));
    await eventually(editor.faults).toEqual([expect.stringMatching(fault)]);
  }
  expect(await ui.violations()).toEqual([]);
  await reload(ui);
  await eventually(editor.faults).toEqual([expect.stringContaining("float33")]);
  expect(await ui.save()).toBe(work);

  await editor.write(text.replace('"axis": 0', '"axis": 3'));
  await eventually(editor.faults).toEqual([expect.stringMatching(/ ← sum: .*3/)]);
  await editor.write(text.replaceAll('"w"', '"renamed"'));
  await eventually(async () => (await saved(ui)).tensors).toEqual([{ ...w, name: "renamed" }]);
  await ui.press("Undo");
  await editor.line('"axis": 3').waitFor();
});

test("a build keeps the data that the script leaves open", async () => {
  const ui = await visit();
  const graph = graphFile({
    tensors: [{ name: "w", kind: "variable", dtype: "float32", shape: [2] }],
    ops: [{ op: "mul", inputs: { lhs: "w", rhs: "w" }, outputs: ["y"] }],
    outputs: ["y"],
    session: { tiles: 2 },
  });
  await ui.open("weightless", graph);
  const editor = await openEditor(ui, "JavaScript");
  await ui.press("Export as code");
  await ui.button("Run script").waitFor();
  await ui.chooseFiles({ "w.csv": "3,4" });
  await textOf(ui.inspector).toContain("w.csv");
  await ui.press("Run script");
  await textOf(editor.status).toBe("Built 1 op.");
  expect((await saved(ui)).tensors[0].data).toEqual([3, 4]);
});
