// What a released page stored must open for ever. Never change these samples: add others.

import { readTensor } from "tilescope";
import { expect, test } from "vitest";
import { setUpBrowser } from "./support/browser.js";
import { exported, linkOf, openEditor, record, reload } from "./support/editors.js";
import { eventually, textOf } from "./support/playground.js";
import { contentOf, SAMPLE_LINK, SAMPLE_RECORDS } from "./support/samples.js";

const visit = setUpBrowser();

async function valuesOf(ui, tensor) {
  await ui.command(tensor);
  return [...readTensor((await exported(ui, `Tensor ${tensor} as .npy`)).bytes).data];
}

test("a link of version 1 opens, and sharing it again loses no field", async () => {
  const { graph, view } = contentOf(SAMPLE_LINK);
  const ui = await visit({ address: `#${SAMPLE_LINK}` });
  expect(await ui.page.title()).toBe("Größe × 3 · Tilescope");
  await textOf(ui.verdict).toMatch(/^Fits on 2 IPUs/);
  await textOf(ui.alert).toMatch(/leaves out the model’s weights.*weights-[\w-]+\.bin/);
  await ui.press("Dismiss");
  expect(contentOf(await linkOf(ui))).toMatchObject({ graph, view });
  await textOf((await openEditor(ui, "JavaScript")).region).toContain("has not run");
});

test("saved work of version 1 opens with its view, data, weights, draft and earlier work", async () => {
  const ui = await visit();
  for (const [key, value] of Object.entries(SAMPLE_RECORDS)) await record(ui, key, value);
  await reload(ui);
  await textOf(ui.verdict).toMatch(/^Fits on 2 IPUs.*No overflow/);
  expect(await ui.alert.count()).toBe(0);
  expect(await ui.button("Dismiss the caption").count()).toBe(0);
  expect(contentOf(await linkOf(ui)).view).toMatchObject(SAMPLE_RECORDS.place.view);
  // A list, a data file and the three transfers of a ramp, summed.
  expect(await valuesOf(ui, "total")).toEqual([100 + 10 + 6, 200 + 20 + 9]);
  expect(await valuesOf(ui, "bias")).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);

  await ui.type("Tiles", "7");
  await ui.press("Undo");
  const { graph } = SAMPLE_RECORDS.work;
  const read = { ...graph.ui.data.read, contents: {} };
  const kept = { ...graph, ui: { ...graph.ui, data: { ...graph.ui.data, read } } };
  await eventually(() => record(ui, "work")).toMatchObject({ graph: kept });

  await textOf((await openEditor(ui, "JavaScript")).status).toContain("Runs as you type");
  await textOf((await openEditor(ui, "File")).box).toContain('"unfinished"');
  await ui.openEarlierWork("Older");
  await eventually(() => ui.page.title()).toBe("Older · Tilescope");
});
