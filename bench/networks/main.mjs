// Times pretrained networks beside onnxruntime-web, and compiling as models grow.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { pretrained } from "../../scripts/lib/pretrained.mjs";
import { main } from "../../scripts/lib/process.mjs";
import { inFreshProcess } from "../fresh.mjs";
import { CONTEST_COLUMNS, contestOnEachHost, ratiosOver } from "../hosts.mjs";
import { printLimits, printTable } from "../table.mjs";
import { inputFilesOf } from "./files.mjs";
import { OPS_PER_BLOCK, stack } from "./stack.mjs";

const NETWORKS = ["resnet18", "minilm"];
const LIMIT = 2.5;
const FRESH_PROCESSES = 3;
const STARTS = 7;
const ROUNDS = 4;
const MB = 1e6;

const layer = { tokens: 128, width: 384, hidden: 1536 };
const STACKS = [
  { name: "1,000 ops", blocks: 1000 / OPS_PER_BLOCK, ...layer },
  { name: "10,000 ops", blocks: 10_000 / OPS_PER_BLOCK, ...layer },
  { name: "2 GB of weights", blocks: 64, tokens: 512, width: 1024, hidden: 4096 },
];

/** The least time and the greatest memory of a few fresh processes. */
async function inFreshProcesses(...args) {
  const all = [];
  for (let count = 0; count < FRESH_PROCESSES; count++) {
    all.push(await inFreshProcess("bench/networks/fresh.mjs", ...args));
  }
  const each = (figure) => all.map((figures) => figures[figure]);
  return {
    ...all[0],
    compileMs: Math.min(...each("compileMs")),
    peakBytes: Math.max(...each("peakBytes")),
  };
}

async function measureStacks() {
  const folder = mkdtempSync(path.join(tmpdir(), "tilescope-bench-"));
  const [file, results] = [path.join(folder, "model.onnx"), []];
  try {
    for (const model of STACKS) {
      console.error(`compiling ${model.name}`);
      writeFileSync(file, stack(model));
      results.push({ ...model, ...(await inFreshProcesses(file)) });
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  return results;
}

/** Each engine's least time from the start of a process to a session. */
async function startTimes(file) {
  const least = { tilescope: Infinity, onnxruntime: Infinity };
  for (let count = 0; count < STARTS; count++) {
    for (const engine of Object.keys(least)) {
      const ms = await inFreshProcess("bench/networks/startup.mjs", engine, file);
      least[engine] = Math.min(least[engine], ms);
    }
  }
  return least;
}

function raceNetwork({ name, folder }) {
  const bytes = readFileSync(path.join(folder, "model.onnx"));
  return contestOnEachHost(name, { bytes, inputFiles: inputFilesOf(folder), rounds: ROUNDS });
}

function report(networks, stacks) {
  const whole = (value) => Math.round(value).toLocaleString("en");
  const costs = {
    "compile, ms": ({ compileMs }) => whole(compileMs),
    "peak memory, MB": ({ peakBytes }) => whole(peakBytes / MB),
  };
  printTable(networks, { network: ({ name }) => name, ...CONTEST_COLUMNS });
  printTable(networks, {
    network: ({ name }) => name,
    "start to session, ms": ({ start }) => whole(start.tilescope),
    "onnxruntime's, ms": ({ start }) => whole(start.onnxruntime),
    ratio: ({ start }) => (start.tilescope / start.onnxruntime).toFixed(2),
    ...costs,
  });
  printTable(stacks, { model: ({ name }) => name, ops: ({ ops }) => whole(ops), ...costs });
  const [small, large, heavy] = stacks;
  const growth = large.compileMs / small.compileMs;
  console.log(`\nTen times the ops take ${growth.toFixed(1)} times as long to compile.`);
  printLimits([
    ...networks.flatMap(ratiosOver),
    ...networks.flatMap(({ name, start, compileMs, peakBytes }) => [
      start.tilescope >= start.onnxruntime && `${name} (start)`,
      compileMs >= 2000 && `${name} (compile)`,
      peakBytes >= 1500 * MB && `${name} (memory)`,
    ]),
    growth > 12 && "growth",
    large.peakBytes >= 1000 * MB && `${large.name} (memory)`,
    heavy.compileMs >= 5000 && `${heavy.name} (compile)`,
    heavy.peakBytes >= 500 * MB && `${heavy.name} (memory)`,
  ]);
}

await main(async () => {
  const networks = NETWORKS.map((name) => ({
    name,
    limit: LIMIT,
    folder: pretrained(name),
  })).filter(({ folder }) => folder);
  if (networks.length < NETWORKS.length)
    console.log("Pretrained networks are missing. Run: npm run models");
  // A child starts with its parent's peak memory, so the children go first.
  const stacks = await measureStacks();
  for (const network of networks) {
    console.error(`compiling ${network.name}`);
    const file = path.join(network.folder, "model.onnx");
    Object.assign(network, await inFreshProcesses(file, network.folder));
    network.start = await startTimes(file);
  }
  for (const network of networks) Object.assign(network, await raceNetwork(network));
  report(networks, stacks);
});
