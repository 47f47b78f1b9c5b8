// Large graphs: folding, search, and the view from afar.

import { expect, test } from "vitest";
import { setUpBrowser } from "./support/browser.js";
import { reload } from "./support/editors.js";
import { eventually, textOf } from "./support/playground.js";
import { compile, graphFile, grouped, readExample } from "./support/reference.js";

const visit = setUpBrowser();

const card = (ui, scope) => ui.button(`Scope ${scope}`).locator("..");
const focused = (ui) => eventually(() => ui.page.evaluate(() => document.activeElement.ariaLabel));
const mounted = (ui) => ui.graph.locator(".react-flow__node").count();

function chain(length, scopeOf = () => undefined) {
  const ops = Array.from({ length }, (_, at) => ({
    op: "add",
    name: `op${at}`,
    scope: scopeOf(at),
    inputs: { lhs: `t${at}`, rhs: `t${Math.max(at - 2, 0)}` },
    outputs: [`t${at + 1}`],
  }));
  const tensors = [{ name: "t0", kind: "input", dtype: "int32", shape: [4] }];
  return graphFile({ tensors, ops, outputs: [`t${length}`], session: { tiles: 2 } });
}

async function find(ui, text) {
  await ui.button("Find in the graph").click();
  await ui.page.keyboard.type(text);
  await ui.page.getByRole("menuitem", { name: text, exact: true }).click();
}

test("a folded scope carries its ops' figures, and unfolds and folds again", async () => {
  const ops = compile(readExample("transformer-block.json")).inspect({ kind: "ops" });
  const within = (scope) => ops.filter(({ name }) => name.startsWith(`${scope}/`));
  const cyclesOf = (scope) =>
    `≈ ${grouped(within(scope).reduce((sum, op) => sum + op.cycles, 0))} cycles`;
  const ui = await visit();
  await ui.openExample("A transformer block");
  await textOf(card(ui, "attention")).toContain(`${within("attention").length} ops`);
  await ui.graph.getByLabel("Colour by").selectOption("Cycles");
  await textOf(card(ui, "feed_forward")).toContain(cyclesOf("feed_forward"));
  expect(await ui.violations()).toEqual([]);

  await ui.button("Scope attention").press("Enter");
  await textOf(card(ui, "attention/query")).toContain(cyclesOf("attention/query"));
  await focused(ui).toBe("Scope attention");
  expect(await ui.violations()).toEqual([]);
  await reload(ui);
  await ui.button("Op attention/norm").press("f");
  await focused(ui).toBe("Scope attention");
  expect(await ui.button("Scope attention").getAttribute("aria-expanded")).toBe("false");

  await (await ui.report("Ops"))
    .getByRole("button", { name: /^attention\/weights\/softmax/ })
    .click();
  await eventually(() =>
    ui.button("Op attention/weights/softmax").getAttribute("aria-pressed"),
  ).toBe("true");
});

test("10,000 ops with no scopes open as a few runs, and search unfolds to one", async () => {
  const file = chain(10_000);
  const ui = await visit();
  await ui.open("long", file);
  await textOf(ui.verdict).toContain(`≈ ${grouped(compile(file).profile().cycles.total)} cycles`);
  await ui.button("Scope ops 1 to 1,000").waitFor();
  await find(ui, "op7777");
  await focused(ui).toBe("Op op7777");
  await textOf(ui.inspector).toContain("Op op7777");
  expect(await mounted(ui)).toBeLessThan(20);
});

test("Fit shows all of a long graph as one picture, and a click comes near again", async () => {
  const ui = await visit();
  await ui.open(
    "layers",
    chain(600, (at) => `net/layer${Math.floor(at / 20)}`),
  );
  await ui.press("Unfold all scopes");
  await ui.press("Fit the graph");
  const picture = ui.graph.getByRole("img", { name: /from afar/ });
  const { x, y, width, height } = await picture.boundingBox();
  expect(await mounted(ui)).toBe(0);
  expect(await ui.violations()).toEqual([]);
  await ui.page.mouse.click(x + width / 2, y + height - 46);
  await ui.graph
    .getByRole("button", { name: /^Op op5[89]\d$/ })
    .first()
    .waitFor();
});

test("scopes that feed each other, or have awkward names, are drawn", async () => {
  const names = ["__proto__", "<b>/constructor", "a//b", undefined];
  const ui = await visit();
  await ui.open(
    "tangled",
    chain(40, (at) => names[at % 4]),
  );
  await ui.press("Unfold all scopes");
  await find(ui, "<b>/constructor");
  await focused(ui).toBe("Scope <b>/constructor");
  await textOf(ui.problems).toMatch(/^Problems 0/);
});

test("ops with no scope that depend on no input fold away with their readers", async () => {
  const file = chain(30, (at) => `layer${Math.floor(at / 10)}`);
  file.ops.unshift({
    op: "arange",
    name: "hoisted",
    attrs: { start: 0, stop: 4 },
    inputs: {},
    outputs: ["range"],
  });
  file.ops.splice(1, 0, { op: "add", inputs: { lhs: "range", rhs: "range" }, outputs: ["even"] });
  file.ops[16].inputs.rhs = "even";
  const ui = await visit();
  await ui.open("hoisting", file);
  await textOf(card(ui, "layer1")).toContain("12 ops");
  expect(await ui.button("Op hoisted").count()).toBe(0);
});
