// The plans that were weighed for an op, and pinning one, against the package's API.

import { expect, test } from "vitest";
import { matmulGraph } from "../node/support/graphs.js";
import { setUpBrowser } from "./support/browser.js";
import { linkOf, openEditor } from "./support/editors.js";
import { eventually, figure, textOf } from "./support/playground.js";
import { compile, expectVerdict, grouped } from "./support/reference.js";

const visit = setUpBrowser();

const withPin = (pin, tiles = 16) =>
  matmulGraph({ session: { tiles, plans: pin && { dense: pin } } });
const pinsOf = async (ui) => JSON.parse(await ui.save()).session.plans;

async function openOn(graph) {
  const ui = await visit();
  await ui.open("dense", graph);
  await ui.button("Commands").click();
  await ui.page.keyboard.type("dense");
  await ui.page.getByRole("option", { name: "dense op" }).click();
  return ui;
}

test("the weighed plans are listed, and one is pinned, compared, shared and unpinned", async () => {
  const ui = await openOn(withPin());
  const free = compile(withPin());
  const { plans, chosen } = free.inspect({ kind: "plans", op: "dense", limit: 24 });
  await ui.press("Compare plans…");
  const dialog = ui.page.getByRole("dialog", { name: "Plans for dense" });
  const rows = await ui.rows("Plans");
  expect(rows.map((cells) => [cells[1], cells[2], cells.at(-1)].map(figure))).toEqual(
    plans.map(({ tiles, cycles, exchangeCycles }) => [cycles, exchangeCycles, tiles]),
  );
  const inUse = textOf(dialog.locator("tr[aria-current]"));
  await inUse.toMatch(new RegExp(`^Chosen .* ${grouped(chosen.cycles)} `));
  expect(await ui.violations()).toEqual([]);

  const leanest = plans.at(-1);
  await dialog.getByRole("button", { name: /^Pin / }).last().press("Enter");
  const pinned = compile(withPin(leanest.plan));
  const effect = textOf(dialog.getByRole("status", { name: "Effect" }));
  await effect.toContain(`The whole run ≈ ${grouped(pinned.profile().cycles.total)} cycles +`);
  await effect.toContain("against the planner’s choice");
  await inUse.toMatch(new RegExp(`^Pinned .* ${grouped(leanest.cycles)} `));
  await ui.press("Done");
  expect(await pinsOf(ui)).toEqual({ dense: leanest.plan });
  await expectVerdict(await visit({ address: await linkOf(ui) }), pinned);

  await ui.press("Unpin");
  await expectVerdict(ui, free);
  expect(await pinsOf(ui)).toBeUndefined();
});

test("a typed plan leaves the rest to the planner, and one that cannot be says why", async () => {
  const ui = await openOn(withPin());
  await ui.press("Compare plans…");
  const dialog = ui.page.getByRole("dialog");
  await ui.type("Inner", "32");
  await textOf(dialog.getByRole("alert")).toMatch(/needs 32 tiles/);
  await ui.type("Inner", "8");
  await ui.choose("Held", "rhs");
  await eventually(() => ui.alert.count()).toBe(0);
  await ui.press("Done");
  await expectVerdict(ui, compile(withPin({ inner: 8, held: "rhs" })));
  expect(await pinsOf(ui)).toEqual({ dense: { inner: 8, held: "rhs" } });
});

test("a pin follows its op, and there is a way back when it cannot be used", async () => {
  const pin = { rows: 4, columns: 4 };
  const ui = await openOn(withPin(pin));
  await ui.type("Name", "layer");
  expect(await pinsOf(ui)).toEqual({ layer: pin });
  await ui.press("Remove layer");
  expect(await pinsOf(ui)).toEqual({});
  await ui.press("Undo");

  await ui.type("Tiles", "4");
  await textOf(ui.alert).toMatch(/pinned plan cannot be used.*needs 16 tiles/);
  await ui.press("Unpin it");
  await expectVerdict(ui, compile(withPin(undefined, 4)));
  expect(await ui.alert.count()).toBe(0);

  const file = await openEditor(ui, "File");
  await file.write(JSON.stringify(matmulGraph({ session: { tiles: 8, plans: { gone: pin } } })));
  await textOf(ui.alert).toMatch(/"gone", which is no matmul/);
  await ui.press("Unpin it");
  await expectVerdict(ui, compile(withPin(undefined, 8)));
});
