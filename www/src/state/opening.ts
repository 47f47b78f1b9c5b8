// Opening replaces the document in one undo step, and only once the engine has read the file.

import type { LoadOptions, SessionOptions } from "tilescope";
import { create } from "zustand";
import type { Example } from "../document/examples";
import type { GraphDocument } from "../document/types";
import { engine, type Reply } from "../engine/client";
import { asProblem } from "../engine/failure";
import { bytesOf } from "../lib/bytes";
import { showAlert } from "./alerts";
import { currentGraph, edit } from "./document";
import { expectNewGraph } from "./loop";
import { NOTHING_SELECTED, setView, useView } from "./view";

export interface ModelFile {
  name: string;
  bytes: Uint8Array;
  /** The bytes of a file that the model refers to, if they came with it. */
  companion?: (name: string) => Promise<Uint8Array | undefined>;
  options?: SessionOptions;
}

/** What a model leaves open, and the user must say before it can be read. */
export interface Questions {
  file: ModelFile;
  inputs: Reply<"describe">["inputs"];
  missingFiles: string[];
  externalData: Record<string, Uint8Array>;
}

export const useQuestions = create<{ questions?: Questions }>(() => ({}));

const baseName = (path: string) => path.split(/[\\/]/).at(-1) ?? path;
const stem = (path: string) => baseName(path).replace(/\.[^.]*$/, "");

export function showDocument(graph: GraphDocument) {
  expectNewGraph();
  showAlert(undefined);
  edit(() => ({ ...graph }));
  const { show, mode = "mapping" } = graph.ui;
  setView({
    ...NOTHING_SELECTED,
    subject: show === undefined ? undefined : { kind: "tensor", name: show },
    mode,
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
  const graph = { ...read, ui: { ...read.ui, title: read.ui.title ?? stem(file.name) } };
  if (problems.length > 0) {
    showAlert({
      title: `Could not open ${file.name}`,
      details: problems.map(({ message }) => message),
      action: { label: "Open it to mend it", perform: () => showDocument(graph) },
    });
    return;
  }
  showDocument(graph);
  if (notices.length > 0) showAlert({ title: `Notes on ${file.name}`, details: notices });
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

export const openExample = ({ title: name, read, options }: Example) =>
  read().then(
    (bytes) => openModel({ name, bytes, options }),
    (error) => reportUnopened(name, error),
  );

/** Opens the model among `files`. The others may hold its weights. */
export async function openFiles(files: File[]) {
  const model = files.find(({ name }) => /\.(onnx|json)$/i.test(name)) ?? files[0];
  if (!model) return;
  const companion = async (path: string) => {
    const file = files.find(({ name }) => name === baseName(path));
    return file && bytesOf(file);
  };
  await bytesOf(model).then(
    (bytes) => openModel({ name: model.name, bytes, companion }),
    (error) => reportUnopened(model.name, error),
  );
}

export async function saveFile() {
  const graph = currentGraph();
  try {
    const text = await engine("fileText", graph);
    const words = graph.ui.title
      ?.toLowerCase()
      .replace(/['’]/g, "")
      .match(/[\p{L}\p{N}_]+/gu);
    const link = document.createElement("a");
    link.download = `${words?.join("-") ?? "graph"}.json`;
    link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } catch (error) {
    showAlert({ title: "Could not save the graph", details: [asProblem(error).message] });
  }
}
