// How quickly the page follows edits, and whether it stays quick and small.

import { readSiteFile, serveSite } from "../../scripts/lib/site-server.mjs";
import { fill, median, settle, visit } from "./visit.mjs";

const EDITS_TIMED = 5;
const ROUND_OF_EDITS = 200;
const LARGE_SHAPE = [2500, 4000];

async function withSite(options, use, flags) {
  const site = await serveSite(options);
  const ready = async (page) => {
    await page.evaluate(() => window.probes.firstVerdict);
    await settle(page);
    return use(page);
  };
  return visit(site.url, ready, flags).finally(site.close);
}

const press = (page, role, name) => page.getByRole(role, { name, exact: true }).click();

/** The time from the start of a recompile to the end of the last paint that follows from it. */
async function timeEdit(page, edit) {
  await page.getByRole("combobox", { name: "Target" }).selectOption(edit % 2 ? "Mk2" : "Bow");
  await settle(page, 400);
  return page.evaluate(() => {
    const [{ startTime }] = performance.getEntriesByName("compile-start");
    return window.probes.lastPaint - startTime;
  });
}

/** For each example, on the view that it opens with: the median and the longest recompile. */
export const measureRecompiles = () =>
  withSite({}, async (page) => {
    const results = [];
    const items = page.getByRole("menuitem").filter({ hasNotText: "Earlier work" });
    for (let index = 0, count = 1; index < count; index++) {
      await press(page, "button", "Examples");
      await items.first().waitFor();
      count = await items.count();
      await items.nth(index).click();
      await settle(page);
      const times = [];
      for (let edit = 0; edit < EDITS_TIMED; edit++) times.push(await timeEdit(page, edit));
      const tiles = await page.getByRole("textbox", { name: "Tiles", exact: true }).inputValue();
      const name = (await page.title()).replace(" · Tilescope", "");
      results.push({ name, tiles, ms: median(times), longest: Math.max(...times) });
    }
    return results;
  });

const LARGE_GRAPH = {
  format: "tilescope-graph",
  version: 1,
  tensors: [{ name: "x", kind: "input", dtype: "float16", shape: LARGE_SHAPE }],
  ops: [{ op: "mul", inputs: { lhs: "x", rhs: "x" }, outputs: ["y"] }],
  outputs: ["y"],
};

/** The longest main-thread task of each thing done with ten million elements. Under 50 ms it is 0. */
export const measureLargeTensor = () =>
  withSite({}, async (page) => {
    const grid = page.getByRole("application", { name: /^Elements of y/ });
    const buffer = Buffer.from(JSON.stringify(LARGE_GRAPH));
    const deeds = {
      "open, compile and run": async () => {
        await page
          .locator("input[type=file]")
          .first()
          .setInputFiles({ name: "large.json", mimeType: "application/json", buffer });
        await page
          .getByText(/y is within/)
          .first()
          .waitFor();
      },
      values: () => press(page, "radio", "Values"),
      error: () => press(page, "radio", "Error"),
      "zoom and pan": async () => {
        for (const key of ["+", "+", "+", "End", "ArrowDown", "0"]) await grid.press(key);
      },
      histogram: () => press(page, "button", "Histogram"),
    };
    const results = [];
    for (const [name, perform] of Object.entries(deeds)) {
      const began = await page.evaluate(() => {
        window.probes.longTasks = [];
        return performance.now();
      });
      await perform();
      await settle(page, 1500);
      const [longTasks, lastPaint] = await page.evaluate(() => [
        window.probes.longTasks,
        window.probes.lastPaint,
      ]);
      results.push({ name, ms: lastPaint - began, longestTask: Math.max(0, ...longTasks) });
    }
    return results;
  });

/** Lets the benchmark reach the engine's memory, which no browser API reports apart. */
const EXPOSE_MEMORY = `{ const make = WebAssembly.instantiateStreaming;
  WebAssembly.instantiateStreaming = async (...all) => {
    const made = await make(...all);
    self.engineMemory = made.instance.exports.memory;
    return made;
  }; }`;

/** Memory after each round of edits. The first round fills the undo history. */
export function measureGrowth() {
  const read = async (file) =>
    Buffer.concat([
      Buffer.from(/\/worker-/.test(file) ? EXPOSE_MEMORY : ""),
      await readSiteFile(file),
    ]);
  // The browser measures the memory of isolated pages only.
  const headers = {
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-embedder-policy": "require-corp",
  };
  const measure = async (page) => {
    const results = [];
    const reports = page.getByRole("tablist", { name: "Reports" }).getByRole("tab");
    const count = await reports.count();
    for (let edits = 0; edits <= 3 * ROUND_OF_EDITS; edits++) {
      if (edits % 25 === 0) await reports.nth((edits / 25) % count).click();
      await fill(page, "Tiles", String(17 + (edits % 50)));
      await settle(page, 0);
      if (edits % ROUND_OF_EDITS > 0) continue;
      // Reports differ in size, so each measurement has the same one open.
      await reports.first().click();
      await settle(page);
      const { bytes } = await page.evaluate(() => performance.measureUserAgentSpecificMemory());
      const engineBytes = await page
        .workers()[0]
        .evaluate(() => self.engineMemory.buffer.byteLength);
      results.push({ edits, bytes, engineBytes });
    }
    return results;
  };
  // V8 goes on compiling hot functions for thousands of edits, and their code would pass for a leak.
  const flags = [
    "--enable-blink-features=ForceEagerMeasureMemory",
    "--js-flags=--no-sparkplug --no-maglev --no-turbofan",
  ];
  return withSite({ read, headers }, measure, flags);
}
