// Names stay text, on the page and in all that it exports. exported-code.test.js runs their code.

import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { fileName } from "../../www/src/lib/download.ts";
import { setUpBrowser } from "./support/browser.js";
import { exported, linkOf, openEditor, reload } from "./support/editors.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, graphFile } from "./support/reference.js";
import { contentOf } from "./support/samples.js";

const visit = setUpBrowser();

const MARKUP = "<img src=x onerror=alert(1)>";
const NAMES = [
  ...[MARKUP, '"); x("', "=1+1", "@sum", "__proto__", "constructor", "two\nlines"],
  ...["`\u0024{x}`", "\u202eright\u200f", "../up", "名前"],
];

/** A chain in which each name is that of an op, of its scope and of its result. */
const named = graphFile({
  tensors: [{ name: "x", kind: "input", dtype: "float16", shape: [4, 64] }],
  ops: NAMES.map((name, at) => ({
    op: "negate",
    name,
    scope: name,
    source: name,
    inputs: { t: NAMES[at - 1] ?? "x" },
    outputs: [name],
  })),
  outputs: NAMES,
  session: { tiles: 4 },
  ui: { title: `../${MARKUP}`, note: MARKUP },
});

const shown = (name) => name.replace("\n", " ").replace("\u202e", String.raw`\u202e`);

/** The first cell of each line, as a spreadsheet reads it. */
const firstCells = (csv) =>
  csv.split("\r\n").map((line) => {
    const [, quoted, bare] = /^(?:"((?:[^"]|"")*)"|([^,]*))/.exec(line);
    return quoted?.replaceAll('""', '"') ?? bare;
  });

test("every view shows awkward names as they are, and makes no markup of them", async () => {
  const ui = await visit();
  const expectNoMarkup = async () => {
    expect(await ui.page.locator("img[src=x], [onerror]").count()).toBe(0);
    await textOf(ui.page.locator("body")).not.toMatch(
      /could not be drawn|\[object |native code|\u202e/,
    );
  };
  await ui.chooseFiles({ [`${MARKUP}.json`]: "{" });
  await textOf(ui.alert).toContain(`Could not open ${MARKUP}.json`);
  await expectNoMarkup();
  await ui.chooseFiles({ "named.json": named });
  await eventually(() => ui.page.title()).toBe(`${named.ui.title} · Tilescope`);
  await textOf(ui.verdict).toMatch(/^Fits.*No overflow/);
  await textOf(ui.graph).toContain(MARKUP);

  for (const report of ["Memory", "Liveness", "Trace", "Precision", "Ops"]) {
    await (await ui.report(report)).getByRole("figure").first().waitFor();
    await expectNoMarkup();
  }
  const ops = await ui.report("Ops");
  for (const name of NAMES) {
    await ops
      .getByRole("button", { name: shown(name) })
      .first()
      .click();
    await textOf(ui.inspector).toContain(`Op ${shown(name)}`);
  }
  await expectNoMarkup();
  for (const editor of ["JavaScript", "File"]) {
    await textOf((await openEditor(ui, editor)).box).toContain(MARKUP);
    await expectNoMarkup();
  }
  expect(contentOf(await linkOf(ui)).graph).toMatchObject(named);
  await reload(ui);
  expect(JSON.parse(await ui.save())).toMatchObject(named);
});

test("exports hold awkward names as text, under harmless file names", async () => {
  const ui = await visit();
  await ui.chooseFiles({ "named.json": named });
  await textOf(ui.graph).toContain(MARKUP);
  const stem = "img-src-x-onerror-alert-1";

  const trace = await exported(ui, "Trace");
  expect([trace.name, JSON.parse(trace.bytes)]).toEqual([
    `${stem}-trace.json`,
    compile(named).trace(),
  ]);

  const code = await exported(ui, "As code");
  expect(code.name).toBe(`${stem}.mjs`);
  expect(String(code.bytes)).toContain(String.raw`"\u202eright\u200f"`);
  expect(String(code.bytes)).not.toMatch(/\p{Bidi_Control}/u);

  const outputs = await exported(ui, "All outputs as .npz");
  expect(Object.keys(unzipSync(outputs.bytes))).toEqual(
    NAMES.map((name) => `${name === "../up" ? "%2E%2E/up" : name}.npy`),
  );

  const ops = await ui.report("Ops");
  const table = await ui.exportFrom(ops.getByRole("button", { name: /^Export/ }), "Table (CSV)");
  const cells = firstCells(String(table.bytes));
  expect(cells).toEqual(expect.arrayContaining(NAMES.map((name) => name.replace(/^[=@]/, "'$&"))));

  await ui.report("Fix");
  await ui.button("Make report").click();
  const html = String((await ui.download(ui.button("Save as HTML"))).bytes);
  expect(html).toContain("img src=x");
  expect(html).not.toContain("<img");
});

test.each([
  ["../../etc/passwd", "etc-passwd.json"],
  ["C:\\a\r\nb\0", "c-a-b.json"],
  ["run\u202enosj.exe", "run-nosj-exe.json"],
  ["...", "graph.json"],
  ["NUL", "nul_.json"],
  ["नाम 名前", "नाम-名前.json"],
  ["𠮷".repeat(200), `${"𠮷".repeat(60)}.json`],
])("a download called %j is saved as %s", (title, name) => {
  expect(fileName(title, "json")).toBe(name);
});
