// Results follow edits: check at once, compile after a pause, and run if that is quick.
// Every answer carries the revision that asked for it, so a late one is never taken for current.

import { proxy } from "comlink";
import type { Profile } from "tilescope";
import { EMPTY_DOCUMENT, type GraphDocument } from "../document/types";
import { engine, restartEngine, whenEngineCrashes } from "../engine/client";
import { asProblem } from "../engine/failure";
import { formatBytes } from "../lib/format";
import { elementCount } from "../lib/shape";
import { currentGraph, setDerived, useDocument } from "./document";
import { type Compiled, hasValues, type Results, useResults } from "./results";
import { shownTensor, useView } from "./view";

const QUIET_MS = 150;
const SLOW_MS = 200;
const PATIENCE_MS = 500;
const LONGEST_AUTOMATIC_RUN_MS = 1000;
const LARGEST_AUTOMATIC_RUN_BYTES = 2 ** 28;
/** WebAssembly addresses 4 GiB, and a run also holds its inputs and outputs. */
const LARGEST_RUN_BYTES = 2 ** 31;
/** Beyond this many elements in all, a run keeps only the outputs and the tensor that is shown. */
const MOST_ELEMENTS_WATCHED = 2 ** 24;

const { getState: results, setState: update } = useResults;

let revision = 0;
/** Counts pieces of work. One that finds a later number here has been overtaken. */
let job = 0;
let lastRunMs = 0;
let justOpened = false;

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

const dataBytes = ({ memory }: Profile) =>
  memory.overheadBytesByTile.reduce((rest, overhead) => rest - overhead, memory.totalBytes);

const runsByItself = ({ profile }: Compiled) =>
  profile.fits &&
  lastRunMs < LONGEST_AUTOMATIC_RUN_MS &&
  dataBytes(profile) < LARGEST_AUTOMATIC_RUN_BYTES;

function tensorsToWatch({ tensors }: Compiled): string[] | "all" {
  const elements = tensors.reduce((sum, { shape }) => sum + elementCount(shape), 0);
  if (elements <= MOST_ELEMENTS_WATCHED) return "all";
  const shown = shownTensor(currentGraph(), useView.getState().subject);
  return shown === undefined ? [] : [shown];
}

async function execute(compiled: Compiled) {
  const bytes = dataBytes(compiled.profile);
  if (bytes > LARGEST_RUN_BYTES) {
    const message = `A run needs ${formatBytes(bytes)}, and the page can give it ${formatBytes(LARGEST_RUN_BYTES)}. Memory, mappings and cycles need no run.`;
    return settle({ runProblem: { code: "too_large", message, place: {} } });
  }
  const isLatest = begin("running");
  const onProgress = (position: number, length: number) => {
    const { work } = results();
    if (isLatest() && work) update({ work: { ...work, position, length } });
  };
  try {
    const run = await engine("run", compiled.revision, tensorsToWatch(compiled), proxy(onProgress));
    if (run) {
      lastRunMs = run.milliseconds;
      const before = results().finished;
      const count = before?.revision === run.revision ? before.count + 1 : 1;
      update({ finished: { ...run, count }, runProblem: undefined });
    }
    update({ valuesLost: !run });
    if (isLatest()) settle();
  } catch (error) {
    if (isLatest()) settle({ runProblem: asProblem(error) });
  }
}

async function rebuild({ pause, mustRun }: { pause: boolean; mustRun: boolean }) {
  const graph = currentGraph();
  const mine = ++revision;
  const isLatest = begin("compiling");
  const quiet = delay(pause ? QUIET_MS : 0);
  try {
    await engine("cancel");
    const validation = await engine("check", graph);
    if (!isLatest()) return;
    setDerived(validation.derived);
    update({ validation, problems: validation.problems, runProblem: undefined });
    if (validation.problems.length > 0) return settle();
    if (validation.tensors.length === 0) return settle({ compiled: undefined });
    await quiet;
    if (!isLatest()) return;
    // The worker now holds this program and no other, so it is kept even if it is overtaken.
    const compiled = await engine("compile", mine, graph);
    update({ compiled, outOfDate: false });
    if (!isLatest()) return;
    if (mustRun || runsByItself(compiled)) await execute(compiled);
    else settle();
  } catch (error) {
    if (isLatest()) settle({ problems: [asProblem(error)] });
  }
}

/** Runs the document, even one that does not fit. Variables keep what earlier runs left. */
export function run() {
  const { compiled } = results();
  if (compiled?.revision === revision) void execute(compiled);
  else void rebuild({ pause: false, mustRun: true });
}

/** Reruns, if need be, so that a tensor has values. */
export async function watchTensor(name: string) {
  const { compiled } = results();
  if (compiled && !hasValues(results(), name)) await execute(compiled);
}

export async function cancel() {
  lastRunMs = Number.POSITIVE_INFINITY;
  const running = results().work?.phase === "running";
  const mine = job;
  if (running) {
    void engine("cancel").catch(() => {});
    await delay(PATIENCE_MS);
    if (job !== mine) return;
  }
  // A compile does not listen for messages, nor does one long step. Ending the worker stops them.
  restartEngine({ code: "invalid_state", message: "Cancelled." });
  if (running) await rebuild({ pause: false, mustRun: false });
  else settle({ compiled: undefined });
}

/** The next document is another graph altogether: what was learnt of this one does not apply. */
export function expectNewGraph() {
  justOpened = true;
  lastRunMs = 0;
}

/** Moving a node or changing a caption changes no result. */
const computesTheSame = (a: GraphDocument, b: GraphDocument) =>
  a.ui.data === b.ui.data &&
  a.ui.gradients?.of === b.ui.gradients?.of &&
  (["tensors", "ops", "outputs", "mappings", "session"] as const).every((k) => a[k] === b[k]);

export function followEdits() {
  whenEngineCrashes((cause) => {
    const message = `The engine stopped: ${cause}. Your graph is kept, and an edit or Run starts it again.`;
    settle({ compiled: undefined, runProblem: { code: "internal", message, place: {} } });
  });
  const follow = (previous: GraphDocument) => {
    const pause = !justOpened;
    justOpened = false;
    if (pause && computesTheSame(currentGraph(), previous)) return;
    void rebuild({ pause, mustRun: false });
  };
  useDocument.subscribe((_, { graph }) => follow(graph));
  follow(EMPTY_DOCUMENT);
}
