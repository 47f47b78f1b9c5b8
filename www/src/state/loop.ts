// Results follow edits: check at once, compile after a pause, and run if that is quick.
// Every answer carries the revision that asked for it, so a late one is never taken for current.

import { proxy } from "comlink";
import type { Problem } from "tilescope";
import { computesTheSame } from "../document/queries";
import { EMPTY_DOCUMENT, type GraphDocument } from "../document/types";
import { engine, restartEngine, whenEngineCrashes } from "../engine/client";
import { asProblem, CANCELLED } from "../engine/failure";
import { formatBytes } from "../lib/format";
import { currentGraph, setDerived, setInserted, useDocument } from "./document";
import { type Compiled, hasValues, isTooLarge, type Results, useResults } from "./results";
import { openReport, useView } from "./view";
import { currentTensor, tensorsToWatch } from "./watching";

const QUIET_MS = 150;
export const SLOW_MS = 200;
const PATIENCE_MS = 500;
const LONGEST_AUTOMATIC_RUN_MS = 1000;
export const LARGEST_AUTOMATIC_RUN_BYTES = 2 ** 28;

const { getState: results, setState: update } = useResults;

let revision = 0;
/** Counts pieces of work. One that finds a later number here has been overtaken. */
let job = 0;
let lastRunMs = 0;
let justOpened = false;
let restoring = false;
/** Set once the user has asked for the precision of a graph that is too large to measure unasked. */
let mustMeasure = false;
/** Resolves when the latest run has ended. */
let inHand: Promise<void> | undefined;

const delay = (ms: number) => new Promise((resume) => setTimeout(resume, ms));

/** The last run's results bridge a quick run. They must not pass for those of a slow one. */
function withoutLastRun(): Partial<Results> {
  const { compiled, finished } = results();
  return {
    valuesLost: true,
    finished: finished?.revision === compiled?.revision ? finished : undefined,
  };
}

function begin(phase: NonNullable<Results["work"]>["phase"]): () => boolean {
  const mine = ++job;
  const slow = results().work?.slow;
  update({ work: { phase, slow }, ...(slow && phase === "running" && withoutLastRun()) });
  setTimeout(
    () => {
      const { work } = results();
      if (job === mine && work)
        update({ work: { ...work, slow: true }, ...(phase === "running" && withoutLastRun()) });
    },
    SLOW_MS + (phase === "compiling" ? QUIET_MS : 0),
  );
  return () => job === mine;
}

/** Ends the work in hand. A run of an earlier program was kept only to bridge it. */
function settle(change: Partial<Results> = {}) {
  job++;
  const { compiled, finished } = { ...results(), ...change };
  update({
    ...change,
    work: undefined,
    outOfDate: compiled !== undefined && compiled.revision !== revision,
    finished: finished?.revision === compiled?.revision ? finished : undefined,
  });
}

/** Why a program waits for Run, if it does. */
export function reasonToWait({ profile, bytesToRun }: Compiled): string | undefined {
  if (profile.lowerBound) return "it has unsupported ops";
  if (!profile.fits) return "it does not fit; press Run anyway";
  if (bytesToRun >= LARGEST_AUTOMATIC_RUN_BYTES) return "the graph is large; press Run";
  if (lastRunMs >= LONGEST_AUTOMATIC_RUN_MS) return "the last run was slow; press Run";
  return undefined;
}

const tooLarge = ({ footprint }: Compiled): Problem => ({
  code: "too_large",
  message: `A run needs ${formatBytes(footprint.bytes)}, and the page can give it ${formatBytes(footprint.limitBytes)}. Memory, mappings and cycles need no run.`,
  place: {},
});

/** Whether the open report has nothing to draw without the float64 copy. */
function showsErrors() {
  const { report, mode } = useView.getState();
  return report === "precision" || (report === "tensor" && mode === "error");
}

async function runInWorker(compiled: Compiled, watch: string[] | "all", count: number) {
  const isLatest = begin("running");
  const id = job;
  const onProgress = proxy((position: number, length: number) => {
    const { work } = results();
    if (isLatest() && work) update({ work: { ...work, position, length } });
  });
  try {
    // The views ask about a new program first, so that their pictures do not wait for its run.
    await delay(0);
    if (!isLatest()) return;
    const measured = mustMeasure || compiled.isWorthMeasuring || showsErrors();
    const run = await engine("run", compiled.revision, { watch, count, measured }, onProgress);
    if (run) lastRunMs = run.milliseconds;
    const change = run ? { finished: { ...run, id }, valuesLost: false } : { valuesLost: true };
    if (isLatest()) settle({ ...change, runProblem: undefined });
    // A cancelled run may report after the one that overtook it has finished.
    else if (id > (results().finished?.id ?? 0)) update(change);
  } catch (error) {
    if (isLatest()) settle({ runProblem: asProblem(error), valuesLost: true });
  }
}

/** Makes the next run, or with a tensor to watch, repeats the last. */
async function execute(compiled: Compiled, wanted?: string) {
  if (isTooLarge(compiled)) return settle({ runProblem: tooLarge(compiled) });
  const { finished } = results();
  const before = finished?.revision === compiled.revision ? finished.count : 0;
  const count = wanted === undefined ? before + 1 : Math.max(before, 1);
  inHand = runInWorker(compiled, tensorsToWatch(compiled, wanted), count);
  await inHand;
}

/** The results of one graph bridge a quick compile of the next. They must not pass for its own. */
async function dropIfKeptLong(stale: Compiled | undefined) {
  await delay(SLOW_MS + QUIET_MS);
  if (stale && results().compiled === stale) update({ compiled: undefined, finished: undefined });
}

async function rebuild({ pause = false, mustRun = false, isNew = false }) {
  const graph = currentGraph();
  const mine = ++revision;
  const isLatest = begin("compiling");
  if (isNew) void dropIfKeptLong(results().compiled);
  const quiet = pause && delay(QUIET_MS);
  // The results of another graph altogether must not stand in for those of a faulty one.
  const fail = (change: Partial<Results> = {}) =>
    settle(isNew ? { ...change, compiled: undefined } : change);
  try {
    const validation = await engine("check", mine, graph);
    if (!isLatest()) return;
    setDerived(validation.derived);
    update({ validation, problems: validation.problems, runProblem: undefined });
    if (validation.problems.length > 0) return fail();
    if (validation.tensors.length === 0) return settle({ compiled: undefined });
    await quiet;
    if (!isLatest()) return;
    performance.clearMarks("compile-start");
    performance.mark("compile-start", { detail: mine });
    // The worker now holds this program and no other, so it is kept even if it is overtaken.
    const compiled = { ...(await engine("compile", mine)), graph };
    setInserted(compiled.inserted);
    update({ compiled, outOfDate: false });
    if (!isLatest()) return;
    if (mustRun || isTooLarge(compiled) || !reasonToWait(compiled)) await execute(compiled);
    else settle();
  } catch (error) {
    if (isLatest()) fail({ problems: [asProblem(error)] });
  }
}

/** Runs the document, even one that does not fit. Variables keep what earlier runs left. */
export function run() {
  const { compiled } = results();
  if (compiled?.revision !== revision) void rebuild({ mustRun: true });
  else if (isTooLarge(compiled)) openReport("precision");
  else void execute(compiled);
}

/** Repeats the last run, if there was one, beside a float64 copy. Later runs have one too. */
export function measurePrecision() {
  mustMeasure = true;
  const { compiled, finished } = results();
  const [first] = compiled?.outputs ?? [];
  if (compiled?.revision === revision && finished) void execute(compiled, currentTensor() ?? first);
  else run();
}

/** Reruns, if need be, so that a tensor has values. Variables end as they were. */
export async function watchTensor(name: string) {
  await inHand;
  const { compiled, work } = results();
  if (work) return await inHand;
  if (compiled && !hasValues(results(), name)) await execute(compiled, name);
}

/** Gives a new worker the last program that compiled, so that its views go on working. */
async function restore(runProblem?: Problem) {
  const { compiled, restarts } = results();
  // A program that ends a second worker is given up.
  if (!compiled || restoring) return settle({ compiled: undefined, runProblem });
  restoring = true;
  const sent = Promise.all([
    engine("check", compiled.revision, compiled.graph),
    engine("compile", compiled.revision),
  ]);
  const isLatest = begin("compiling");
  update({ valuesLost: true, restarts: restarts + 1 });
  try {
    await sent;
    if (isLatest()) settle({ runProblem });
  } catch {
    if (isLatest()) settle({ compiled: undefined, runProblem });
  } finally {
    restoring = false;
  }
}

/** Stops the work in hand, and keeps the last results. */
export async function cancel() {
  const mine = job;
  const { work, opening } = results();
  if (work?.phase === "running" && !opening) {
    lastRunMs = Number.POSITIVE_INFINITY;
    void engine("cancel").catch(() => {});
    await delay(PATIENCE_MS);
    if (job !== mine) return;
  }
  // A compile does not listen for messages, nor does one long step. Ending the worker stops them.
  restartEngine(CANCELLED);
  await restore();
}

/** The next document is another graph altogether: what was learnt of this one does not apply. */
export function expectNewGraph() {
  justOpened = true;
  lastRunMs = 0;
  mustMeasure = false;
}

export function followEdits() {
  whenEngineCrashes((cause) => {
    const message = `The engine stopped: ${cause}. It has been started again, and your graph is kept.`;
    void restore({ code: "internal", message, place: {} });
  });
  const follow = (previous: GraphDocument) => {
    const pause = !justOpened;
    justOpened = false;
    if (pause && computesTheSame(currentGraph(), previous)) return;
    void rebuild({ pause, isNew: !pause });
  };
  const stopWaiting = useResults.subscribe(({ compiled, work }) => {
    if (!compiled && work && !work.slow) return;
    stopWaiting();
    update({ started: true });
  });
  useDocument.subscribe((_, { graph }) => follow(graph));
  follow(EMPTY_DOCUMENT);
}
