// Whatever goes wrong around it, the user's work stays.

import { expect, test } from "vitest";
import { setUpBrowser } from "./support/browser.js";
import { record, reload } from "./support/editors.js";
import { eventually, textOf } from "./support/playground.js";
import { graphFile, readExample } from "./support/reference.js";
import { SAMPLE_RECORDS } from "./support/samples.js";

const visit = setUpBrowser();

const tilesKept = async (ui) => (await record(ui, "work"))?.graph.session.tiles;

test.each([
  ["throws", () => reportError(new Error("made to crash")), /made to crash/],
  ["is killed", () => self.close(), /the browser ended it/],
])("when the worker %s, it restarts with the graph and the pinned run", async (_, fault, cause) => {
  const ui = await visit();
  await ui.type("Tiles", "8");
  const [verdict, work] = [await ui.verdict.innerText(), await ui.save()];
  await ui.press("Pin");
  await ui.page.workers()[0].evaluate(`void setTimeout(${fault})`);
  await textOf(ui.problems).toMatch(new RegExp(`The engine stopped: .*${cause.source}`));
  await textOf(ui.verdict).toMatch(/^Fits/);
  expect(await ui.save()).toBe(work);
  await ui.press("Run");
  await textOf(await ui.report("Compare")).toContain("identical bits");
  await textOf(ui.problems).toMatch(/^Problems 0/);
  await ui.press("Unpin");
  await eventually(() => ui.verdict.innerText()).toBe(verdict);
  await ui.press("Undo");
  expect(await ui.field("Tiles").inputValue()).toBe("16");
});

test("a long run shows its progress, and cancelling it leaves the graph and its verdict", async () => {
  const ui = await visit();
  const ops = Array.from({ length: 400 }, (_, n) => ({
    op: "matmul",
    inputs: { lhs: `t${n}`, rhs: "t0" },
    outputs: [`t${n + 1}`],
  }));
  const t0 = { name: "t0", kind: "input", dtype: "float32", shape: [1024, 1024] };
  const file = graphFile({ tensors: [t0], ops, outputs: ["t400"], session: { tiles: 128 } });
  await ui.chooseFiles({ "long.json": file });
  await textOf(ui.verdict).toMatch(/Running step [\d,]+ of/);
  await ui.press("Cancel");
  await textOf(ui.verdict).toMatch(/^Fits.*Not run/);
  expect(JSON.parse(await ui.save())).toMatchObject(file);
  await ui.openExample("Group norm across tiles");
  await textOf(ui.verdict).toContain("No overflow");
});

test("full storage is reported with the file on offer, keeps the last work, and recovers", async () => {
  const ui = await visit();
  await ui.type("Tiles", "8");
  await eventually(() => tilesKept(ui)).toBe(8);
  // The graph fits, and what is written after it does not.
  await ui.page.evaluate(() => {
    const { put } = IDBObjectStore.prototype;
    window.isFull = true;
    IDBObjectStore.prototype.put = function (value, key) {
      if (window.isFull && key === "place") throw new DOMException("full", "QuotaExceededError");
      return put.call(this, value, key);
    };
  });
  await ui.type("Tiles", "9");
  await textOf(ui.alert).toMatch(/not keeping your work.*full.*QuotaExceededError/);
  const { bytes } = await ui.download(ui.button("Save as a file"));
  expect(JSON.parse(bytes).session.tiles).toBe(9);
  expect(await tilesKept(ui)).toBe(8);

  await ui.page.evaluate(() => Object.assign(window, { isFull: false }).isFull);
  await ui.report("Ops");
  await reload(ui);
  expect(await ui.field("Tiles").inputValue()).toBe("9");
});

test("two tabs never overwrite each other's edits", async () => {
  const first = await visit();
  await first.open("shared", { ...JSON.parse(readExample("group-norm.json")), ui: {} });
  await first.type("Tiles", "8");
  await eventually(() => tilesKept(first)).toBe(8);
  const second = await visit({ beside: first });
  expect(await second.field("Tiles").inputValue()).toBe("8");

  await first.type("Tiles", "9");
  await eventually(() => tilesKept(first)).toBe(9);
  await second.report("Ops");
  expect([await tilesKept(second), await record(second, "earlier")]).toEqual([9, undefined]);
  await second.type("Tiles", "10");
  await eventually(() => tilesKept(second)).toBe(10);

  await reload(first);
  expect(await first.field("Tiles").inputValue()).toBe("10");
  await first.openEarlierWork("shared");
  expect(await first.field("Tiles").inputValue()).toBe("9");
});

test("saved work that cannot be read is explained, and not erased", async () => {
  const { graph } = SAMPLE_RECORDS["earlier/k3x9q"];
  const weights = Object.keys(SAMPLE_RECORDS).find((key) => key.startsWith("weights/"));
  const ui = await visit();
  await record(ui, weights, SAMPLE_RECORDS[weights]);
  await record(ui, "about", { ...SAMPLE_RECORDS.about, savedAt: "1 May 2020" });
  for (const [work, cause] of [
    ["junk", /damaged/],
    [{ version: 1, graph: { ...graph, ops: [null] } }, /ops/],
    [{ version: 2, graph }, /version 2/],
  ]) {
    await record(ui, "work", work);
    await reload(ui);
    await textOf(ui.alert).toMatch(cause);
    await textOf(ui.verdict).toMatch(/^Fits/);
    await ui.report("Ops");
    expect(await record(ui, "work")).toEqual(work);
  }
  expect(JSON.parse((await ui.download(ui.button("Save it as a file"))).bytes)).toEqual(graph);
  await ui.type("Tiles", "8");
  await eventually(() => record(ui, "earlier")).toHaveLength(1);
  const [{ id }] = await record(ui, "earlier");
  expect(await record(ui, `earlier/${id}`)).toEqual({ version: 2, graph });
  expect(await record(ui, weights)).toBeDefined();
});

test("damage to the other records costs only what they held", async () => {
  const ui = await visit();
  await ui.type("Tiles", "8");
  await eventually(() => tilesKept(ui)).toBe(8);
  const damaged = {
    about: 7,
    place: { view: { page: { report: "gone", tile: -1 }, tensor: [] }, approvedScript: {} },
    earlier: [null, { ...SAMPLE_RECORDS.about, savedAt: "1 May 2020" }],
    fileDraft: { text: 1 },
    dismissedNote: [],
  };
  for (const [key, value] of Object.entries(damaged)) await record(ui, key, value);
  await reload(ui);
  expect(await ui.field("Tiles").inputValue()).toBe("8");
  await ui.command("Open earlier work");
  await textOf(ui.page.getByRole("dialog")).toContain("There is none yet");
  await ui.press("Close");
  await ui.type("Tiles", "9");
  await eventually(() => tilesKept(ui)).toBe(9);
});
