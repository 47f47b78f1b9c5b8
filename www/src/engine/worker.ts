// The engine's side of the page. It holds one session: the last that compiled.

import { expose, transfer } from "comlink";
import { describeModel, init, opSchemas, type Query, Session, targets, writeNpy } from "tilescope";
import type { GraphDocument } from "../document/types";
import { compiledAs, makeCurrent } from "./current";
import { inputsFor, irOf } from "./data";
import { carryProblemsAcross } from "./failure";
import { checkGraph, fileText, openFile } from "./files";
import { graphApi } from "./graphApi";
import { keepingApi } from "./keepingApi";

/** How long a run goes on before the worker listens for messages. */
const SLICE_MS = 30;

let cancelRun: (() => void) | undefined;

function cancel() {
  cancelRun?.();
  cancelRun = undefined;
}

const api = {
  ...graphApi,
  ...keepingApi,

  async start() {
    await init();
    return { schemas: opSchemas(), targets: targets() };
  },

  describe: (bytes: Uint8Array) => describeModel(bytes),
  open: openFile,
  fileText,
  cancel,

  check: checkGraph,

  compile(revision: number, graph: GraphDocument) {
    const ir = irOf(graph);
    // Whether to run a graph that does not fit is for the user to say, after this.
    const session = new Session(ir, { allowOutOfMemory: true });
    cancel();
    makeCurrent({ revision, graph, ir, session, runs: 0 });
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
    const { session, graph, ir } = compiledAs(revision);
    const began = performance.now();
    const run = session.start(inputsFor(graph, ir), { watch });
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
    const outputs = ir.outputs.map(({ name: tensor }) => {
      const { nans, infinities } = session.inspect({ kind: "statistics", tensor });
      return { tensor, nans, infinities };
    });
    const overflows = session.inspect({ kind: "overflows" });
    return { revision, watch, outputs, overflows, milliseconds: performance.now() - began };
  },

  inspect: (revision: number, query: Query) => compiledAs(revision).session.inspect(query),

  trace: (revision: number, options?: Parameters<Session["trace"]>[0]) =>
    compiledAs(revision).session.trace(options),

  value: (revision: number, tensor: string) => compiledAs(revision).session.value(tensor),

  npy(revision: number, tensor: string) {
    const bytes = writeNpy(compiledAs(revision).session.value(tensor));
    return transfer(bytes, [bytes.buffer]);
  },
};

export type EngineApi = typeof api;

carryProblemsAcross();
expose(api);
