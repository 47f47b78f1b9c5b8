import type { ReactNode } from "react";
import { Button } from "react-aria-components";
import type { Profile } from "tilescope";
import {
  exactBytes,
  formatBytes,
  formatCount,
  formatCycles,
  formatSeconds,
  formatShare,
  plural,
} from "../lib/format";
import {
  showFullestTile,
  showLargestExchange,
  showLongestStep,
  showOverflow,
} from "../state/evidence";
import { run } from "../state/loop";
import { type Finished, useCompiled, useResults } from "../state/results";
import { Hint } from "../ui/buttons";
import { Icon } from "../ui/Icon";

interface VerdictProps {
  headline: string;
  detail: ReactNode;
  hint: string;
  tone?: "good" | "bad";
  onPress: () => void;
}

const Verdict = ({ headline, detail, hint, tone, onPress }: VerdictProps) => (
  <Hint text={hint}>
    <Button className="verdict" data-tone={tone} onPress={onPress}>
      <b>
        {tone && <Icon name={tone === "good" ? "check" : "warning"} />}
        {headline}
      </b>{" "}
      <span>{detail}</span>
    </Button>
  </Hint>
);

function Memory({ profile: { fits, memory, target } }: { profile: Profile }) {
  const [used, limit] = [formatBytes(memory.maxTileBytes), formatBytes(target.bytesPerTile)];
  const margin = `${exactBytes(Math.abs(memory.marginBytes))} ${fits ? "to spare" : "over"}.`;
  const caveat = memory.certain
    ? "The weights alone exceed the chip, under any mapping."
    : "This is for Tilescope’s mapping, not Poplar’s. Code and stack are estimated, and gaps between addresses are left out.";
  return (
    <Verdict
      tone={fits ? "good" : "bad"}
      headline={fits ? "Fits" : `Does not fit: tile ${memory.fullestTile}`}
      detail={
        fits
          ? `fullest tile ${memory.fullestTile}: ${used} of ${limit}`
          : `needs ${used} of ${limit}, ${memory.verdict === "unbalanced" ? "unbalanced" : "too large for the chip"}`
      }
      hint={`${exactBytes(memory.maxTileBytes)} of ${exactBytes(target.bytesPerTile)}: ${margin} ${caveat}`}
      onPress={showFullestTile}
    />
  );
}

function Cycles({ profile: { cycles, target } }: { profile: Profile }) {
  const parts = (["compute", "exchange", "sync", "host"] as const).map(
    (part) => `${part} ${formatCount(cycles[part])}`,
  );
  return (
    <Verdict
      headline={formatCycles(cycles.total)}
      detail={`≈ ${formatSeconds(cycles.total / target.clockHz)}, ${formatShare(cycles.compute, cycles.total)} of it compute`}
      hint={`Estimated cycles of the modelled chip: ${parts.join(", ")}.`}
      onPress={showLongestStep}
    />
  );
}

function Exchange({ bytes, steps }: { bytes: number; steps: number }) {
  return (
    <Verdict
      headline={`${formatBytes(bytes)} exchanged`}
      detail={
        bytes > 0
          ? `between tiles, in ${plural(steps, "step")}`
          : "every operand is already on its tile"
      }
      hint={`An exchange moves data from one tile’s memory to another’s. ${exactBytes(bytes)} in one run, host transfers aside.`}
      onPress={showLargestExchange}
    />
  );
}

function Overflow({ finished: { overflows, outputs, count } }: { finished: Finished }) {
  const total = overflows.reduce((sum, found) => sum + found.count, 0);
  const spoilt = outputs.find(({ nans, infinities }) => nans + infinities > 0);
  const damage =
    spoilt &&
    `${spoilt.tensor} has ${spoilt.nans > 0 ? `${formatCount(spoilt.nans)} NaN` : plural(spoilt.infinities, "infinite value")}`;
  const origin =
    overflows[0] &&
    `${plural(total, "overflow")}${total > 1 ? ", first" : ""} in ${overflows[0].op}`;
  const clean = `every output is finite${count > 1 ? `, run ${count}` : ""}`;
  return (
    <Verdict
      tone={origin || damage ? "bad" : "good"}
      headline={origin ?? (damage ? "Not finite" : "No overflow")}
      detail={damage ?? (origin ? "outputs are finite, but may be wrong" : clean)}
      hint="Counts values beyond float16’s 65,504 as they arise, so saturation does not hide them. It depends on the data, which for inputs is generated."
      onPress={showOverflow}
    />
  );
}

/** What the engine is doing, or why the results are not those of the graph on screen. */
function Status() {
  const work = useResults((results) => results.work);
  const outOfDate = useResults((results) => results.outOfDate);
  const progress = work?.length
    ? `, step ${formatCount((work.position ?? 0) + 1)} of ${formatCount(work.length)}`
    : "";
  const doing = work?.slow && (work.phase === "running" ? `Running${progress}` : "Compiling");
  return (
    <>
      {(doing || outOfDate) && <span className="badge">{doing || "Out of date"}</span>}
      {doing && <i className="progress-line" />}
    </>
  );
}

export function VerdictBar() {
  const compiled = useCompiled();
  const finished = useResults((results) => results.finished);
  const problems = useResults((results) => results.problems.length);
  const failed = useResults(({ runProblem }) => runProblem !== undefined);
  const busy = useResults(({ work }) => work !== undefined);
  const waitingFor =
    problems > 0
      ? `The graph has ${plural(problems, "problem")}.`
      : busy
        ? ""
        : "Nothing is compiled yet.";

  return (
    <section className="verdict-bar" aria-label="Verdict" aria-busy={busy}>
      <div className="verdicts result" aria-live="polite">
        {compiled ? (
          <>
            <Memory profile={compiled.profile} />
            <Cycles profile={compiled.profile} />
            <Exchange
              bytes={compiled.profile.exchangeBytes}
              steps={compiled.steps.filter((step) => step.exchangeBytes > 0).length}
            />
            {finished ? (
              <Overflow finished={finished} />
            ) : (
              <Verdict
                headline={failed ? "Could not run" : busy ? "Running" : "Not run"}
                detail={failed ? "see Problems" : "values and overflows need a run"}
                hint="Memory, cycles and exchange come from the compile alone. Press to run."
                onPress={run}
              />
            )}
          </>
        ) : (
          <p className="muted">{waitingFor}</p>
        )}
      </div>
      <Status />
    </section>
  );
}
