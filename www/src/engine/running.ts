// Compiles and runs in the worker, in slices, so that it can answer questions and be cancelled.

import { type Answer, type Ir, opSchemas, type Profile, Session } from "tilescope";
import { allOps, streamsOf } from "../document/bodies";
import { beforeCast } from "../document/float16";
import { beforeCopy } from "../document/placement";
import { has } from "../document/queries";
import type { GraphDocument, OpEntry } from "../document/types";
import { byteSize } from "../lib/shape";
import type { Program } from "./current";
import { inputsFor, irOf, wholeOf } from "./data";

/** How long a run goes on before the worker listens for messages. */
const SLICE_MS = 30;

export interface RunRequest {
  watch: string[] | "all";
  /** Which run since the compile this is. Asking for one again repeats it, and adds none. */
  count: number;
  /** Whether to run in float64 too, which takes several times as long. */
  measured: boolean;
}

export type OnProgress = (position: number, length: number) => void;

/** Whether to run a graph that does not fit is for the user to say, afterwards. */
const sessionFor = (ir: Ir) => new Session(ir, { allowOutOfMemory: true });

export function compileProgram(revision: number, graph: GraphDocument): Program {
  const ir = irOf(graph);
  return { revision, graph, ir, session: sessionFor(ir), runs: 0 };
}

/** The ops that the float16 switch added, as the document would hold them. */
export function castsOf({ graph, ir }: Program): OpEntry[] {
  if (!graph.ui.float16) return [];
  const whole = wholeOf(graph);
  return ir.tensors.flatMap(({ name, dtype, producer }) => {
    const t = beforeCast(name);
    if (producer === undefined || t === name || has(whole, { kind: "tensor", name })) return [];
    return {
      op: "cast",
      name: producer,
      inputs: { t },
      attrs: { data_type: dtype },
      outputs: [name],
    };
  });
}

/** The copies that the automatic split added, as the document would hold them, and their results. */
export function copiesOf({ ir }: Program, profile: Profile, steps: Answer<{ kind: "steps" }>) {
  const specs = new Map(ir.tensors.map((tensor) => [tensor.name, tensor]));
  const written = new Map(steps.map(({ op, writes }) => [op, writes]));
  return profile.ops.flatMap(({ name, op, scope, ipu }) => {
    const result = op === "ipu_copy" && written.get(name)?.find((one) => !specs.has(one));
    const spec = result && specs.get(beforeCopy(result));
    if (!result || !spec) return [];
    const inputs = { t: spec.name };
    const entry: OpEntry = {
      op,
      name,
      scope,
      inputs,
      attrs: { destination: ipu },
      outputs: [result],
    };
    return { entry, tensor: { ...spec, name: result, kind: "result" as const, producer: name } };
  });
}

/** The tiles' data or, if that is more, the host's: a stream has an array for all its transfers. */
export const bytesToRun = ({ ir, session }: Program) =>
  Math.max(
    session.inspect({ kind: "footprint" }).bytes,
    ...[ir.inputs, ir.outputs].map((specs) => specs.reduce((sum, spec) => sum + byteSize(spec), 0)),
  );

/** Up to this, a float64 run beside the real one is over before anyone has waited for it. */
const LARGEST_MEASURED_BYTES = 2 ** 24;

/** Whether a run is worth measuring unasked. Only float16 is likely to go wrong in a large graph. */
export const isWorthMeasuring = ({ ir, session }: Program) =>
  session.inspect({ kind: "footprint" }).bytes <= LARGEST_MEASURED_BYTES ||
  ir.tensors.some(({ dtype }) => dtype === "float16");

/** Whether a run may leave a variable, or the draws of its roundings, changed for the next. */
function remembers({ graph }: Program) {
  if (graph.session?.stochasticRounding) return true;
  const inPlace = new Set(opSchemas().flatMap(({ name, inPlace }) => (inPlace ? [name] : [])));
  return (
    graph.tensors.some(({ kind }) => kind === "variable") &&
    allOps(graph).some(({ op }) => inPlace.has(op))
  );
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

/** Resolves to undefined if the run is cancelled. */
export async function runProgram(
  program: Program,
  { watch, count, measured }: RunRequest,
  signal: AbortSignal,
  onProgress?: OnProgress,
) {
  const inputs = inputsFor(program.graph, program.ir);
  rewind(program, count);
  for (; program.runs < count; program.runs++) {
    const run = program.session.start(inputs, { watch, precision: measured });
    const cancel = () => run.cancel();
    signal.addEventListener("abort", cancel);
    try {
      while (!run.advance({ ms: SLICE_MS })) {
        onProgress?.(run.position, run.length);
        await new Promise((resume) => setTimeout(resume));
        if (signal.aborted) return undefined;
      }
      const streams = new Set(streamsOf(program.graph, "d2h").map(({ name }) => name));
      program.streams = new Map(
        Object.entries(run.outputs()).filter(([name]) => streams.has(name)),
      );
    } finally {
      signal.removeEventListener("abort", cancel);
    }
  }
  return { precision: measured ? program.session.inspect({ kind: "precision" }) : undefined };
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
