// Runs independent steps to the end, and closes with a table of what passed, failed or was skipped.

import { announce, ScriptError } from "./process.mjs";
import { selectedNames } from "./selection.mjs";

/** Thrown by a step that this machine cannot run; the message says what it lacks. */
export class Skip extends Error {}

const isCi = !["", "0", "false"].includes(process.env.CI ?? "");

async function outcomeOf(step) {
  try {
    return { verdict: "passed", detail: (await step()) ?? "" };
  } catch (error) {
    if (error instanceof Skip && !isCi) return { verdict: "SKIPPED", detail: error.message };
    if (error instanceof Skip)
      return { verdict: "FAILED", detail: `CI skips nothing: ${error.message}` };
    if (error instanceof ScriptError) return { verdict: "FAILED", detail: error.message };
    throw error;
  }
}

/** Runs the steps that the command line names, or all. A step may return a remark for the table. */
export async function runSteps(steps) {
  const names = selectedNames(steps);
  const outcomes = [];
  for (const name of names) {
    announce(name);
    const began = Date.now();
    const outcome = await outcomeOf(steps[name]);
    outcomes.push({ name, ...outcome, seconds: Math.round((Date.now() - began) / 1000) });
  }
  announce("Summary");
  const width = Math.max(...names.map((name) => name.length));
  for (const { name, verdict, detail, seconds } of outcomes) {
    const start = `${verdict.padEnd(7)}  ${name.padEnd(width)}  ${String(seconds).padStart(4)} s  `;
    console.log((start + detail.replaceAll("\n", `\n${" ".repeat(start.length)}`)).trimEnd());
  }
  if (outcomes.some(({ verdict }) => verdict === "FAILED")) process.exitCode = 1;
}

/** Makes a piece of setup that several steps need run, or fail, only once. */
export function once(setUp) {
  let outcome;
  return () => {
    outcome ??= setUp();
    return outcome;
  };
}
