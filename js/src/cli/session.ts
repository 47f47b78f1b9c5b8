// Compiles and runs a graph on a command's behalf.

import { type HostTensor, type Ir, Session, type SessionOptions } from "../index.js";
import { aboutFile } from "./failure.js";
import type { OutputFile } from "./files.js";
import type { ReportFlags } from "./flags.js";
import type { Model, Tensors } from "./model.js";

const PROGRESS_INTERVAL_MS = 250;

export function withSession<T>(
  model: Model,
  ir: Ir,
  options: SessionOptions,
  use: (session: Session) => T,
): T {
  return aboutFile(model.file, () => {
    const session = new Session(ir, options);
    try {
      return use(session);
    } finally {
      session.dispose();
    }
  });
}

/** Whether a flag, or else the graph file's own `session`, lets a graph that does not fit go on. */
export function allowsOutOfMemory(model: Model, ir: Ir, options: SessionOptions): boolean {
  if (options.allowOutOfMemory) return true;
  return model.format === "graph" && ir.toJSON().session?.allowOutOfMemory === true;
}

/** Runs with those of `tensors` that are still inputs, and shows progress on a terminal. */
export function execute(session: Session, ir: Ir, tensors: Tensors): Record<string, HostTensor> {
  const wanted = new Set(ir.inputs.map(({ name }) => name));
  const run = session.start(Object.fromEntries([...tensors].filter(([name]) => wanted.has(name))));
  const show = (text: string) => process.stderr.isTTY && process.stderr.write(`\r\x1b[K${text}`);
  try {
    while (!run.advance({ ms: PROGRESS_INTERVAL_MS })) {
      show(`step ${run.position} of ${run.length}`);
    }
  } finally {
    show("");
  }
  return run.outputs();
}

/** The files that --profile and --trace ask for. */
export function reportFiles(session: Session, { profile, trace }: ReportFlags): OutputFile[] {
  const asked = (file: string | undefined, report: () => object) =>
    file === undefined ? [] : [{ file, content: `${JSON.stringify(report())}\n` }];
  return [...asked(profile, () => session.profile()), ...asked(trace, () => session.trace())];
}
