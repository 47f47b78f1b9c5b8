// Fits the target's free constants to the published figures, prints the tables of docs/fidelity.md,
// and draws its plot. It uses the built library.

import { writeFileSync } from "node:fs";
import { init, targets } from "tilescope";
import { printTable } from "../bench/table.mjs";
import { byFamily, errors, readCases } from "./fidelity/cases.mjs";
import { crossValidate, fitConstants, GUESSES, linearise } from "./fidelity/fit.mjs";
import { plot } from "./fidelity/plot.mjs";
import { fromRoot, main, ScriptError } from "./lib/process.mjs";
import { hasSharedData, SHARED_DATA } from "./lib/shared-data.mjs";

const percent = (share) => `${(100 * share).toFixed(1)}%`;

await main(async () => {
  if (!hasSharedData) throw new ScriptError(`${SHARED_DATA}/ipu-figures.json is missing.`);
  await init();
  const cases = linearise(readCases());
  const [fitted, { fits, results }] = [fitConstants(cases), crossValidate(cases)];
  const inUse = targets().find(({ name }) => name === "mk2");
  const inFolds = (name) => fits.map((each) => each[name]);
  printTable(Object.keys(GUESSES), {
    constant: (name) => name,
    "in use": (name) => `${inUse[name]}`,
    fitted: (name) => `${fitted[name]}`,
    "in the folds": (name) => `${Math.min(...inFolds(name))} to ${Math.max(...inFolds(name))}`,
  });
  const rows = [
    ["cycles, all", errors(results, "cycles")],
    ...byFamily(results).map(([name, members]) => [`cycles, ${name}`, errors(members, "cycles")]),
    ["total bytes", errors(results, "total_bytes")],
    ["fullest tile", errors(results, "max_tile_bytes")],
  ];
  printTable(rows, {
    measure: ([name]) => name,
    cases: ([, { count }]) => `${count}`,
    median: ([, { median }]) => percent(median),
    "90th percentile": ([, { ninetieth }]) => percent(ninetieth),
    worst: ([, { worst }]) => percent(worst),
  });
  writeFileSync(fromRoot("docs", "fidelity.svg"), plot(results));
});
