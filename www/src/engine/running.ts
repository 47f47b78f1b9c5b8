// Compiles and runs in the worker, in slices, so that it can answer questions and be cancelled.

import { type Ir, opSchemas, Session } from "tilescope";
import type { GraphDocument } from "../document/types";
import type { Program } from "./current";
import { inputsFor, irOf } from "./data";

/** How long a run goes on before the worker listens for messages. */
const SLICE_MS = 30;

export interface RunRequest {
  watch: string[] | "all";
  /** Which run since the compile this is. Asking for one again repeats it, and adds none. */
  count: number;
}

export type OnProgress = (position: number, length: number) => void;

/** Whether to run a graph that does not fit is for the user to say, afterwards. */
const sessionFor = (ir: Ir) => new Session(ir, { allowOutOfMemory: true });

export function compileProgram(revision: number, graph: GraphDocument): Program {
  const ir = irOf(graph);
  return { revision, graph, ir, session: sessionFor(ir), runs: 0 };
}

/** Whether a run may leave a variable changed for the next. */
function remembers({ graph: { tensors, ops } }: Program) {
  const inPlace = new Set(opSchemas().flatMap(({ name, inPlace }) => (inPlace ? [name] : [])));
  return tensors.some(({ kind }) => kind === "variable") && ops.some(({ op }) => inPlace.has(op));
}

/** Brings the variables to where they stood before run `count`, as far as that takes no run. */
function rewind(program: Program, count: number) {
  if (program.runs === count - 1) return;
  if (!remembers(program)) program.runs = count - 1;
  else if (program.runs >= count) {
    program.session.dispose();
    program.session = sessionFor(program.ir);
    program.runs = 0;
  }
}

/** Resolves to the run's precision report, or to undefined if it is cancelled. */
export async function runProgram(
  program: Program,
  { watch, count }: RunRequest,
  signal: AbortSignal,
  onProgress?: OnProgress,
) {
  const inputs = inputsFor(program.graph, program.ir);
  rewind(program, count);
  for (; program.runs < count; program.runs++) {
    const run = program.session.start(inputs, { watch, precision: true });
    const cancel = () => run.cancel();
    signal.addEventListener("abort", cancel);
    try {
      while (!run.advance({ ms: SLICE_MS })) {
        onProgress?.(run.position, run.length);
        await new Promise((resume) => setTimeout(resume));
        if (signal.aborted) return undefined;
      }
    } finally {
      signal.removeEventListener("abort", cancel);
    }
  }
  return program.session.inspect({ kind: "precision" });
}

/** One piece of work at a time: beginning another cancels the last. */
export class Lane {
  #controller = new AbortController();

  cancel = () => this.#controller.abort();

  begin(): AbortSignal {
    this.cancel();
    this.#controller = new AbortController();
    return this.#controller.signal;
  }
}
