// Runs a script in a process of its own, for what a warm one would hide.

import { Writable } from "node:stream";
import { runNode } from "../scripts/lib/process.mjs";

/** Gives the JSON that the script prints. */
export async function inFreshProcess(script, ...args) {
  const stdout = new Writable({ write: (_chunk, _encoding, done) => done() });
  return JSON.parse(await runNode([script, ...args], { stdout, keepOutput: true }));
}
