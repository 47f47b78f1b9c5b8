import type { ReactNode } from "react";
import { Button } from "react-aria-components";
import type { Profile, ProfileComparison } from "tilescope";
import { useGenerated } from "../charts/DataNote";
import {
  exactBytes,
  formatBytes,
  formatCount,
  formatCycles,
  formatSeconds,
  formatShare,
  plural,
} from "../lib/format";
import { tileLabel } from "../lib/machine";
import { useDocument } from "../state/document";
import { showExchange, showFullestTile, showLongestStep, showOverflow } from "../state/evidence";
import {
  type Finding,
  formatError,
  MEMORY_VERDICTS,
  verdictOn,
  worstOutput,
} from "../state/findings";
import { reasonToWait } from "../state/loop";
import { useComparison, usePinned } from "../state/pinned";
import { describeExcess } from "../state/remedy";
import {
  type Compiled,
  type Finished,
  isTooLarge,
  type Precision,
  useCompiled,
  useResults,
} from "../state/results";
import { Hint } from "../ui/buttons";
import { Delta, signed, signedShare } from "../ui/Delta";
import { Icon } from "../ui/Icon";
import { progressOf, Status } from "./Status";

interface VerdictProps {
  headline: string;
  detail: string;
  hint: string;
  tone?: Finding["tone"];
  /** How it differs from A, while a run is pinned. */
  change?: ReactNode;
  onPress: () => void;
}

const Verdict = ({ headline, detail, hint, tone, change, onPress }: VerdictProps) => (
  <Hint text={hint}>
    <Button className="verdict" data-tone={tone} onPress={onPress}>
      <b>
        {tone && <Icon name={tone === "good" ? "check" : "warning"} />}
        {headline}
      </b>{" "}
      <span className="detail">{detail}</span> {change}
    </Button>
  </Hint>
);

type Totals = ProfileComparison["totals"];

function useChange(total: keyof Totals, describe: (change: Totals[keyof Totals]) => string) {
  const change = useComparison()?.totals[total];
  return (
    change && (
      <Delta of={change.difference}>
        {change.difference ? `${describe(change)} vs A` : "same as A"}
      </Delta>
    )
  );
}

const inBytes = ({ difference }: { difference: number }) => signed(difference, formatBytes);

const LOWER_BOUND = "Unsupported ops count for their results alone, so the true figure is higher.";

function Memory({ profile: { fits, memory, target, lowerBound } }: { profile: Profile }) {
  const [used, limit] = [formatBytes(memory.maxTileBytes), formatBytes(target.bytesPerTile)];
  const fullest = tileLabel(target, memory.fullestTile);
  const spread = target.ipus > 1 ? ` on ${target.ipus} IPUs` : "";
  const margin = `${exactBytes(Math.abs(memory.marginBytes))} ${fits ? "to spare" : "over"}.`;
  const caveat = memory.certain
    ? `${describeExcess(target)}, under any mapping.`
    : "This is for Tilescope’s mapping, not Poplar’s. Code and stack are estimated, and gaps between addresses are left out.";
  return (
    <Verdict
      tone={fits ? (lowerBound ? "warn" : "good") : "bad"}
      headline={
        fits ? `${lowerBound ? "May fit" : "Fits"}${spread}` : `Does not fit: tile ${fullest}`
      }
      detail={
        lowerBound
          ? `a lower bound: ${used} of ${limit}`
          : fits
            ? `${spread ? "" : "fullest "}tile ${fullest}: ${used} of ${limit}`
            : `needs ${used} of ${limit}, ${MEMORY_VERDICTS[memory.verdict]}`
      }
      hint={`The fullest tile needs ${exactBytes(memory.maxTileBytes)} of ${exactBytes(target.bytesPerTile)}: ${margin} ${caveat}${lowerBound ? ` ${LOWER_BOUND}` : ""}`}
      change={useChange("maxTileBytes", inBytes)}
      onPress={showFullestTile}
    />
  );
}

function Cycles({ profile: { cycles, target, lowerBound } }: { profile: Profile }) {
  const parts = (["compute", "exchange", "sync", "host"] as const).map(
    (part) => `${part} ${formatCount(cycles[part])}`,
  );
  return (
    <Verdict
      headline={`${formatCycles(cycles.total)}${lowerBound ? " or more" : ""}`}
      detail={`≈ ${formatSeconds(cycles.total / target.clockHz)}, ${formatShare(cycles.compute, cycles.total)} of it compute`}
      hint={`Estimated cycles of ${target.ipus > 1 ? "the longest chain of steps through the IPUs" : "the modelled chip"}: ${parts.join(", ")}.`}
      change={useChange("cycles", (change) => signedShare(change) || "more")}
      onPress={showLongestStep}
    />
  );
}

function Exchange({ profile, steps }: { profile: Profile; steps: number }) {
  const { exchangeBytes: bytes, linkBytes } = profile;
  const linked = linkBytes > 0 ? ` The links between IPUs carry ${exactBytes(linkBytes)}.` : "";
  return (
    <Verdict
      headline={`${formatBytes(bytes)} exchanged`}
      detail={
        linkBytes > 0
          ? `${formatBytes(linkBytes)} over links between IPUs`
          : bytes > 0
            ? `between tiles, in ${plural(steps, "step")}`
            : "every operand is already on its tile"
      }
      hint={`An exchange moves data from one tile’s memory to another’s. ${exactBytes(bytes)} in one run, host transfers aside.${linked}`}
      change={useChange("exchangeBytes", inBytes)}
      onPress={showExchange}
    />
  );
}

/** A large graph in float32 runs without the float64 copy, until that is asked for. */
function Unmeasured({ finished: { milliseconds } }: { finished: Finished }) {
  const generated = useGenerated().length > 0;
  return (
    <Verdict
      headline={`Ran in ${formatSeconds(milliseconds / 1000)}`}
      detail={`precision not checked${generated ? " · generated data" : ""}`}
      hint="The time that this computer took to simulate it. Checking precision runs it again, beside a float64 copy."
      onPress={showOverflow}
    />
  );
}

function Values({ precision, count }: { precision: Precision; count: number }) {
  const { detail, ...finding } = verdictOn(precision);
  const generated = useGenerated().length > 0;
  const before = usePinned(
    ({ pinned }) => pinned?.precision && worstOutput(pinned.precision)?.error,
  );
  const after = worstOutput(precision)?.error;
  // Only a graph that writes in place can give other values in a later run.
  const evolves = useResults(({ compiled, schemas }) =>
    schemas.some(
      ({ name, inPlace }) => inPlace && compiled?.profile.ops.some(({ op }) => op === name),
    ),
  );
  const notes = [detail, evolves && count > 1 && `run ${count}`, generated && "generated data"];
  return (
    <Verdict
      {...finding}
      detail={notes.filter(Boolean).join(" · ")}
      hint={`${precision.summary} Overflows are counted as they arise, so saturation does not hide them.${generated ? " This depends on the data, which is generated." : ""}`}
      change={
        before !== undefined &&
        after !== undefined && (
          <Delta of={Number(after > before) - Number(after < before)}>
            {after === before
              ? "same as A"
              : `error in A: ${Number.isFinite(before) ? formatError(before) : "not finite"}`}
          </Delta>
        )
      }
      onPress={showOverflow}
    />
  );
}

function NoValues({ compiled }: { compiled: Compiled }) {
  const problem = useResults(({ runProblem }) => runProblem);
  const busy = useResults(({ work }) => work !== undefined);
  const progress = useResults(progressOf);
  const { bytes, limitBytes } = compiled.footprint;
  const [headline, detail] = isTooLarge(compiled)
    ? [
        "Too large to run here",
        `needs ${formatBytes(bytes)}; the most is ${formatBytes(limitBytes)}`,
      ]
    : problem
      ? ["Could not run", problem.message]
      : [
          busy ? "Running" : "Not run",
          (busy ? progress : reasonToWait(compiled)) ?? "values and overflows need a run",
        ];
  return (
    <Verdict
      {...{ headline, detail }}
      tone={problem && "warn"}
      hint={problem?.message ?? "Memory, cycles and exchange come from the compile alone."}
      onPress={showOverflow}
    />
  );
}

export function VerdictBar() {
  const compiled = useCompiled();
  const finished = useResults((results) => results.finished);
  const problems = useResults((results) => results.problems.length);
  const measuring = usePinned((state) => state.measuring ?? false);
  const busy = useResults(({ work, opening }) => work !== undefined || opening !== undefined);
  const isEmpty = useDocument(({ graph }) => graph.tensors.length === 0);
  const waitingFor =
    problems > 0
      ? `The graph has ${plural(problems, "problem")}.`
      : busy
        ? ""
        : isEmpty
          ? "The verdict appears here once there is a graph to compile."
          : "The graph is not compiled. Press Run.";

  return (
    <section className="verdict-bar" aria-label="Verdict" aria-busy={busy || measuring}>
      <div className="verdicts result">
        {compiled ? (
          <>
            <Memory profile={compiled.profile} />
            <Cycles profile={compiled.profile} />
            <Exchange
              profile={compiled.profile}
              steps={compiled.steps.filter((step) => step.exchangeBytes > 0).length}
            />
            {finished?.precision ? (
              <Values precision={finished.precision} count={finished.count} />
            ) : finished ? (
              <Unmeasured finished={finished} />
            ) : (
              <NoValues compiled={compiled} />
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
