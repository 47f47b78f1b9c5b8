// The engine's side of the page.

import { expose, type Remote, releaseProxy } from "comlink";
import { describeModel, init, opSchemas, type Query, targets } from "tilescope";
import type { GraphDocument } from "../document/types";
import { compareApi } from "./compareApi";
import { compiledAs, makeCurrent, overtaken } from "./current";
import { carryProblemsAcross } from "./failure";
import { checkGraph, fileText, openFile } from "./files";
import { graphApi } from "./graphApi";
import { keepingApi } from "./keepingApi";
import { compileProgram, Lane, type OnProgress, type RunRequest, runProgram } from "./running";

const running = new Lane();
/** A document crosses to the worker once, to be checked, and waits here for its compile. */
let checked: { revision: number; graph: GraphDocument } | undefined;

const api = {
  ...graphApi,
  ...keepingApi,
  ...compareApi,

  async start() {
    await init();
    return { schemas: opSchemas(), targets: targets() };
  },

  describe: (bytes: Uint8Array) => describeModel(bytes),
  open: openFile,
  fileText,
  cancel: running.cancel,

  /** An edit ends the run in hand. */
  check(revision: number, graph: GraphDocument) {
    running.cancel();
    checked = { revision, graph };
    return checkGraph(graph);
  },

  compile(revision: number) {
    if (checked?.revision !== revision) throw overtaken();
    const program = compileProgram(revision, checked.graph);
    running.cancel();
    makeCurrent(program);
    const { session, ir } = program;
    return {
      revision,
      profile: session.profile(),
      steps: session.inspect({ kind: "steps" }),
      footprint: session.inspect({ kind: "footprint" }),
      tensors: ir.tensors,
      outputs: ir.outputs.map(({ name }) => name),
    };
  },

  /** Resolves to undefined if the run is cancelled. */
  async run(revision: number, request: RunRequest, onProgress: OnProgress) {
    try {
      const program = compiledAs(revision);
      const began = performance.now();
      const precision = await runProgram(program, request, running.begin(), onProgress);
      return (
        precision && { revision, ...request, precision, milliseconds: performance.now() - began }
      );
    } finally {
      (onProgress as Remote<OnProgress>)[releaseProxy]();
    }
  },

  inspect: (revision: number, query: Query) => compiledAs(revision).session.inspect(query),
};

export type EngineApi = typeof api;

carryProblemsAcross();
expose(api);
