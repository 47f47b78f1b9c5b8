// Programs that were built and run in Python, as graph files in Node, the CLI and the page.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { load, readTensor } from "tilescope";
import { afterAll, describe, expect, test } from "vitest";
import { fromRoot } from "../../scripts/lib/process.mjs";
import { pythonOf } from "../../scripts/lib/python.mjs";
import { setUpBrowser } from "../browser/support/browser.js";
import { eventually, textOf } from "../browser/support/playground.js";
import { compile, expectVerdict } from "../browser/support/reference.js";
import { tilescope } from "../node/support/cli.js";
import { folderWith, makeFolder, removeFolder } from "../node/support/folders.js";

const saved = makeFolder();
afterAll(() => removeFolder(saved));
execFileSync(pythonOf("popxl"), ["programs.py", saved], { cwd: fromRoot("python", "tests") });
const visit = setUpBrowser();

const byName = (entries, convert) =>
  Object.fromEntries(entries.map(({ name }) => [name, convert(name)]));

describe.each(readdirSync(saved))("%s", (program) => {
  const file = (name) => path.join(saved, program, name);
  const tensor = (role, name) => readTensor(readFileSync(file(`${role}.${name}.npy`)));
  const text = readFileSync(file("graph.json"), "utf8");

  test("gives the same bits in Node", () => {
    const { inputs, outputs } = load(text);
    const found = compile(text).run(byName(inputs, (name) => tensor("input", name)));
    expect(found).toEqual(byName(outputs, (name) => tensor("output", name)));
  });

  test("gives the same bits in the CLI", async () => {
    const [{ inputs, outputs }, out] = [load(text), folderWith()];
    const given = inputs.flatMap(({ name }) => ["--input", `${name}=${file(`input.${name}.npy`)}`]);
    const { status } = await tilescope(["run", file("graph.json"), ...given, "--out", out]);
    expect(status).toBe(0);
    for (const { name } of outputs) {
      expect(readTensor(readFileSync(path.join(out, `${name}.npy`)))).toEqual(
        tensor("output", name),
      );
    }
  });

  test("runs in the page, which shows each op's line", async () => {
    const [graph, { outputs }] = [JSON.parse(text), load(text)];
    const ui = await visit();
    await ui.open(program, text);
    await expectVerdict(ui, compile(text));

    const { name, source } = graph.ops.at(-1);
    expect(source).toMatch(/^\w+\.py:\d+$/);
    await ui.button(`Op ${name}`).press("Enter");
    await textOf(ui.inspector).toContain(source);

    const [output] = outputs;
    const report = await ui.report("Streams");
    const shown = async () => (await ui.table(report)).map(([, value]) => Number(value));
    // The page plots the first element of each transfer, to five digits.
    const values = tensor("output", output.name).data;
    const length = values.length / (graph.num_host_transfers ?? 1);
    const firsts = [...values].filter((_, at) => at % length === 0);
    await eventually(shown).toEqual(firsts.map((value) => Number(value.toPrecision(5))));
  });
});
