// Times pretrained networks beside onnxruntime-web, and compiling as models grow.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { Writable } from "node:stream";
import { pretrained } from "../../scripts/lib/pretrained.mjs";
import { main, runNode, ScriptError } from "../../scripts/lib/process.mjs";
import { valueFault } from "../agreement.mjs";
import { onnxruntime, tilescope } from "../engines.mjs";
import { printTable } from "../table.mjs";
import { race } from "../timing.mjs";
import { caseInputs, rotated } from "./inputs.mjs";
import { OPS_PER_BLOCK, stack } from "./stack.mjs";

const NETWORKS = ["resnet18", "minilm"];
const INPUT_SETS = 3;
const FRESH_PROCESSES = 3;
const ROUNDS = 4;
const MB = 1e6;

const layer = { tokens: 128, width: 384, hidden: 1536 };
const STACKS = [
  { name: "1,000 ops", blocks: 1000 / OPS_PER_BLOCK, ...layer },
  { name: "10,000 ops", blocks: 10_000 / OPS_PER_BLOCK, ...layer },
  { name: "2 GB of weights", blocks: 64, tokens: 512, width: 1024, hidden: 4096 },
];

/** The least times and the greatest memory of a few fresh processes. */
async function inFreshProcesses(...args) {
  const stdout = new Writable({ write: (_chunk, _encoding, done) => done() });
  const all = [];
  for (let count = 0; count < FRESH_PROCESSES; count++) {
    const options = { stdout, keepOutput: true };
    all.push(JSON.parse(await runNode(["bench/networks/fresh.mjs", ...args], options)));
  }
  const each = (figure) => all.map((figures) => figures[figure]);
  return {
    ...all[0],
    compileMs: Math.min(...each("compileMs")),
    firstRunMs: Math.min(...each("firstRunMs")),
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

async function raceNetwork({ name, folder }) {
  console.error(`timing ${name}`);
  const bytes = readFileSync(path.join(folder, "model.onnx"));
  const engines = [tilescope.compile(bytes), await onnxruntime.compile(bytes)];
  const given = caseInputs(folder, engines[0].inputs);
  const inputSets = Array.from({ length: INPUT_SETS }, (_, places) => rotated(given, places));
  const runs = engines.map((engine) => (number) => engine.run(inputSets[number % INPUT_SETS]));
  const [ours, theirs] = await race(runs, ROUNDS);
  for (const number of inputSets.keys()) {
    const fault = valueFault(await runs[0](number), await runs[1](number));
    if (fault) throw new ScriptError(`${name}: the engines disagree: ${fault}.`);
  }
  for (const engine of engines) await engine.dispose();
  return { ours, theirs };
}

function report(networks, stacks) {
  const whole = (value) => Math.round(value).toLocaleString("en");
  const costs = {
    "compile, ms": ({ compileMs }) => whole(compileMs),
    "peak memory, MB": ({ peakBytes }) => whole(peakBytes / MB),
  };
  printTable(networks, {
    network: ({ name }) => name,
    "Tilescope, ms": ({ ours }) => whole(ours),
    "onnxruntime, ms": ({ theirs }) => whole(theirs),
    ratio: ({ ours, theirs }) => (ours / theirs).toFixed(2),
    "first run, ms": ({ firstRunMs }) => whole(firstRunMs),
    ...costs,
  });
  printTable(stacks, { model: ({ name }) => name, ops: ({ ops }) => whole(ops), ...costs });
  const [small, large, heavy] = stacks;
  const growth = large.compileMs / small.compileMs;
  console.log(`\nTen times the ops take ${growth.toFixed(1)} times as long to compile.`);
  const over = [
    ...networks.flatMap(({ name, ours, theirs, compileMs, peakBytes }) => [
      ours / theirs > 4 && `${name} (ratio)`,
      compileMs >= 2000 && `${name} (compile)`,
      peakBytes >= 1500 * MB && `${name} (memory)`,
    ]),
    growth > 12 && "growth",
    large.peakBytes >= 1000 * MB && `${large.name} (memory)`,
    heavy.compileMs >= 5000 && `${heavy.name} (compile)`,
    heavy.peakBytes >= 500 * MB && `${heavy.name} (memory)`,
  ].filter(Boolean);
  console.log(
    over.length > 0 ? `Over the limit: ${over.join(", ")}.` : "Every figure is within its limit.",
  );
}

await main(async () => {
  const networks = NETWORKS.map((name) => ({ name, folder: pretrained(name) })).filter(
    ({ folder }) => folder,
  );
  if (networks.length < NETWORKS.length)
    console.log("Pretrained networks are missing. Run: npm run models");
  // A child starts with its parent's peak memory, so the children go first.
  const stacks = await measureStacks();
  for (const network of networks) {
    console.error(`compiling ${network.name}`);
    Object.assign(
      network,
      await inFreshProcesses(path.join(network.folder, "model.onnx"), network.folder),
    );
  }
  for (const network of networks) Object.assign(network, await raceNetwork(network));
  report(networks, stacks);
});
