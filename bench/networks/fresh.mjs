// One model in a process of its own, for its first compile and peak memory.
// Arguments: the model's file, and a case's folder to run it on. Prints JSON.

import { readFileSync } from "node:fs";
import { init, load, Session } from "tilescope";
import { readInputSets } from "../inputs.mjs";
import { timed } from "../timing.mjs";
import { inputFilesOf } from "./files.mjs";

const [file, folder] = process.argv.slice(2);
await init();
const bytes = readFileSync(file);
const compile = await timed(() => {
  const ir = load(bytes);
  const session = new Session(ir, { target: "mk2" });
  return { ir, session, profile: session.profile() };
});
const { ir, session, profile } = compile.result;
for (const inputs of folder ? readInputSets(ir.inputs, inputFilesOf(folder)) : [])
  session.run(inputs);
const figures = {
  compileMs: compile.ms,
  peakBytes: process.resourceUsage().maxRSS * 1024,
  ops: profile.ops.length,
  fits: profile.fits,
};
console.log(JSON.stringify(figures));
