// Keeps the work as it changes. A link or a served model is only visited until it is edited.

import { FIRST_EXAMPLE } from "../document/examples";
import type { GraphDocument } from "../document/types";
import { weightFilesOf } from "../document/weights";
import { engine } from "../engine/client";
import { asProblem } from "../engine/failure";
import { isRecord } from "../lib/collections";
import { download } from "../lib/download";
import { showAlert } from "./alerts";
import { approve, isApproved, useApproved } from "./approval";
import { currentGraph, useDocument } from "./document";
import { type FileDraft, useFileDraft } from "./fileDraft";
import { keptView, restoreView, whenViewChanges } from "./keptView";
import { openExample, showDocument } from "./opening";
import { saveFile } from "./saveFile";
import { isAbout, keep, keepWeights, keepWork, recall, stampOf, withKeptWeights } from "./storage";
import { setView, useView } from "./view";

/** One graph's life in this tab, from its opening on. */
interface Life {
  id: string;
  /** The view's count of documents opened. */
  opened: number;
  /** The graph as it was opened, unless it had been edited before that. */
  pristine?: GraphDocument;
  /** The graph that storage holds of it, and that record's stamp. */
  kept?: GraphDocument;
  stamp?: string;
}

let life: Life | undefined;
/** The graph that is on show without being the user's work. */
let visited: GraphDocument | undefined;
let queue: Promise<unknown> = Promise.resolve();
let warned = false;

const newLife = (): Life => ({
  id: Math.random().toString(36).slice(2),
  opened: useView.getState().opened,
  pristine: currentGraph(),
});

function warn(error: unknown) {
  if (warned) return;
  warned = true;
  showAlert({
    title: "This browser is not keeping your work",
    details: [`Its storage is full or turned off (${(error as Error | null)?.name}).`],
    action: { label: "Save as a file", perform: saveFile },
  });
}

let latest: { of: Life } | undefined;

function save() {
  const graph = currentGraph();
  if (graph === visited) return;
  if (life?.opened !== useView.getState().opened) life = newLife();
  visited = undefined;
  const mine = { of: life };
  const { script, title } = graph.ui;
  const place = { view: keptView(), approvedScript: isApproved(script) ? script : undefined };
  latest = mine;
  queue = queue
    .then(async () => {
      const { of } = mine;
      if (latest !== mine && latest?.of === of) return;
      const files = weightFilesOf(graph);
      const weights = files.map(([name]) => name);
      const about = {
        id: of.id,
        savedAt: Date.now(),
        title,
        edited: graph !== of.pristine,
        weights,
      };
      const graphIsKept = graph === of.kept;
      await keepWork({ about, graph, graphIsKept, place, follows: of.stamp });
      if (graphIsKept) return;
      Object.assign(of, { kept: graph, stamp: stampOf(about) });
      // Apart, so that a browser with no room for the weights still keeps the graph.
      await keepWeights(files);
      warned = false;
    })
    .catch(warn);
}

let isDue = false;

/** Opening changes the document and then the view, which must be saved as one. */
function saveSoon() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    save();
  });
}

/** Call it as soon as a document is on show, to leave the saved work alone until it is edited. */
export function visit() {
  visited = currentGraph();
  life = newLife();
}

export const isVisiting = () => currentGraph() === visited;

export function keepChanges() {
  useDocument.subscribe(saveSoon);
  useApproved.subscribe(saveSoon);
  whenViewChanges(saveSoon);
  useView.subscribe((view, previous) => {
    if (view.dismissedNote && view.dismissedNote !== previous.dismissedNote) {
      keep("dismissedNote", view.dismissedNote).catch(warn);
    }
  });
  useFileDraft.subscribe(({ draft }, previous) => {
    if (draft !== previous.draft) keep("fileDraft", draft).catch(warn);
  });
}

const rescue = (work: unknown) =>
  download(
    "saved-work.json",
    JSON.stringify(isRecord(work) && isRecord(work.graph) ? work.graph : work, (_, value) =>
      typeof value === "bigint" ? String(value) : value,
    ),
  );

const graphIn = async (work: unknown) => withKeptWeights(await engine("readWork", work));

const reportUnread = (work: unknown, error: unknown) =>
  showAlert({
    title: "Could not read your saved work",
    details: [asProblem(error).message, "It has not been erased."],
    action: { label: "Save it as a file", perform: () => rescue(work) },
  });

export async function openEarlierWork(id: string) {
  const work = await recall(`earlier/${id}`);
  try {
    showDocument(await graphIn(work));
    life = { ...newLife(), id, pristine: undefined };
  } catch (error) {
    reportUnread(work, error);
  }
}

export const recallAll = () =>
  Promise.all([
    recall("work"),
    recall("about"),
    recall("place"),
    recall("fileDraft"),
    recall("dismissedNote"),
  ]);

const isDraft = (value: unknown): value is FileDraft =>
  isRecord(value) && typeof value.text === "string" && value.aside instanceof Map;

/** Shows the saved work, or else the first example. */
export async function openLastWork(kept: Awaited<ReturnType<typeof recallAll>>) {
  const [work, about, place, draft, note] = kept;
  setView({ dismissedNote: typeof note === "string" ? note : undefined });
  let report: (() => void) | undefined;
  const graph =
    work === undefined
      ? undefined
      : await graphIn(work).catch((error) => {
          report = () => reportUnread(work, error);
        });
  if (graph) {
    showDocument(graph);
    const { view, approvedScript } = isRecord(place) ? place : ({} as Record<string, unknown>);
    restoreView(view);
    if (typeof approvedScript === "string") approve(approvedScript);
    life = { ...newLife(), kept: currentGraph(), stamp: stampOf(about) };
    if (!isAbout(about) || about.edited) life.pristine = undefined;
  } else {
    await openExample(FIRST_EXAMPLE);
    life = newLife();
    if (report) visit();
    report?.();
  }
  if (isDraft(draft)) useFileDraft.setState({ draft, base: currentGraph() });
}
