// The worker's part in comparing a pinned run, A, with the live one.

import {
  compareProfiles,
  compareTensors,
  type Profile,
  readTensor,
  type TensorComparison,
  writeNpy,
} from "tilescope";
import type { GraphDocument } from "../document/types";
import { compiledAs, outputOf, type Program } from "./current";
import { compileProgram, isWorthMeasuring, Lane, runProgram } from "./running";

/** Outputs by name, as .npy files. A Blob crosses threads uncopied, and outlives the worker. */
export type KeptOutputs = Map<string, Blob>;

const keepOutputs = (program: Program): KeptOutputs =>
  new Map(
    program.ir.outputs.map(({ name }) => [
      name,
      new Blob([writeNpy(outputOf(program, name)) as Uint8Array<ArrayBuffer>]),
    ]),
  );

const measuring = new Lane();

export const compareApi = {
  compareProfiles: (a: Profile, b: Profile) => compareProfiles(a, b),

  readProfile(bytes: Uint8Array): Profile {
    compareProfiles(bytes, bytes);
    return JSON.parse(new TextDecoder().decode(bytes));
  },

  /** What A keeps of the live program, beyond what the page has already. */
  snapshot(revision: number, hasRun: boolean) {
    const program = compiledAs(revision);
    const activity = program.session.inspect({ kind: "activity" });
    return { activity, outputs: hasRun ? keepOutputs(program) : undefined };
  },

  /** Compiles a graph beside the live one. Runs it too, unless it is over `within` or its tiles. */
  async measure(graph: GraphDocument, within?: { bytes: number }) {
    const signal = measuring.begin();
    const program = compileProgram(0, graph);
    try {
      const profile = program.session.profile();
      const activity = program.session.inspect({ kind: "activity" });
      const { bytes } = program.session.inspect({ kind: "footprint" });
      const runs = !within || (profile.fits && bytes < within.bytes);
      const request = { watch: [], count: 1, measured: isWorthMeasuring(program) };
      const run = runs ? await runProgram(program, request, signal) : undefined;
      return { profile, activity, precision: run?.precision, outputs: run && keepOutputs(program) };
    } finally {
      program.session.dispose();
    }
  },

  stopMeasuring: measuring.cancel,

  /** For each output of both runs, how they differ, or undefined if their shapes do. */
  async compareOutputs(revision: number, kept: KeptOutputs) {
    const compared = new Map<string, TensorComparison | undefined>();
    for (const { name, shape } of compiledAs(revision).ir.outputs) {
      const file = kept.get(name);
      if (!file) continue;
      const a = readTensor(new Uint8Array(await file.arrayBuffer()));
      const b = outputOf(compiledAs(revision), name);
      compared.set(name, String(a.shape) === String(shape) ? compareTensors(a, b) : undefined);
    }
    return compared;
  },
};
