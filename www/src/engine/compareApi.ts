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
import { missingWeightFiles } from "../document/weights";
import { blobOf, bytesIn } from "./blobs";
import { compiledAs, outputOf, type Program } from "./current";
import { parseJson } from "./json";
import { checkSize, LARGEST_PROFILE_BYTES } from "./limits";
import { bytesToRun, compileProgram, isWorthMeasuring, Lane, runProgram } from "./running";

/** Outputs by name, as .npy files. A Blob crosses threads uncopied, and outlives the worker. */
export type KeptOutputs = Map<string, Blob>;

const keepOutputs = (program: Program): KeptOutputs =>
  new Map(program.ir.outputs.map(({ name }) => [name, blobOf(writeNpy(outputOf(program, name)))]));

const measuring = new Lane();

export const compareApi = {
  compareProfiles: (a: Profile, b: Profile) => compareProfiles(a, b),

  /** Comparing it with itself is the engine's check of it. */
  readProfile(file: Blob): Profile {
    checkSize("A profile", file.size, LARGEST_PROFILE_BYTES);
    const bytes = bytesIn(file);
    compareProfiles(bytes, bytes);
    return parseJson(bytes) as Profile;
  },

  /** What A keeps of the live program, beyond what the page has already. */
  snapshot(revision: number, hasRun: boolean) {
    const program = compiledAs(revision);
    const activity = program.session.inspect({ kind: "activity" });
    return { activity, outputs: hasRun ? keepOutputs(program) : undefined };
  },

  /** Compiles and runs a graph beside the live one. With `within`, one that is over it or cannot run is only compiled. */
  async measure(graph: GraphDocument, within?: { bytes: number }) {
    const signal = measuring.begin();
    const program = compileProgram(0, graph);
    try {
      const profile = program.session.profile();
      const activity = program.session.inspect({ kind: "activity" });
      const canRun = profile.fits && missingWeightFiles(graph).length === 0;
      const runs = !within || (canRun && bytesToRun(program) < within.bytes);
      const request = { watch: [], count: 1, measured: isWorthMeasuring(program) };
      const run = runs ? await runProgram(program, request, signal) : undefined;
      return { profile, activity, precision: run?.precision, outputs: run && keepOutputs(program) };
    } finally {
      program.session.dispose();
    }
  },

  stopMeasuring: measuring.cancel,

  /** For each output of both runs, how they differ, or undefined if their shapes do. */
  compareOutputs(revision: number, kept: KeptOutputs) {
    const compared = new Map<string, TensorComparison | undefined>();
    const program = compiledAs(revision);
    for (const { name, shape } of program.ir.outputs) {
      const file = kept.get(name);
      if (!file) continue;
      const a = readTensor(bytesIn(file));
      const b = outputOf(program, name);
      compared.set(name, String(a.shape) === String(shape) ? compareTensors(a, b) : undefined);
    }
    return compared;
  },
};
