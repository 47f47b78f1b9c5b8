// Opening replaces the document in one undo step, and only once the engine has read the file.

import type { LoadOptions, SessionOptions } from "tilescope";
import { create } from "zustand";
import type { Example } from "../document/examples";
import type { GraphDocument, PageData } from "../document/types";
import { engine, type Reply } from "../engine/client";
import { asProblem } from "../engine/failure";
import { own } from "../lib/collections";
import { download, fileName } from "../lib/download";
import { showAlert } from "./alerts";
import { currentGraph, edit, forgetDerived } from "./document";
import { expectNewGraph } from "./loop";
import { NOTHING_SELECTED, REPORTS, type ReportName, setView, useView } from "./view";

export interface ModelFile {
  name: string;
  bytes: Uint8Array;
  /** The bytes of a file that the model refers to, if they came with it. */
  companion?: (name: string) => Promise<Uint8Array | undefined>;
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
  externalData: Record<string, Uint8Array>;
}

export const useQuestions = create<{ questions?: Questions }>(() => ({}));

export const baseName = (path: string) => path.split(/[\\/]/).at(-1) ?? path;
export const stem = (path: string) => baseName(path).replace(/\.[^.]*$/, "");

/** What the chip shows beside a report. */
const TOPICS = { memory: "memory", liveness: "memory", exchange: "traffic" } as const;

export function showDocument(graph: GraphDocument) {
  expectNewGraph();
  showAlert(undefined);
  forgetDerived();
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
    colouring: undefined,
    opened: useView.getState().opened + 1,
  });
}

export const reportUnopened = (name: string, error: unknown) =>
  showAlert({ title: `Could not open ${name}`, details: [asProblem(error).message] });

/** Throws if the engine refuses the file. */
export async function openWith(file: ModelFile, options: LoadOptions) {
  const {
    graph: read,
    problems,
    notices,
  } = await engine("open", file.bytes, options, file.options);
  const graph = {
    ...read,
    ui: { ...read.ui, ...file.ui, title: read.ui.title ?? stem(file.name) },
  };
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
  // A file that cannot be described is left for `openWith` to explain.
  const model = await engine("describe", file.bytes).catch(() => undefined);
  const inputs = (model?.inputs ?? []).filter(
    ({ shape, decidesShape }) => decidesShape || shape.some((size) => typeof size === "string"),
  );
  const found = await Promise.all(
    (model?.externalFiles ?? []).map(async (name) => [name, await file.companion?.(name)] as const),
  );
  return {
    file,
    inputs,
    missingFiles: found.flatMap(([name, bytes]) => (bytes ? [] : [name])),
    externalData: Object.fromEntries(
      found.flatMap(([name, bytes]) => (bytes ? [[name, bytes]] : [])),
    ),
  };
}

export async function openModel(file: ModelFile) {
  try {
    const questions = await questionsAbout(file);
    const { inputs, missingFiles, externalData } = questions;
    if (inputs.length + missingFiles.length > 0) useQuestions.setState({ questions });
    else await openWith(file, { externalData });
  } catch (error) {
    reportUnopened(file.name, error);
  }
}

export const openExample = ({ title: name, read, ...extras }: Example) =>
  read().then(
    (bytes) => openModel({ ...extras, name, bytes }),
    (error) => reportUnopened(name, error),
  );

export async function saveFile() {
  const graph = currentGraph();
  try {
    const text = await engine("fileText", graph);
    download(fileName(graph.ui.title, "json"), text, "application/json");
  } catch (error) {
    showAlert({ title: "Could not save the graph", details: [asProblem(error).message] });
  }
}
