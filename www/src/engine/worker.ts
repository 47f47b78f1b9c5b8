// The engine's side of the page. It holds one session: the last that compiled.

import { expose } from "comlink";
import {
  describeModel,
  init,
  load,
  opSchemas,
  type Query,
  Session,
  targets,
  type Validation,
  validate,
} from "tilescope";
import type { GraphDocument } from "../document/types";
import { inputsFor, withWeights } from "./data";
import { asProblem, carryProblemsAcross, EngineFailure } from "./failure";
import { fileText, openFile } from "./files";

/** How long a run goes on before the worker listens for messages. */
const SLICE_MS = 30;

let current: { revision: number; graph: GraphDocument; session: Session } | undefined;
let cancelRun: (() => void) | undefined;

function compiledAs(revision: number) {
  if (current?.revision === revision) return current;
  throw new EngineFailure({ code: "invalid_state", message: "The graph has changed.", place: {} });
}

function cancel() {
  cancelRun?.();
  cancelRun = undefined;
}

const api = {
  async start() {
    await init();
    return { schemas: opSchemas(), targets: targets() };
  },

  describe: (bytes: Uint8Array) => describeModel(bytes),
  open: openFile,
  fileText,
  cancel,

  check(graph: GraphDocument): Validation {
    try {
      return validate(withWeights(graph));
    } catch (error) {
      const problem = asProblem(error);
      if (problem.code === "internal") throw error;
      return { ...validate(graph), problems: [problem] };
    }
  },

  compile(revision: number, graph: GraphDocument) {
    const ir = load(withWeights(graph));
    // Whether to run a graph that does not fit is for the user to say, after this.
    const session = new Session(ir, { allowOutOfMemory: true });
    cancel();
    current?.session.dispose();
    current = { revision, graph, session };
    const steps = session.inspect({ kind: "steps" });
    return { revision, profile: session.profile(), steps, tensors: ir.tensors };
  },

  /** Resolves to undefined if the run is cancelled. */
  async run(
    revision: number,
    watch: string[] | "all",
    onProgress: (position: number, length: number) => void,
  ) {
    cancel();
    const { session, graph } = compiledAs(revision);
    const began = performance.now();
    const run = session.start(inputsFor(graph), { watch });
    let cancelled = false;
    cancelRun = () => {
      cancelled = true;
      run.cancel();
    };
    try {
      while (!run.advance({ ms: SLICE_MS })) {
        onProgress(run.position, run.length);
        await new Promise((resume) => setTimeout(resume));
        if (cancelled) return undefined;
      }
    } finally {
      if (!cancelled) cancelRun = undefined;
    }
    const outputs = graph.outputs.map((tensor) => {
      const { nans, infinities } = session.inspect({ kind: "statistics", tensor });
      return { tensor, nans, infinities };
    });
    const overflows = session.inspect({ kind: "overflows" });
    return { revision, watch, outputs, overflows, milliseconds: performance.now() - began };
  },

  inspect: (revision: number, query: Query) => compiledAs(revision).session.inspect(query),
};

export type EngineApi = typeof api;

carryProblemsAcross();
expose(api);
