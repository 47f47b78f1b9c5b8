// Times each graph on simulated tiles beside onnxruntime-web, and prints Markdown tables.
// Arguments keep the cases whose names contain one of them. The status is 1 for a wrong result.

import { cpus } from "node:os";
import { encodeModel } from "../scripts/lib/onnx.mjs";
import { main, ScriptError } from "../scripts/lib/process.mjs";
import { SHARED_DATA } from "../scripts/lib/shared-data.mjs";
import { cases, hasSharedModels, modelBytes } from "./cases.mjs";
import { onnxruntime, TILES, tilescope } from "./engines.mjs";
import { CONTEST_COLUMNS, contestOnEachHost, ratiosOver } from "./hosts.mjs";
import { printLimits, printTable } from "./table.mjs";
import { bestOfTurn, timed } from "./timing.mjs";

const COMPILE_LIMIT_MS = 100;

async function compileTimes(bytes) {
  const compile = () => tilescope.compile(bytes).dispose();
  return { first: (await timed(compile)).ms, best: await bestOfTurn(compile) };
}

async function measure(benchmark) {
  const bytes = modelBytes(benchmark);
  const compile = await compileTimes(bytes);
  const { name, amplitude, isRandom } = benchmark;
  const times = await contestOnEachHost(name, { bytes, amplitude, isRandom });
  const compileHuge = await compileTimes(encodeModel(benchmark.model(benchmark.huge)));
  return { ...benchmark, ...times, compile, compileHuge };
}

function report(results) {
  const ms = (value) => value.toFixed(value < 10 ? 2 : 1);
  printTable(results, { graph: ({ name }) => name, ...CONTEST_COLUMNS });
  printTable(results, {
    graph: ({ name }) => name,
    "first compile, ms": ({ compile }) => ms(compile.first),
    "best, ms": ({ compile }) => ms(compile.best),
    "2^33 elements: first, ms": ({ compileHuge }) => ms(compileHuge.first),
    "2^33 elements: best, ms": ({ compileHuge }) => ms(compileHuge.best),
  });
  console.log("\nThe engines agree on every result.");
  printLimits([
    ...results.flatMap(ratiosOver),
    ...results.flatMap(({ name, compile, compileHuge }) => [
      compile.first >= COMPILE_LIMIT_MS && `${name} (compile)`,
      compileHuge.first >= COMPILE_LIMIT_MS && `${name} (compile at 2^33)`,
    ]),
  ]);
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
  for (const benchmark of selected) results.push(await measure(benchmark));
  report(results);
});
