// Typing in a script, running it, and crossing over from the graph.

import { create } from "zustand";
import { gradientName } from "../document/gradients";
import { type GraphDocument, STRUCTURE } from "../document/types";
import { engine } from "../engine/client";
import { asProblem } from "../engine/failure";
import { own } from "../lib/collections";
import { reuse } from "../lib/reuse";
import { showAlert } from "../state/alerts";
import { approve, isApproved } from "../state/approval";
import { currentGraph, edit, history, useDocument } from "../state/document";
import { TYPING_PAUSE_MS } from "./editor/setup";
import { runApart } from "./sandbox/frame";
import { type LogLine, SCRIPT_NAME, type ScriptFault } from "./sandbox/messages";

export interface ScriptRun {
  script: string;
  state: "running" | "built" | "failed" | "stopped";
  logs: LogLine[];
  fault?: ScriptFault;
}

/** `typed` is text that has yet to reach the document. */
export const useScripting = create<{ typed?: string; run?: ScriptRun }>(() => ({}));

let pause: ReturnType<typeof setTimeout> | undefined;
let running: AbortController | undefined;
/** The document as typing last left it. What its script builds joins that undo step. */
let committed: GraphDocument | undefined;

function updateRun(change: (run: ScriptRun) => Partial<ScriptRun>) {
  useScripting.setState(({ run }) => ({ run: run && { ...run, ...change(run) } }));
}

export function stopScript() {
  if (!running) return;
  running.abort();
  running = undefined;
  updateRun(() => ({ state: "stopped" }));
}

// Undo, or opening something else, overtakes both the typing and the run.
useDocument.subscribe(({ graph }, previous) => {
  if (graph.ui.script === previous.graph.ui.script) return;
  stopScript();
  clearTimeout(pause);
  useScripting.setState({ typed: undefined });
});

/** The script decides the structure, the weights that it fills, and whatever else it exports. */
function withBuilt(graph: GraphDocument, built: GraphDocument): GraphDocument {
  const filled = new Set(
    built.tensors.flatMap(({ name, data }) => (data === undefined ? [] : name)),
  );
  const chosen = Object.entries(graph.ui.data ?? {}).filter(([name]) => !filled.has(name));
  const data = Object.fromEntries([...chosen, ...Object.entries(built.ui.data ?? {})]);
  const { gradients, scriptLines } = graph.ui;
  const isSwitchedOn = gradients && own(scriptLines, gradientName(gradients.of)) === undefined;
  return reuse(graph, {
    ...graph,
    ...Object.fromEntries(STRUCTURE.map((part) => [part, built[part]])),
    session: built.session ? { ...graph.session, ...built.session } : graph.session,
    ui: {
      ...graph.ui,
      data: Object.keys(data).length > 0 ? data : graph.ui.data && data,
      gradients: built.ui.gradients ?? (isSwitchedOn ? gradients : undefined),
      scriptLines: built.ui.scriptLines,
    },
  });
}

/** Runs the document's script, if it may, and makes what that builds the graph. */
async function build() {
  const { script, scriptFiles: files = {} } = currentGraph().ui;
  if (script === undefined || !isApproved(script)) return;
  stopScript();
  running = new AbortController();
  const { signal } = running;
  useScripting.setState({ run: { script, state: "running", logs: [] } });
  const onLog = (line: LogLine) => updateRun(({ logs }) => ({ logs: [...logs, line] }));
  let fault: ScriptFault | undefined;
  let built: GraphDocument | undefined;
  try {
    const outcome = await runApart({ script, files }, onLog, signal);
    if (outcome && "fault" in outcome) fault = outcome.fault;
    else if (outcome) built = await engine("readBuilt", outcome.built);
  } catch (error) {
    fault = { message: asProblem(error).message };
  }
  if (signal.aborted) return;
  running = undefined;
  if (built) {
    if (currentGraph() === committed) history.pause();
    edit((graph) => withBuilt(graph, built));
    history.resume();
  }
  updateRun(() => ({ state: fault ? "failed" : "built", fault }));
}

/** Puts what was typed into the document, as one undo step. Returns whether there was any. */
function commit(): boolean {
  const { typed } = useScripting.getState();
  const { script } = currentGraph().ui;
  clearTimeout(pause);
  useScripting.setState({ typed: undefined });
  if (typed === undefined || script === undefined || typed === script) return false;
  // Changing a letter of a stranger's script does not make it one's own.
  if (isApproved(script)) approve(typed);
  committed = edit((graph) => ({ ...graph, ui: { ...graph.ui, script: typed } }));
  return true;
}

export async function finishTyping() {
  if (commit()) await build();
}

export function typeScript(typed: string) {
  useScripting.setState({ typed });
  clearTimeout(pause);
  pause = setTimeout(finishTyping, TYPING_PAUSE_MS);
}

/** Does nothing to a script that waits for its click. */
export function rerunScript() {
  commit();
  return build();
}

/** The click that a script from outside waits for. */
export function approveAndRun() {
  commit();
  const { script } = currentGraph().ui;
  if (script !== undefined) approve(script);
  return build();
}

export async function exportAsCode() {
  const graph = currentGraph();
  try {
    const { ui, ...parts } = await engine("scriptFor", graph, SCRIPT_NAME);
    if (currentGraph() !== graph) return;
    approve(ui.script);
    edit(() => ({ ...graph, ...parts, ui: { ...graph.ui, ...ui } }));
  } catch (error) {
    showAlert({ title: "Could not write the graph as code", details: [asProblem(error).message] });
  }
}
