// Runs a fuzzer's cases, and gathers its faults.

import { init } from "tilescope";
import { diceOf } from "./dice.js";

/** Each is a module with `fuzz(dice, show)`, which shows its file, and throws at a fault. */
export const FUZZERS = ["graph-file", "onnx", "tensors", "graphs", "ops", "queries"];

/** Yields `{ seed, outcome }` for ever. After a fault there is also the `error`, and the `file`. */
export async function* casesOf(name, firstSeed = 0) {
  await init();
  const { fuzz } = await import(`./${name}.js`);
  for (let seed = firstSeed; ; seed++) {
    let file;
    const show = (shown) => {
      file = shown;
    };
    try {
      yield { seed, outcome: fuzz(diceOf(seed), show), file };
    } catch (error) {
      yield { seed, outcome: "fault", error, file };
    }
    // Graphs are freed by the garbage collector, whose callbacks wait for a turn of the event loop.
    if (seed % 64 === 0) await new Promise((resume) => setImmediate(resume));
  }
}
