// One model in a process of its own, for its first compile, first run and peak memory.
// Arguments: the model's file, and a case's folder to run it on. Prints JSON.

import { readFileSync } from "node:fs";
import { init, load, Session } from "tilescope";
import { timed } from "../timing.mjs";
import { caseInputs } from "./inputs.mjs";

const [file, folder] = process.argv.slice(2);
await init();
const bytes = readFileSync(file);
const compile = await timed(() => {
  const ir = load(bytes);
  const session = new Session(ir, { target: "mk2" });
  return { ir, session, profile: session.profile() };
});
const { ir, session, profile } = compile.result;
const runs = [];
for (const inputs of folder ? Array(3).fill(caseInputs(folder, ir.inputs)) : []) {
  runs.push((await timed(() => session.run(inputs))).ms);
}
const figures = {
  compileMs: compile.ms,
  firstRunMs: runs[0],
  peakBytes: process.resourceUsage().maxRSS * 1024,
  ops: profile.ops.length,
  fits: profile.fits,
};
console.log(JSON.stringify(figures));
