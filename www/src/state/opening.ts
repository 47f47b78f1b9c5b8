// Opening replaces the document in one undo step, and only once the engine has read the file.

import type { SessionOptions } from "tilescope";
import { create } from "zustand";
import type { Example } from "../document/examples";
import { type OpenOptions, rememberImport } from "../document/imported";
import type { GraphDocument, PageData } from "../document/types";
import { engine, type Reply } from "../engine/client";
import { asProblem, isCancellation } from "../engine/failure";
import { own } from "../lib/collections";
import { stem } from "../lib/paths";
import { showAlert } from "./alerts";
import { edit, forgetDerived } from "./document";
import { forgetFolding } from "./folding";
import { expectNewGraph, SLOW_MS } from "./loop";
import { useResults } from "./results";
import { NOTHING_SELECTED, REPORTS, type ReportName, setView, useView } from "./view";

interface ModelFile {
  name: string;
  contents: Blob;
  /** A file that the model refers to, if it came with it. */
  companion?: (name: string) => Blob | undefined;
  /** Sizes for the inputs that the model leaves open, from data that came with it. */
  suggest?: (inputs: Questions["inputs"]) => Promise<Map<string, number[]>>;
  /** Adds what else came with it, before the graph is first compiled. */
  complete?: (graph: GraphDocument) => Promise<GraphDocument>;
  options?: SessionOptions;
  /** For a model whose format has no place for a caption. */
  ui?: PageData;
  onShown?: () => void;
}

/** What a model leaves open, and the user must say before it can be read. */
export interface Questions {
  file: ModelFile;
  inputs: Reply<"describe">["inputs"];
  missingFiles: string[];
  files: Record<string, Blob>;
  suggested?: Map<string, number[]>;
}

export const useQuestions = create<{ questions?: Questions }>(() => ({}));

/** What the chip shows beside a report. */
const TOPICS = { memory: "memory", liveness: "memory", exchange: "traffic" } as const;

export function showDocument(graph: GraphDocument) {
  expectNewGraph();
  showAlert(undefined);
  useQuestions.setState({ questions: undefined });
  forgetDerived();
  forgetFolding();
  edit(() => ({ ...graph }));
  const { show, mode = "mapping", histogram, report = "", tile, step } = graph.ui;
  setView({
    ...NOTHING_SELECTED,
    subject: show === undefined ? undefined : { kind: "tensor", name: show },
    mode,
    histogram,
    report: Object.hasOwn(REPORTS, report) ? (report as ReportName) : "tensor",
    topic: own(TOPICS, report) ?? "subject",
    tile,
    ...(tile !== undefined && { latest: "tile" }),
    step,
    ...(step !== undefined && { latest: "step", topic: "step" }),
    byIpu: undefined,
    colouring: undefined,
    inside: undefined,
    opened: useView.getState().opened + 1,
  });
}

export function reportUnopened(name: string, error: unknown) {
  if (isCancellation(error)) return;
  showAlert({ title: `Could not open ${name}`, details: [asProblem(error).message] });
}

/** Says that a file is being read for as long as `work` lasts, and lets Cancel end it. */
export async function whileOpening<T>(name: string, work: () => Promise<T>): Promise<T> {
  if (useResults.getState().opening) return work();
  useResults.setState({ opening: { name } });
  const timer = setTimeout(() => useResults.setState({ opening: { name, slow: true } }), SLOW_MS);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    useResults.setState({ opening: undefined });
  }
}

/** Throws if the engine refuses the file. `inputs` are those whose shapes it leaves open. */
export const openWith = (file: ModelFile, options: OpenOptions, inputs: Questions["inputs"] = []) =>
  whileOpening(file.name, () => readAndShow(file, options, inputs));

async function readAndShow(file: ModelFile, options: OpenOptions, inputs: Questions["inputs"]) {
  const opened = await engine("open", file.contents, options, file.options);
  const { problems, notices } = opened;
  const read = (await file.complete?.(opened.graph)) ?? opened.graph;
  const graph = {
    ...read,
    ui: { ...read.ui, ...file.ui, title: read.ui.title ?? stem(file.name) },
  };
  if (inputs.length > 0) rememberImport(graph, { contents: file.contents, options, inputs });
  const show = () => {
    showDocument(graph);
    file.onShown?.();
  };
  if (problems.length > 0) {
    showAlert({
      title: `Could not open ${file.name}`,
      details: problems.map(({ message }) => message),
      action: { label: "Open it to mend it", perform: show },
    });
    return;
  }
  show();
  if (notices.length > 0)
    showAlert({ title: `Notes on ${file.name}`, details: notices, isNotice: true });
}

async function questionsAbout(file: ModelFile): Promise<Questions> {
  const model = await engine("describe", file.contents).catch((error) => {
    // A file that cannot be described is left for `openWith` to explain, if it is safe to parse.
    if (isCancellation(error) || asProblem(error).code === "too_large") throw error;
  });
  const inputs = (model?.inputs ?? []).filter(
    ({ shape, decidesShape }) => decidesShape || shape.some((size) => typeof size === "string"),
  );
  const found = (model?.externalFiles ?? []).map((name) => [name, file.companion?.(name)] as const);
  return {
    file,
    inputs,
    missingFiles: found.flatMap(([name, contents]) => (contents ? [] : [name])),
    files: Object.fromEntries(
      found.flatMap(([name, contents]) => (contents ? [[name, contents]] : [])),
    ),
    suggested: model && inputs.length > 0 ? await file.suggest?.(model.inputs) : undefined,
  };
}

export const openModel = (file: ModelFile) =>
  whileOpening(file.name, async () => {
    const questions = await questionsAbout(file);
    const { inputs, missingFiles, files } = questions;
    if (inputs.length + missingFiles.length > 0) useQuestions.setState({ questions });
    else await openWith(file, { files });
  }).catch((error) => reportUnopened(file.name, error));

export const openExample = ({ title: name, read, ...extras }: Example) =>
  whileOpening(name, async () => openModel({ ...extras, name, contents: await read() })).catch(
    (error) => reportUnopened(name, error),
  );
