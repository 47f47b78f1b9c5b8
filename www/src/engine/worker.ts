// The engine's side of the page.

import { expose, type Remote, releaseProxy } from "comlink";
import { init, opSchemas, type Query, targets } from "tilescope";
import type { GraphDocument } from "../document/types";
import { compareApi } from "./compareApi";
import { compiledAs, makeCurrent, overtaken } from "./current";
import { checkGraph } from "./data";
import { carryProblemsAcross } from "./failure";
import { graphApi } from "./graphApi";
import { keepingApi } from "./keepingApi";
import { machineApi, targetFields } from "./machineApi";
import { openingApi } from "./openingApi";
import {
  bytesToRun,
  castsOf,
  compileProgram,
  copiesOf,
  isWorthMeasuring,
  Lane,
  type OnProgress,
  type RunRequest,
  runProgram,
} from "./running";
import { searchApi } from "./searchApi";
import { sweepApi } from "./sweepApi";

const running = new Lane();
/** A document crosses to the worker once, to be checked, and waits here for its compile. */
let checked: { revision: number; graph: GraphDocument } | undefined;

const api = {
  ...openingApi,
  ...graphApi,
  ...keepingApi,
  ...compareApi,
  ...machineApi,
  ...sweepApi,
  ...searchApi,

  async start() {
    await init();
    return { schemas: opSchemas(), targets: targets(), targetFields: targetFields() };
  },

  /** Resolves to the name of a lock that is held for as long as this worker lives. */
  holdLock: () =>
    new Promise<string>((resolve, reject) => {
      const name = `engine ${crypto.randomUUID()}`;
      navigator.locks.request(name, () => new Promise(() => resolve(name))).catch(reject);
    }),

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
    const [profile, steps] = [session.profile(), session.inspect({ kind: "steps" })];
    const copies = copiesOf(program, profile, steps);
    return {
      revision,
      profile,
      steps,
      footprint: session.inspect({ kind: "footprint" }),
      tensors: [...ir.tensors, ...copies.map(({ tensor }) => tensor)],
      outputs: ir.outputs.map(({ name }) => name),
      bytesToRun: bytesToRun(program),
      isWorthMeasuring: isWorthMeasuring(program),
      misfits: ir.misfits,
      inserted: [...castsOf(program), ...copies.map(({ entry }) => entry)],
    };
  },

  /** Resolves to undefined if the run is cancelled. */
  async run(revision: number, request: RunRequest, onProgress: OnProgress) {
    try {
      const program = compiledAs(revision);
      const began = performance.now();
      const run = await runProgram(program, request, running.begin(), onProgress);
      return run && { revision, ...request, ...run, milliseconds: performance.now() - began };
    } finally {
      (onProgress as Remote<OnProgress>)[releaseProxy]();
    }
  },

  /** One element of a stream to the host, through all its transfers. */
  stream(revision: number, name: string, element: number) {
    const program = compiledAs(revision);
    const data = program.streams?.get(name)?.data ?? [];
    const length = program.graph.num_host_transfers ?? 1;
    const stride = data.length / length;
    return Float64Array.from({ length: element < stride ? length : 0 }, (_, at) =>
      Number(data[at * stride + element]),
    );
  },

  inspect: (revision: number, query: Query) => compiledAs(revision).session.inspect(query),
};

export type EngineApi = typeof api;

carryProblemsAcross();
expose(api);
