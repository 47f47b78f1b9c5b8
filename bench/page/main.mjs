// Measures the built playground in Chromium over loopback, and prints Markdown tables.

import { main } from "../../scripts/lib/process.mjs";
import { selectedNames } from "../../scripts/lib/selection.mjs";
import { printLimits, printTable } from "../table.mjs";
import { measureGrowth, measureLargeTensor, measureRecompiles } from "./editing.mjs";
import { measureFirstVisit } from "./first-visit.mjs";

const LIMITS = {
  verdictMs: 1500,
  verdictBytes: 1.5e6,
  recompileMs: 100,
  taskMs: 100,
  growth: 0.02,
};

const ms = (value) => value.toFixed(0);
const megabytes = (bytes) => (bytes / 1e6).toFixed(2);

/** Each part prints its table, and gives the names of what is over its limit. */
const parts = {
  async visit() {
    const [ours, views, theirs] = await measureFirstVisit();
    const rows = [
      { name: "Tilescope, to its first verdict", ...ours },
      { name: "Tilescope, to its views", ...views },
      { name: "onnxruntime-web, to its first result", ...theirs },
    ];
    printTable(rows, {
      "first visit": ({ name }) => name,
      ms: (row) => ms(row.ms),
      ratio: (row) => (row.ms / theirs.ms).toFixed(2),
      "MB, gzipped": ({ bytes }) => megabytes(bytes),
      "of that, the engine": ({ engineBytes }) => megabytes(engineBytes),
    });
    return [
      ours.ms >= LIMITS.verdictMs && "first verdict",
      ours.bytes > LIMITS.verdictBytes && "bytes fetched",
    ];
  },

  async recompile() {
    const rows = await measureRecompiles();
    printTable(rows, {
      example: ({ name }) => name,
      tiles: ({ tiles }) => tiles,
      "recompile to picture, ms": (row) => ms(row.ms),
      "longest, ms": ({ longest }) => ms(longest),
    });
    return rows.map((row) => row.ms >= LIMITS.recompileMs && row.name);
  },

  async large() {
    const rows = await measureLargeTensor();
    printTable(rows, {
      "ten million elements": ({ name }) => name,
      "to the picture, ms": (row) => ms(row.ms),
      "longest main-thread task, ms": ({ longestTask }) =>
        longestTask ? ms(longestTask) : "under 50",
    });
    return rows.map(({ name, longestTask }) => longestTask > LIMITS.taskMs && name);
  },

  async growth() {
    const rows = await measureGrowth();
    printTable(rows, {
      edits: ({ edits }) => String(edits),
      "page and worker, MB": ({ bytes }) => megabytes(bytes),
      "the engine's memory, MB": ({ engineBytes }) => megabytes(engineBytes),
    });
    const grew = (figure) =>
      rows.at(-1)[figure] > rows[1][figure] * (1 + LIMITS.growth) ** (rows.length - 2);
    return [(grew("bytes") || grew("engineBytes")) && "memory growth"];
  },
};

await main(async () => {
  const over = [];
  for (const name of selectedNames(parts)) over.push(...(await parts[name]()));
  printLimits(over);
});
