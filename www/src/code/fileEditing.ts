// The File tab's text becomes the graph after each pause, unless the page could not show it.

import { create } from "zustand";
import type { GraphDocument } from "../document/types";
import { withWeightFiles } from "../document/weights";
import { engine } from "../engine/client";
import { asProblem } from "../engine/failure";
import { reuse } from "../lib/reuse";
import { currentGraph, edit } from "../state/document";
import { type FileDraft, useFileDraft } from "../state/fileDraft";
import { setAside, withoutWeights, withWeights } from "./aside";
import type { Fault } from "./editor/marks";
import { TYPING_PAUSE_MS } from "./editor/setup";
import { atPath, atSyntaxError } from "./jsonPlaces";

interface FileText {
  /** The text of `graph`: as the user wrote it, if they did. */
  written?: FileDraft & { graph: GraphDocument };
  /** Why `draft` was not applied. */
  checked?: { draft: FileDraft; faults: Fault[] };
}

export const useFileText = create<FileText>(() => ({}));

let pause: { timer: ReturnType<typeof setTimeout>; typedOver: GraphDocument } | undefined;

function endPause() {
  clearTimeout(pause?.timer);
  pause = undefined;
}

export async function writeText(graph: GraphDocument) {
  if (useFileText.getState().written?.graph === graph) return;
  const { light, aside } = setAside(graph);
  // It fails only if the worker is restarted, and the next change tries again.
  const text = await engine("textOf", light).catch(() => undefined);
  if (text !== undefined && currentGraph() === graph) {
    useFileText.setState({ written: { text, aside, graph } });
  }
}

async function read({
  text,
  aside,
}: FileDraft): Promise<{ graph?: GraphDocument; faults: Fault[] }> {
  try {
    const { graph, problems, position } = await engine("readText", text, withoutWeights(aside));
    const faults = problems.map(({ message, place }) => ({
      message,
      locate: position ? atSyntaxError(position.at) : atPath(place.path),
    }));
    return graph ? { graph: withWeights(graph, aside), faults: [] } : { faults };
  } catch (error) {
    return { faults: [{ message: asProblem(error).message, locate: () => undefined }] };
  }
}

/** Resolves to the draft's graph, if it has one and is still the draft. */
export async function checkDraft() {
  const { draft } = useFileDraft.getState();
  if (!draft) return undefined;
  const { graph, faults } = await read(draft);
  if (useFileDraft.getState().draft !== draft) return undefined;
  useFileText.setState({ checked: { draft, faults } });
  return graph && { ...draft, graph };
}

export function discardDraft() {
  endPause();
  useFileDraft.setState({ draft: undefined, base: undefined });
}

export async function applyDraft() {
  endPause();
  const before = currentGraph();
  const sound = await checkDraft();
  // Whatever happened to the graph in the meantime was asked for later, and stands.
  if (!sound || currentGraph() !== before) return;
  const graph = reuse(before, withWeightFiles(sound.graph, before.ui.weights));
  useFileText.setState({ written: { ...sound, graph } });
  discardDraft();
  edit(() => graph);
}

export async function finishTyping() {
  const typedOver = pause?.typedOver;
  endPause();
  if (typedOver) await (typedOver === currentGraph() ? applyDraft() : checkDraft());
}

export function typeFile(text: string) {
  const { written } = useFileText.getState();
  const { draft, base = written?.graph } = useFileDraft.getState();
  const { aside = new Map() } = draft ?? written ?? {};
  useFileDraft.setState({ draft: { text, aside }, base });
  endPause();
  pause = { timer: setTimeout(finishTyping, TYPING_PAUSE_MS), typedOver: currentGraph() };
}
