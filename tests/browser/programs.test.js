// Subgraphs, streams, and ops with lists of operands or results.

import { opSchemas, readTensor } from "tilescope";
import { expect, test } from "vitest";
import { setUpBrowser } from "./support/browser.js";
import { exported, reload } from "./support/editors.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, graphFile, readExample } from "./support/reference.js";

const visit = setUpBrowser();
const spec = { dtype: "float32", shape: [2] };
const x = { name: "x", kind: "input", ...spec };

async function streamed(ui) {
  const report = await ui.report("Streams");
  return (await ui.table(report)).map(([, value]) => Number(value));
}

test("the training example plots the loss that the API gives", async () => {
  const file = JSON.parse(readExample("training.json"));
  const losses = [...compile(file).run().loss.data];
  const ui = await visit();
  await ui.openExample(file.ui.title);
  await textOf(ui.page.getByRole("figure", { name: "Stream" })).toContain("loss falls");
  expect(await streamed(ui)).toEqual(losses.map((loss) => Number(loss.toPrecision(5))));
  expect(await ui.violations()).toEqual([]);
});

test("a subgraph is opened from its call and edited, and its streams take and give data", async () => {
  const ui = await visit();
  await ui.open(
    "summing",
    graphFile({
      tensors: [x],
      streams: [
        { name: "feed", kind: "h2d", ...spec },
        { name: "sums", kind: "d2h", ...spec },
      ],
      num_host_transfers: 3,
      graphs: [
        {
          name: "step",
          tensors: [{ ...x, name: "before" }],
          ops: [
            { op: "host_load", name: "take", attrs: { stream: "feed" }, outputs: ["next"] },
            { op: "add", name: "sum", inputs: { lhs: "before", rhs: "next" }, outputs: ["after"] },
            { op: "host_store", name: "give", inputs: { t: "after" }, attrs: { stream: "sums" } },
          ],
          outputs: ["after"],
        },
      ],
      ops: [
        {
          op: "repeat",
          inputs: { inputs: ["x"] },
          attrs: { graph: "step", repeat_count: 3 },
          outputs: ["y"],
        },
      ],
      outputs: ["y"],
      session: { tiles: 2 },
      ui: { data: { x: { kind: "constant", value: 100 } } },
    }),
  );
  await ui.press("Show the graph step");
  await ui.press("Op take");
  await ui.choose("Data", "Ramp");
  await eventually(() => streamed(ui)).toEqual([100, 102, 106]);
  expect(await ui.violations()).toEqual([]);

  await ui.press("Tensor next");
  await ui.type("Name", "fed");
  await ui.add("negate");
  await ui.press("Op sum");
  await ui.choose("rhs", "negate_out");
  await reload(ui);
  await eventually(() => streamed(ui)).toEqual([100, 98, 94]);
  const saved = JSON.parse(await ui.save());
  expect(saved.graphs[0].ops.map(({ op }) => op)).toEqual([
    "host_load",
    "add",
    "host_store",
    "negate",
  ]);
  await ui.press("Main graph");
  await ui.button("Op repeat").waitFor();
});

test("an op takes any number of operands, a choice and as many results as it is asked for", async () => {
  const ui = await visit();
  const data = { x: { kind: "values", values: [1, 2] } };
  await ui.open(
    "lists",
    graphFile({ tensors: [x], outputs: [], session: { tiles: 2 }, ui: { data } }),
  );
  await ui.press("Tensor x");
  await ui.add("concat");
  await ui.choose("ts 1", "x");
  await ui.choose("ts 2", "x");
  await ui.choose("ts 0", "remove");
  await ui.add("pad");
  await ui.type("padding", "1, 1");
  await ui.choose("mode", "edge");
  await ui.add("split");
  await ui.type("splits", "1, 2, 3");
  const { ops } = JSON.parse(await ui.save());
  expect(ops[0].inputs).toEqual({ ts: ["x", "x"] });
  expect(ops[2].outputs).toHaveLength(3);
  await ui.inspector.getByRole("button", { name: ops[2].outputs[2], exact: true }).click();
  const { bytes } = await exported(ui, `Tensor ${ops[2].outputs[2]} as .npy`);
  expect([...readTensor(bytes).data]).toEqual([1, 2, 2]);
});

test("the palette shelves every op under its category", async () => {
  const ui = await visit();
  await ui.button("Add op").click();
  const shelves = await ui.page
    .getByRole("group", { name: "Categories" })
    .getByRole("button")
    .all();
  const offered = new Set();
  for (const shelf of shelves) {
    await shelf.click();
    for (const name of await ui.page.getByRole("menuitem").allInnerTexts())
      offered.add(name.trim());
  }
  const usable = opSchemas().flatMap(({ name, internal }) => (internal ? [] : name));
  expect(offered).toEqual(new Set(["input", "variable", "constant", ...usable]));
  expect(await ui.violations()).toEqual([]);
});
