// Times the searches on MiniLM, also as a number of its runs, and `precision` on a heavy model.

import { readFileSync } from "node:fs";
import path from "node:path";
import {
  fit as findRemedies,
  generateTensor,
  init,
  load,
  precision,
  report,
  Session,
} from "tilescope";
import { pretrained } from "../../scripts/lib/pretrained.mjs";
import { main, ScriptError } from "../../scripts/lib/process.mjs";
import { readInputSets } from "../inputs.mjs";
import { inputFilesOf } from "../networks/files.mjs";
import { printLimits, printTable } from "../table.mjs";
import { heavyModel } from "./heavy.mjs";

const LIMIT_SECONDS = 60;

async function timed(name, search, describe) {
  console.error(`timing ${name}`);
  let trials = 0;
  const began = performance.now();
  const found = await search({ onProgress: () => trials++ });
  return { name, trials, seconds: (performance.now() - began) / 1000, found: describe(found) };
}

/** What one guess by hand costs: loading, compiling and running once. */
function secondsByHand(model, inputs) {
  const began = performance.now();
  const session = new Session(load(model));
  session.run(inputs);
  session.dispose();
  return (performance.now() - began) / 1000;
}

function keptOps({ mixed, reference }) {
  if (!mixed.met) throw new ScriptError("precision did not meet its tolerance.");
  return `${mixed.kept.length} kept, error ${mixed.error.toExponential(1)} against ${reference}`;
}

async function timeMiniLm(folder) {
  const model = readFileSync(path.join(folder, "model.onnx"));
  const [inputs] = readInputSets(load(model).inputs, inputFilesOf(folder));
  const unit = secondsByHand(model, inputs);
  const options = { session: { overflow: "infinity" }, tolerance: 0.01 };
  const rows = [
    await timed(
      "fit, MiniLM on 128 tiles",
      (watch) => findRemedies(model, { session: { tiles: 128 }, ...watch }),
      ({ suggestions }) => `${suggestions.length} suggestions`,
    ),
    await timed(
      "precision, MiniLM",
      (watch) => precision(model, inputs, { ...options, ...watch }),
      keptOps,
    ),
    await timed(
      "report, MiniLM",
      (watch) => report(model, inputs, { ...options, ...watch }),
      (found) => `${found.rows.length} rows`,
    ),
  ];
  return rows.map((row) => ({ ...row, ratio: row.seconds / unit }));
}

function timeHeavy() {
  const ir = heavyModel();
  const inputs = { h0: generateTensor(ir.inputs[0], { kind: "normal" }) };
  const search = (watch) => precision(ir, inputs, { tolerance: 0.03, ...watch });
  return timed("precision, 604 MB of float16", search, keptOps);
}

await main(async () => {
  await init();
  const folder = pretrained("minilm");
  if (!folder) console.log("MiniLM is missing. Run: npm run models");
  const limited = folder ? await timeMiniLm(folder) : [];
  printTable([...limited, await timeHeavy()], {
    search: ({ name }) => name,
    trials: ({ trials }) => `${trials}`,
    seconds: ({ seconds }) => seconds.toFixed(1),
    "× one compile and run": ({ ratio }) => ratio?.toFixed(1) ?? "",
    result: ({ found }) => found,
  });
  printLimits(limited.map(({ name, seconds }) => seconds >= LIMIT_SECONDS && name));
});
