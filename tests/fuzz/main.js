// npm run fuzz -- NAME [--seconds N] [--seed N]: a long search with one fuzzer, on the built library.

import { mkdirSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { fromRoot, main, ScriptError } from "../../scripts/lib/process.mjs";
import { casesOf, FUZZERS } from "./run.js";

/** A case that takes longer is worth a look, though it is no fault. */
const SLOW_MS = 3000;

function keep(name, seed, file) {
  mkdirSync(fromRoot("target", "fuzz"), { recursive: true });
  const kept = `target/fuzz/${name}-${seed}`;
  writeFileSync(fromRoot(kept), file instanceof Uint8Array ? file : JSON.stringify(file ?? null));
  return kept;
}

await main(async () => {
  const options = { seconds: { type: "string", default: "60" }, seed: { type: "string" } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [name] = positionals;
  if (!FUZZERS.includes(name)) throw new ScriptError(`Name a fuzzer: ${FUZZERS.join(", ")}.`);
  const first = Number(values.seed ?? Date.now() % 1e9);
  const [counts, kinds] = [{ accepted: 0, refused: 0, fault: 0 }, new Set()];
  const end = performance.now() + 1000 * Number(values.seconds);
  console.log(`${name}, from seed ${first}`);
  let began = performance.now();
  for await (const { seed, outcome, error, file } of casesOf(name, first)) {
    counts[outcome]++;
    const ms = Math.round(performance.now() - began);
    if (ms > SLOW_MS && seed > first) console.log(`${keep(name, seed, file)} took ${ms} ms`);
    const kind = error?.message.replace(/[-\d.]+/g, "").slice(0, 100);
    if (error && !kinds.has(kind))
      console.log(`${keep(name, seed, file)}: ${error.message.slice(0, 500)}`);
    kinds.add(kind);
    began = performance.now();
    if (began > end) break;
  }
  console.log(`${counts.accepted} accepted, ${counts.refused} refused, ${counts.fault} faults`);
  if (counts.fault > 0) process.exitCode = 1;
});
