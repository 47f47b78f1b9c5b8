// Precision and Compare, against the package's API. walks.test.js follows a fault through both.

import { expect, test } from "vitest";
import { changesBetween } from "../../www/src/compare/changes.ts";
import { verdictOn } from "../../www/src/state/findings.ts";
import { setUpBrowser } from "./support/browser.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, example, graphFile } from "./support/reference.js";

const visit = setUpBrowser();

test("a saved profile can be A, and a damaged one changes nothing", async () => {
  const ui = await visit();
  const [saved, live] = [4, 16].map((tiles) => compile(example("group-norm"), { tiles }).profile());
  const expected = [saved.memory.maxTileBytes, live.memory.maxTileBytes];
  await ui.chooseFiles({ "four.json": saved });
  await eventually(() => ui.totals("Fullest tile")).toEqual(expected);
  await ui.chooseFiles({ "bad.json": { ...saved, memory: {} } });
  await textOf(ui.alert).toContain("Could not open bad.json");
  expect(await ui.totals("Fullest tile")).toEqual(expected);
});

const named = () => {
  const file = example("group-norm");
  file.ops[0].name = "__proto__";
  return file;
};

test.each([
  ["Tiles", ({ session }) => delete session.tiles],
  ["Arithmetic", ({ session }) => Object.assign(session, { numerics: "popart" })],
  [
    "availableMemoryProportion",
    ({ session }) => Object.assign(session, { availableMemoryProportion: 0.1 }),
  ],
  ["Gradients", ({ ui }) => Object.assign(ui, { gradients: { of: "y" } })],
  ["Data of x", ({ ui }) => ui.data.x.seed++],
  ["Data of bias", ({ tensors }) => tensors[2].data[7]++],
  ["Shape of x", ({ tensors }) => tensors[0].shape.pop()],
  ["Mapping of y", (file) => Object.assign(file, { mappings: { y: { kind: "linear" } } })],
  ["num_groups of __proto__", ({ ops }) => ops[0].attrs.num_groups++],
  ["Outputs", ({ outputs }) => outputs.push("mean")],
  ["Op __proto__", ({ ops }) => ops.pop()],
])("one edit is one change, whichever run is A: %s", (what, edit) => {
  const [a, b] = [named(), named()];
  expect(changesBetween(a, b)).toEqual([]);
  edit(b);
  for (const changes of [changesBetween(a, b), changesBetween(b, a)]) {
    expect(changes).toMatchObject([{ what }]);
    expect(changes[0].a).not.toBe(changes[0].b);
  }
});

test("of several overflows on the way to an output, the verdict names the first", () => {
  const x = { name: "x", kind: "constant", dtype: "float16", shape: [2], data: [20, 300] };
  const square = (from, name) => ({
    op: "mul",
    name,
    inputs: { lhs: from, rhs: from },
    outputs: [name],
  });
  const ops = [square("x", "early"), square("early", "late")];
  const session = compile(graphFile({ tensors: [x], ops, outputs: ["late"] }));
  session.run({}, { precision: true });
  expect(verdictOn(session.inspect({ kind: "precision" }))).toEqual({
    tone: "bad",
    headline: "late has 2 infinite values",
    detail: "first origin: early, 1 overflow",
  });
});
