// Times each graph on simulated tiles beside onnxruntime-web, and prints Markdown tables.
// Arguments keep the cases whose names contain one of them. The status is 1 for a wrong result.

import { cpus } from "node:os";
import { encodeModel } from "../scripts/lib/onnx.mjs";
import { main, ScriptError } from "../scripts/lib/process.mjs";
import { uniformSource } from "../scripts/lib/random.mjs";
import { SHARED_DATA } from "../scripts/lib/shared-data.mjs";
import { distributionFault, valueFault } from "./agreement.mjs";
import { cases, hasSharedModels, modelBytes } from "./cases.mjs";
import { onnxruntime, TILES, tilescope } from "./engines.mjs";
import { printTable } from "./table.mjs";
import { bestOfTurn, race, timed } from "./timing.mjs";

const INPUT_SETS = 3;
const COMPILE_LIMIT_MS = 100;

function drawInputSets(inputs, amplitude = 1) {
  const uniform = uniformSource(1);
  const draw = ({ name, dtype, shape }) => [
    name,
    { dtype, shape, data: uniform(shape, -amplitude, amplitude) },
  ];
  return Array.from({ length: INPUT_SETS }, () => Object.fromEntries(inputs.map(draw)));
}

async function compileTimes(bytes) {
  const compile = () => tilescope.compile(bytes).dispose();
  return { first: (await timed(compile)).ms, best: await bestOfTurn(compile) };
}

async function measure(benchmark) {
  const bytes = modelBytes(benchmark);
  const compile = await compileTimes(bytes);
  const engines = [tilescope.compile(bytes), await onnxruntime.compile(bytes)];
  const inputSets = drawInputSets(engines[0].inputs, benchmark.amplitude);
  const runs = engines.map((engine) => (number) => engine.run(inputSets[number % INPUT_SETS]));

  const firstRuns = [];
  for (const run of runs) firstRuns.push((await timed(() => run(0))).ms);
  const [ours, theirs] = await race(runs);

  const findFault = benchmark.isRandom ? distributionFault : valueFault;
  for (const number of inputSets.keys()) {
    const fault = findFault(await runs[0](number), await runs[1](number));
    if (fault) throw new ScriptError(`${benchmark.name}: the engines disagree: ${fault}.`);
  }
  for (const engine of engines) await engine.dispose();

  const compileHuge = await compileTimes(encodeModel(benchmark.model(benchmark.huge)));
  return { ...benchmark, ours, theirs, firstRuns, compile, compileHuge };
}

function report(results) {
  const ms = (value) => value.toFixed(value < 10 ? 2 : 1);
  printTable(results, {
    graph: ({ name }) => name,
    "Tilescope, ms": ({ ours }) => ms(ours),
    "onnxruntime, ms": ({ theirs }) => ms(theirs),
    ratio: ({ ours, theirs }) => (ours / theirs).toFixed(2),
    limit: ({ limit }) => String(limit),
    "first run, ms": ({ firstRuns }) => ms(firstRuns[0]),
    "onnxruntime's, ms": ({ firstRuns }) => ms(firstRuns[1]),
  });
  printTable(results, {
    graph: ({ name }) => name,
    "first compile, ms": ({ compile }) => ms(compile.first),
    "best, ms": ({ compile }) => ms(compile.best),
    "2^33 elements: first, ms": ({ compileHuge }) => ms(compileHuge.first),
    "2^33 elements: best, ms": ({ compileHuge }) => ms(compileHuge.best),
  });
  const over = results.flatMap(({ name, limit, ours, theirs, compile, compileHuge }) => [
    ...(ours / theirs > limit ? [`${name} (ratio)`] : []),
    ...(compile.first >= COMPILE_LIMIT_MS ? [`${name} (compile)`] : []),
    ...(compileHuge.first >= COMPILE_LIMIT_MS ? [`${name} (compile at 2^33)`] : []),
  ]);
  console.log("\nThe engines agree on every result.");
  console.log(
    over.length > 0
      ? `Over the limit: ${over.join(", ")}.`
      : `Every ratio is within its limit, and every compile under ${COMPILE_LIMIT_MS} ms.`,
  );
}

function selectCases(filters) {
  const unmatched = filters.find((filter) => !cases.some(({ name }) => name.includes(filter)));
  if (unmatched !== undefined) {
    const names = cases.map(({ name }) => name).join(", ");
    throw new ScriptError(`"${unmatched}" matches none of: ${names}.`);
  }
  const wanted = ({ name }) => filters.some((filter) => name.includes(filter));
  return filters.length > 0 ? cases.filter(wanted) : cases;
}

await main(async () => {
  const selected = selectCases(process.argv.slice(2));
  console.log(
    `Tilescope on ${TILES} tiles beside onnxruntime-web ${onnxruntime.version} (SIMD, one thread)\n` +
      `Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}\n` +
      `Graphs: ${hasSharedModels ? `${SHARED_DATA}/bench` : "bench/cases.mjs"}`,
  );
  const results = [];
  for (const benchmark of selected) {
    console.error(`timing ${benchmark.name}`);
    results.push(await measure(benchmark));
  }
  report(results);
});
