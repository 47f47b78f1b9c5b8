// tilescope compile: the profile or the tile program, from shapes alone.

import { Status } from "./failure.js";
import type { ModelFlags } from "./flags.js";
import { readInputs } from "./inputs.js";
import { sessionOptions } from "./machine.js";
import { loadShapes, readModel } from "./model.js";
import { formatPlans } from "./plans.js";
import { print, printJson, remark, remarkNotices } from "./print.js";
import { formatCosts, formatProfile } from "./profile.js";
import { reportFiles, withSession } from "./session.js";
import { writeFiles } from "./writing.js";

export function compile(
  file: string,
  flags: ModelFlags & { print?: boolean; showPlans?: string },
): Status {
  const options = sessionOptions(flags);
  const model = readModel(file);
  const ir = loadShapes(model, flags, readInputs(model, flags));
  return withSession(model, ir, options, (session) => {
    const profile = session.profile();
    const program = flags.print ? session.program() : undefined;
    const op = flags.showPlans;
    const plans = op === undefined ? undefined : session.inspect({ kind: "plans", op });
    writeFiles(reportFiles(session, flags));
    remarkNotices(ir.notices, profile.notices);

    if (flags.json) printJson({ ...profile, program, plans });
    else if (op !== undefined && plans) print(formatPlans(op, plans));
    else print(program?.trimEnd() ?? `${formatProfile(profile)}\n\n${formatCosts(profile)}`);

    if (session.mayRun) return Status.done;
    if (flags.json || flags.print || plans) remark("error", profile.summary);
    return Status.doesNotFit;
  });
}
