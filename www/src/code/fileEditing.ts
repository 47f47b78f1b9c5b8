// The File tab's text becomes the graph after each pause, unless the page could not show it.

import { create } from "zustand";
import type { GraphDocument } from "../document/types";
import { engine } from "../engine/client";
import { asProblem } from "../engine/failure";
import { reuse } from "../lib/reuse";
import { currentGraph, edit } from "../state/document";
import { type FileDraft, useFileDraft } from "../state/fileDraft";
import { setAside } from "./aside";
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

let pause: ReturnType<typeof setTimeout> | undefined;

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
    const { graph, problems, position } = await engine("readText", text, aside);
    const faults = problems.map(({ message, place }) => ({
      message,
      locate: position ? atSyntaxError(position.at) : atPath(place.path),
    }));
    return { graph, faults: graph ? [] : faults };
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
  clearTimeout(pause);
  pause = undefined;
  useFileDraft.setState({ draft: undefined, base: undefined });
}

export async function applyDraft() {
  clearTimeout(pause);
  pause = undefined;
  const before = currentGraph();
  const sound = await checkDraft();
  // Whatever happened to the graph in the meantime was asked for later, and stands.
  if (!sound || currentGraph() !== before) return;
  const graph = reuse(before, sound.graph);
  useFileText.setState({ written: { ...sound, graph } });
  discardDraft();
  edit(() => graph);
}

export async function finishTyping() {
  if (pause !== undefined) await applyDraft();
}

export function typeFile(text: string) {
  const { draft, base = currentGraph() } = useFileDraft.getState();
  const { aside = new Map() } = draft ?? useFileText.getState().written ?? {};
  useFileDraft.setState({ draft: { text, aside }, base });
  clearTimeout(pause);
  const typedOver = currentGraph();
  pause = setTimeout(
    () => (currentGraph() === typedOver ? applyDraft() : checkDraft()),
    TYPING_PAUSE_MS,
  );
}
