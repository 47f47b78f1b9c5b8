// What can be saved of the work as it stands.

import { savePng } from "../charts/export";
import { weightFilesOf } from "../document/weights";
import { engine } from "../engine/client";
import { asProblem } from "../engine/failure";
import { download, fileName } from "../lib/download";
import { showAlert } from "../state/alerts";
import { currentGraph } from "../state/document";
import { watchTensor } from "../state/loop";
import { type Compiled, hasValues, useResults } from "../state/results";
import { saveFile } from "../state/saveFile";
import { REPORTS, useView } from "../state/view";
import { currentTensor } from "../state/watching";

export interface Export {
  /** Without the name of a tensor or report, for the list of commands. */
  command: string;
  label: () => string;
  format: string;
  /** Why it cannot be saved now, if it cannot, as words that follow “it is”. */
  obstacle?: () => string | undefined;
  save: () => Promise<void>;
}

const titled = (part: string) => `${currentGraph().ui.title ?? "graph"} ${part}`;

const refusal = (obstacle?: string) => new Error(`It is ${obstacle}.`);

/** Results of an earlier graph must not be saved under this one's name. */
function lackOfProgram(): string | undefined {
  const { compiled, outOfDate } = useResults.getState();
  if (outOfDate) return "out of date";
  return compiled ? undefined : "not compiled";
}

/** Waits for the compile of an edit that has just been made. */
function program(): Promise<Compiled> {
  return new Promise((resolve, reject) => {
    const stop = useResults.subscribe(check);
    function check() {
      const { work, compiled } = useResults.getState();
      if (work?.phase === "compiling") return;
      stop();
      const lack = lackOfProgram();
      if (compiled && !lack) resolve(compiled);
      else reject(refusal(lack));
    }
    check();
  });
}

/** The program, once a run has given `name` its values. */
async function programWith(name: string): Promise<Compiled> {
  const compiled = await program();
  await watchTensor(name);
  const results = useResults.getState();
  if (hasValues(results, name)) return compiled;
  throw new Error(results.runProblem?.message ?? `${name} has no values until the graph runs.`);
}

const tensorExport = (
  ending: string,
  kind: string,
  format: string,
  method: "npyFile" | "csvFile",
): Export => ({
  command: `the selected tensor as ${kind}`,
  label: () => `Tensor ${currentTensor() ?? ""} as ${kind}`,
  format,
  obstacle: lackOfProgram,
  async save() {
    const name = currentTensor() ?? "";
    const { revision } = await programWith(name);
    const content = await engine(method, revision, name);
    download(fileName(name, ending), content);
  },
});

const traceExport = (label: string, tiles?: "all"): Export => ({
  command: `the ${label.toLowerCase()}`,
  label: () => label,
  format: "for Perfetto",
  obstacle: lackOfProgram,
  async save() {
    const file = await engine("traceFile", (await program()).revision, { tiles });
    download(fileName(titled(tiles ? "trace by tile" : "trace"), "json"), file);
  },
});

function pictureExport(command: string, name: () => string): Export {
  const pane = () => document.querySelector<HTMLElement>(`.workspace [aria-label="${name()}"]`);
  return {
    command,
    label: () => `Picture of ${name()}`,
    format: ".png",
    obstacle: () => (pane()?.querySelector("canvas") ? undefined : "not on screen"),
    async save() {
      const element = pane() as HTMLElement;
      const parts =
        element.querySelector(".figure-finding, .tensor-finding, .finding")?.childNodes ?? [];
      const finding = Array.from(parts, (part) => part.textContent).join(" ");
      await savePng(titled(name()), element, finding || name());
    },
  };
}

export const EXPORTS: Record<string, Export[]> = {
  Program: [
    {
      command: "the graph",
      label: () => "Graph",
      get format() {
        return weightFilesOf(currentGraph()).length > 0 ? ".zip, with its weights" : ".json";
      },
      save: saveFile,
    },
    {
      command: "the graph as code",
      label: () => "As code",
      format: "for Node",
      async save() {
        const graph = currentGraph();
        const { ending, content } = await engine(
          "codeFile",
          graph,
          fileName(graph.ui.title, "mjs"),
        );
        download(fileName(graph.ui.title, ending), content);
      },
    },
  ],
  Results: [
    {
      command: "the profile",
      label: () => "Profile",
      format: ".json",
      obstacle: lackOfProgram,
      async save() {
        const file = await engine("profileFile", (await program()).revision);
        download(fileName(titled("profile"), "json"), file);
      },
    },
    traceExport("Trace"),
    traceExport("Trace with a track per tile", "all"),
    {
      command: "all outputs",
      label: () => "All outputs as .npz",
      format: "for NumPy",
      obstacle: lackOfProgram,
      async save() {
        const [first] = (await program()).outputs;
        if (first === undefined) throw new Error("The graph has no outputs.");
        const { revision } = await programWith(first);
        download(fileName(titled("outputs"), "npz"), await engine("npzFile", revision));
      },
    },
    tensorExport("npy", ".npy", "for NumPy", "npyFile"),
    tensorExport("csv", "CSV", ".csv", "csvFile"),
  ],
  Pictures: [
    pictureExport("a picture of the chip", () => "Chip"),
    pictureExport("a picture of the report", () => REPORTS[useView.getState().report]),
  ],
};

export async function perform({ command, obstacle, save }: Export) {
  try {
    const reason = obstacle?.();
    if (reason) throw refusal(reason);
    await save();
  } catch (error) {
    showAlert({ title: `Could not export ${command}`, details: [asProblem(error).message] });
  }
}
