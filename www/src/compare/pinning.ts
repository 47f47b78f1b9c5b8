// Pinning freezes a run as A. The live one is B.

import { setOptions } from "../document/edits";
import type { GraphDocument } from "../document/types";
import { engine } from "../engine/client";
import { asProblem } from "../engine/failure";
import { showAlert } from "../state/alerts";
import { currentGraph } from "../state/document";
import { LARGEST_AUTOMATIC_RUN_BYTES } from "../state/loop";
import { type Pinned, usePinned } from "../state/pinned";
import { useResults } from "../state/results";
import { openReport, useView } from "../state/view";

/** Counts pins. An answer that finds a later number here is for an A that has gone. */
let latest = 0;

const nameOf = (graph: GraphDocument) => graph.ui.title ?? "Untitled graph";

/** Makes A whatever `find` resolves to, unless something else has been pinned by then. */
async function pinWhen(title: string, find: () => Promise<Omit<Pinned, "id">>) {
  const id = ++latest;
  void engine("stopMeasuring").catch(() => {});
  usePinned.setState({ measuring: true });
  try {
    const found = await find();
    if (id === latest) usePinned.setState({ pinned: { ...found, id }, measuring: false });
    return id === latest;
  } catch (error) {
    if (id !== latest) return false;
    usePinned.setState({ measuring: false });
    showAlert({ title, details: [asProblem(error).message] });
    return false;
  }
}

const pinGraph = (graph: GraphDocument, { byExample = false, mustRun = false } = {}) =>
  pinWhen("Could not run A", async () => {
    const within = mustRun ? undefined : { bytes: LARGEST_AUTOMATIC_RUN_BYTES };
    return { name: nameOf(graph), graph, byExample, ...(await engine("measure", graph, within)) };
  });

/** Pins the graph on screen. If its results are still on their way, A is worked out apart. */
export function pin() {
  const { compiled, finished, valuesLost, work } = useResults.getState();
  if (work) return pinGraph(currentGraph());
  if (!compiled) return undefined;
  const { revision, graph, profile } = compiled;
  return pinWhen("Could not pin this run", async () => ({
    name: nameOf(graph),
    graph,
    profile,
    precision: finished?.precision,
    ...(await engine("snapshot", revision, finished !== undefined && !valuesLost)),
  }));
}

/** Gives values to an A that was pinned without a run. */
export function runPinned() {
  const { graph, byExample } = usePinned.getState().pinned ?? {};
  if (graph) void pinGraph(graph, { byExample, mustRun: true });
}

export function stopMeasuring() {
  latest++;
  void engine("stopMeasuring").catch(() => {});
  usePinned.setState({ measuring: false });
}

export function unpin() {
  stopMeasuring();
  usePinned.setState({ pinned: undefined, comparison: undefined });
}

/** Makes a saved profile run A. A file that is not one changes nothing. */
export async function pinProfile(file: File) {
  const { name } = file;
  const read = async () => ({ name, profile: await engine("readProfile", file) });
  if (await pinWhen(`Could not open ${name}`, read)) openReport("compare");
}

const profiles = () =>
  [usePinned.getState().pinned?.profile, useResults.getState().compiled?.profile] as const;

async function compare() {
  const [a, b] = profiles();
  const comparison = a && b && (await engine("compareProfiles", a, b).catch(() => undefined));
  const [nowA, nowB] = profiles();
  if (a === nowA && b === nowB) usePinned.setState({ comparison });
}

/** Keeps the comparison current, and pins what a document asks to be compared with. */
export function followComparison() {
  let asked: GraphDocument | undefined;

  useView.subscribe(({ opened }, previous) => {
    if (opened === previous.opened) return;
    const graph = currentGraph();
    const abandoned = asked !== undefined || usePinned.getState().pinned?.byExample;
    asked = graph.ui.compare && setOptions(graph, graph.ui.compare);
    if (asked || abandoned) unpin();
    if (asked) usePinned.setState({ measuring: true });
  });

  useResults.subscribe(({ compiled, work, restarts }, previous) => {
    if (compiled !== previous.compiled || restarts !== previous.restarts) void compare();
    // A waits for B, whose verdict is wanted first.
    if (!asked || work || !previous.work) return;
    void pinGraph(asked, { byExample: true });
    asked = undefined;
  });

  usePinned.subscribe(({ pinned }, previous) => {
    if (pinned !== previous.pinned) void compare();
  });
}
