// Precision and Compare, against the package's API.

import { load, transforms } from "tilescope";
import { expect, test } from "vitest";
import { changesBetween } from "../../www/src/compare/changes.ts";
import { formatError, verdictOn } from "../../www/src/state/findings.ts";
import { setUpBrowser } from "./support/browser.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, figure, graphFile, readExample } from "./support/reference.js";

const visit = setUpBrowser();
const example = (name) => JSON.parse(readExample(`${name}.json`));

/** A and B in a row of the totals. */
async function total(ui, name) {
  const row = (await ui.rows("Totals")).find(([first]) => first === name);
  return row?.slice(1, 3).map(figure);
}

function errorOfY(session) {
  session.run({}, { precision: true });
  return session.inspect({ kind: "precision" }).tensors.find(({ name }) => name === "y").error;
}

test("an overflow is traced to its origin, seen through saturation and repaired", async () => {
  const ui = await visit();
  await ui.openExample("A float16 overflow");
  await textOf(ui.verdict).toContain("y has 64 NaN origin: mul, 1 overflow");
  const rows = new Map(
    (await ui.rows("Precision by tensor")).map(([name, ...rest]) => [name, rest]),
  );
  expect(rows.get("sq").slice(0, 4)).toEqual(["mul", "origin", "∞", "1"]);
  expect(rows.get("y").slice(0, 6)).toEqual(["layer_norm", "inherits", "∞", "0", "0", "64"]);
  await ui.press("Go to element");
  await textOf(ui.readout("Element")).toMatch(/^sq\[3, 40\] = ∞/);

  await ui.setNumerics("Overflow", "saturate");
  const file = example("float16-overflow");
  const options = { ...file.session, overflow: "saturate" };
  const repaired = transforms.toFloat32(load(file), { from: ["sq"] }).toJSON();
  const sessions = [file, repaired].map((graph) => compile(graph, options));
  const errors = sessions.map(errorOfY).map(formatError);
  await textOf(ui.verdict).toContain(`1 overflow in mul no NaN, but y is off by ${errors[0]}`);

  await ui.press("Pin");
  const precision = await ui.report("Precision");
  await precision.getByRole("button", { name: "Compute in float32 from here" }).click();
  await textOf(ui.verdict).toContain("No overflow");
  await textOf(await ui.report("Compare")).toContain("error against float64 is lower in B");
  expect((await ui.rows("Outputs"))[0].slice(3)).toEqual(errors);
  const profiles = sessions.map((session) => session.profile());
  expect(await total(ui, "Fullest tile")).toEqual(
    profiles.map(({ memory }) => memory.maxTileBytes),
  );
  expect(await total(ui, "Estimated cycles")).toEqual(profiles.map(({ cycles }) => cycles.total));
});

test("a full tile is mended, and the comparison shows what that bought", async () => {
  const ui = await visit();
  const file = example("tile-out-of-memory");
  const spread = { ...file, mappings: { w: { kind: "linear" } } };
  const sent = [file, spread].map(
    (graph) => compile(graph).inspect({ kind: "activity" }).sentBytes[733],
  );
  await ui.openExample("A tile out of memory");
  await textOf(ui.verdict).toMatch(/^Does not fit: tile 733 .* of 624 KiB, unbalanced.*Not run/);
  await ui.press("Pin");
  await ui.choose("Mapping", "Linear");
  await textOf(ui.verdict).toMatch(/^Fits .* −1,023 KiB vs A/);

  const compare = await ui.report("Compare");
  expect(await ui.rows("Changes")).toEqual([["Mapping of w", "all on tile 733", "linear"]]);
  await eventually(() => total(ui, "Sent by tile 733")).toEqual(sent);
  await ui.press("Run A anyway");
  await textOf(compare).toContain("identical bits");
  expect(await ui.violations()).toEqual([]);

  await ui.press("Pin");
  await ui.press("Undo");
  await textOf(compare).toContain("B has not run");
  await ui.press("Run anyway");
  await textOf(compare).toContain("identical bits");
  await ui.press("Unpin");
  await textOf(ui.verdict).not.toContain(" A");
});

test("a saved profile can be A, and a damaged one changes nothing", async () => {
  const ui = await visit();
  const [saved, live] = [4, 16].map((tiles) => compile(example("group-norm"), { tiles }).profile());
  const expected = [saved.memory.maxTileBytes, live.memory.maxTileBytes];
  await ui.chooseFiles({ "four.json": saved });
  await eventually(() => total(ui, "Fullest tile")).toEqual(expected);
  await ui.chooseFiles({ "bad.json": { ...saved, memory: {} } });
  await textOf(ui.alert).toContain("Could not open bad.json");
  expect(await total(ui, "Fullest tile")).toEqual(expected);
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
