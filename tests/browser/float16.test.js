// The switch that converts a model to float16.

import { load, Session, transforms } from "tilescope";
import { expect, onTestFinished, test } from "vitest";
import { setUpBrowser } from "./support/browser.js";
import { exported, outputsOf, reload } from "./support/editors.js";
import { textOf } from "./support/playground.js";
import { graphFile } from "./support/reference.js";

const visit = setUpBrowser();

test("the float16 switch lists what no longer fits, and keeps chosen ops in float32", async () => {
  const spec = { dtype: "float32", shape: [4] };
  const file = graphFile({
    tensors: [
      { name: "x", kind: "input", ...spec },
      { name: "huge", kind: "constant", ...spec, data: [1, 2, 3, -3e38] },
    ],
    ops: [
      { op: "mul", name: "mask", inputs: { lhs: "x", rhs: "huge" }, outputs: ["masked"] },
      { op: "add", name: "sum", inputs: { lhs: "masked", rhs: "x" }, outputs: ["y"] },
    ],
    outputs: ["y"],
    session: { tiles: 2, overflow: "infinity" },
    ui: { data: { x: { kind: "values", values: [1, 1, 1, 0] } } },
  });
  function converted(keepFloat32) {
    const ir = transforms.toFloat16(load(file), { keepFloat32 });
    const session = new Session(ir);
    onTestFinished(() => session.dispose());
    const { y } = session.run({ x: { ...spec, data: [1, 1, 1, 0] } }, { precision: true });
    return { y, misfits: ir.misfits, ...session.inspect({ kind: "precision" }) };
  }
  const ui = await visit();
  await ui.open("masking", file);
  await ui.page.getByText("float16", { exact: true }).first().click();
  await textOf(ui.verdict).toContain("y has 1 NaN");
  const { misfits, origins } = converted([]);
  await textOf(await ui.report("Precision")).toContain(origins[0].summary);
  await ui.press("Go to element");
  await textOf(ui.inspector).toContain("Added by the float16 switch");

  await ui.page.getByRole("button", { name: /^float16 options/ }).click();
  await textOf(ui.page.getByRole("dialog")).toContain(misfits[0].summary);
  expect(await ui.violations()).toEqual([]);
  await ui.press("Keep huge in float32");
  await ui.button("Convert mask too").waitFor();
  await ui.page.keyboard.press("Escape");
  await textOf(ui.verdict).toContain("No overflow");
  await reload(ui);
  expect(await outputsOf(ui)).toEqual([["y.npy", converted(["mask"]).y]]);
  expect(String((await exported(ui, "As code")).bytes)).toContain('keepFloat32: ["mask"]');
  expect(JSON.parse(await ui.save()).tensors[1].dtype).toBe("float32");
});

test("a value that layers repeat is listed once, and kept in all of them at once", async () => {
  const spec = { dtype: "float32", shape: [4] };
  const layers = [0, 1, 2];
  const file = graphFile({
    tensors: [
      { name: "t0", kind: "input", ...spec },
      ...layers.map((n) => ({ name: `c${n}`, kind: "constant", ...spec, data: [1, 1, 1, 1e6] })),
    ],
    ops: layers.map((n) => ({
      op: "add",
      name: `layer${n}`,
      inputs: { lhs: `t${n}`, rhs: `c${n}` },
      outputs: [`t${n + 1}`],
    })),
    outputs: ["t3"],
    session: { tiles: 2 },
    ui: { float16: { keep: [] } },
  });
  const ui = await visit();
  await ui.open("layers", file);
  await textOf(ui.problems).not.toContain("65,504");
  await ui.problems.getByRole("button", { name: /^\d+ notes?$/ }).click();
  await textOf(ui.problems).toMatch(/65,504.*in 2 more places/);

  await ui.press("float16 options, 1 not fitting");
  await textOf(ui.page.getByRole("dialog").getByRole("listitem")).toMatch(/^c0.*in 2 more places/);
  await ui.press("Keep c0 and the others in float32");
  await textOf(ui.page.getByRole("dialog")).toMatch(/None: float16 holds.*layer0 layer1 layer2/);
});
