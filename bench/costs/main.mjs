// What float16, size, more IPUs and probes cost, each as a ratio to the plain float32 run.

import { readFileSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { init, load, Session, transforms } from "tilescope";
import { halfBits } from "../../scripts/lib/onnx.mjs";
import { pretrained } from "../../scripts/lib/pretrained.mjs";
import { fromRoot, main } from "../../scripts/lib/process.mjs";
import { cases } from "../cases.mjs";
import { inFreshProcess } from "../fresh.mjs";
import { drawInputSets, readInputSets } from "../inputs.mjs";
import { inputFilesOf } from "../networks/files.mjs";
import { printLimits, printTable } from "../table.mjs";
import { race } from "../timing.mjs";
import { enlarged, inFloat16 } from "./variants.mjs";

const GROWTH = 10;
const ROUNDS = { graph: 12, network: 4 };
/** The engine is warm after the first graph. */
const WARM_UP_MS = 500;
const LIMITS = { bits: 1.5, values: 1.5, larger: 12, memory: 12, ipus: 2 };

function asBits(inputs) {
  const pack = ({ dtype, shape, data }) => ({ dtype, shape, bits: halfBits(data) });
  return Object.fromEntries(Object.entries(inputs).map(([name, tensor]) => [name, pack(tensor)]));
}

/** Each variant's time over that of the first. A variant is an Ir, its inputs and any options. */
async function ratios(rounds, variants) {
  const sessions = Object.values(variants).map(({ ir, session }) => new Session(ir, session));
  const runs = Object.values(variants).map(
    ({ sets, run }, i) =>
      (number) =>
        sessions[i].run(sets[number % sets.length], run),
  );
  const times = await race(runs, rounds, WARM_UP_MS);
  for (const session of sessions) session.dispose();
  return Object.fromEntries(Object.keys(variants).map((name, i) => [name, times[i] / times[0]]));
}

function common(plain) {
  const watch = [plain.ir.outputs[0].name];
  return {
    plain,
    ipus: { ...plain, session: { ipus: 16 } },
    probe: { ...plain, run: { watch } },
  };
}

async function measureGraph(benchmark) {
  const variant = (bytes) => {
    const ir = load(bytes);
    return { ir, sets: drawInputSets(ir.inputs, benchmark.amplitude) };
  };
  const [plain, values] = [enlarged(benchmark, 1), inFloat16(benchmark)].map(variant);
  return ratios(ROUNDS.graph, {
    ...common(plain),
    values,
    bits: { ir: values.ir, sets: values.sets.map(asBits), run: { float16: "bits" } },
    larger: variant(enlarged(benchmark, GROWTH)),
  });
}

async function measureNetwork(folder) {
  const ir = load(readFileSync(path.join(folder, "model.onnx")));
  const sets = readInputSets(ir.inputs, inputFilesOf(folder));
  // MiniLM's mask would overflow to infinity, and all after it be NaN.
  const values = { ir: transforms.toFloat16(ir), sets, session: { overflow: "saturate" } };
  return ratios(ROUNDS.network, { ...common({ ir, sets }), values });
}

async function memoryGrowth({ name }) {
  const bytes = (factor) => inFreshProcess("bench/costs/memory.mjs", name, String(factor));
  return (await bytes(GROWTH)) / (await bytes(1));
}

await main(async () => {
  await init();
  const rows = [];
  for (const benchmark of cases) {
    console.error(`timing variants of ${benchmark.name}`);
    const memory = await memoryGrowth(benchmark);
    rows.push({ name: benchmark.name, memory, ...(await measureGraph(benchmark)) });
  }
  for (const name of ["resnet18", "minilm"].filter(pretrained)) {
    console.error(`timing variants of ${name}`);
    rows.push({ name, ...(await measureNetwork(pretrained(name))) });
  }
  const cell = (figure) => (row) => row[figure]?.toFixed(2) ?? "";
  printTable(rows, {
    graph: ({ name }) => name,
    "float16 as bits": cell("bits"),
    "as values": cell("values"),
    "10 × elements: time": cell("larger"),
    memory: cell("memory"),
    "16 IPUs": cell("ipus"),
    "a probe": cell("probe"),
  });
  const engine = readFileSync(fromRoot("pkg", "tilescope_bg.wasm"));
  const [raw, gzipped] = [engine, gzipSync(engine)].map(({ length }) => length / 1e6);
  console.log(`\nThe engine takes ${raw.toFixed(2)} MB, and ${gzipped.toFixed(3)} MB gzipped.`);
  printLimits([
    ...rows.flatMap((row) =>
      Object.entries(LIMITS).map(
        ([figure, most]) => row[figure] > most && `${row.name} (${figure})`,
      ),
    ),
    (raw > 3 || gzipped > 1) && "the engine's size",
  ]);
});
