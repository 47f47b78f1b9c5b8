// Compiles and runs a graph on a command's behalf.

import { type HostTensor, type Ir, Session, type SessionOptions } from "../index.js";
import { aboutFile } from "./failure.js";
import type { ReportFlags } from "./flags.js";
import type { Model, Tensors } from "./model.js";
import { formatCount } from "./print.js";
import { showProgress } from "./progress.js";
import type { OutputFile } from "./writing.js";

const PROGRESS_INTERVAL_MS = 250;

export function withSession<T>(
  model: Model,
  ir: Ir,
  options: SessionOptions,
  use: (session: Session) => T,
): T {
  return aboutFile(model.file, () => {
    showProgress("compiling");
    const session = new Session(ir, options);
    try {
      return use(session);
    } finally {
      session.dispose();
    }
  });
}

/** Runs with those of `tensors` that are still inputs. */
export function execute(
  session: Session,
  ir: Ir,
  tensors: Tensors,
  precision = false,
): Record<string, HostTensor> {
  const wanted = new Set(ir.inputs.map(({ name }) => name));
  showProgress("loading the tiles");
  const run = session.start(Object.fromEntries([...tensors].filter(([name]) => wanted.has(name))), {
    precision,
  });
  do {
    const percent = Math.floor((100 * run.position) / Math.max(run.length, 1));
    showProgress(
      `running: ${percent}%, step ${formatCount(run.position)} of ${formatCount(run.length)}`,
    );
  } while (!run.advance({ ms: PROGRESS_INTERVAL_MS }));
  return run.outputs();
}

/** The files that --profile and --trace ask for. */
export function reportFiles(session: Session, { profile, trace }: ReportFlags): OutputFile[] {
  const asked = (file: string | undefined, report: () => object) =>
    file === undefined ? [] : [{ file, content: `${JSON.stringify(report())}\n` }];
  return [...asked(profile, () => session.profile()), ...asked(trace, () => session.trace())];
}
