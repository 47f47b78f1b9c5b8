// One model on both engines, in Node or in a page.

import { distributionFault, valueFault } from "./agreement.mjs";
import { onnxruntime, tilescope } from "./engines.mjs";
import { drawInputSets, readInputSets } from "./inputs.mjs";
import { race, timed } from "./timing.mjs";

/** Gives each engine's least time and first run, and a `fault` if their results differ. */
export async function contest({ bytes, inputFiles, amplitude, isRandom, rounds }) {
  const engines = [tilescope.compile(bytes), await onnxruntime.compile(bytes)];
  const { inputs } = engines[0];
  const sets = inputFiles ? readInputSets(inputs, inputFiles) : drawInputSets(inputs, amplitude);
  const runs = engines.map((engine) => (number) => engine.run(sets[number % sets.length]));

  const firstRuns = [];
  for (const run of runs) firstRuns.push((await timed(() => run(0))).ms);
  const [ours, theirs] = await race(runs, rounds);

  const findFault = isRandom ? distributionFault : valueFault;
  let fault;
  for (const number of sets.keys()) {
    fault ??= findFault(await runs[0](number), await runs[1](number));
  }
  for (const engine of engines) await engine.dispose();
  return { ours, theirs, firstRuns, fault };
}
