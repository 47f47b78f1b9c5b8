import { type PointerEvent, useEffect, useMemo, useState } from "react";
import type { Subject } from "../document/types";
import { clamp, largestBy } from "../lib/collections";
import { formatCount, plural } from "../lib/format";
import { describeIpus } from "../lib/machine";
import { type Step, useCompiled, useResults, useStep } from "../state/results";
import { STEP_KINDS } from "../state/steps";
import { selectStep, useSubject, useView } from "../state/view";
import { IconButton } from "../ui/buttons";
import { Term } from "../ui/Term";

const PLAY_MS = 1400;
/** A longer program is drawn with several steps to a mark. */
const MOST_MARKS = 120;

export function moveStep(by: number) {
  const count = useResults.getState().compiled?.steps.length ?? 0;
  const from = useView.getState().step ?? (by > 0 ? -1 : count);
  if (count > 0) selectStep(clamp(from + by, 0, count - 1));
}

const concerns = ({ op, reads, writes }: Step, { kind, name }: Subject) =>
  kind === "op" ? op === name : reads.includes(name) || writes.includes(name);

/** A mark for each step, coloured by its kind, and underlined if it concerns the selection. */
function Track({ steps, current }: { steps: Step[]; current?: Step }) {
  const subject = useSubject();
  const stride = Math.ceil(steps.length / MOST_MARKS);
  const marks = useMemo(() => {
    const runs = Map.groupBy(steps, ({ index }) => index - (index % stride));
    return Array.from(runs, ([first, run]) => ({
      first,
      // Links are few and short, and mark where one stage ends.
      shown:
        run.find(({ kind }) => kind === "link") ??
        (largestBy(run, ({ cycles, repeats }) => cycles * repeats) as Step),
      related: subject !== undefined && run.some((step) => concerns(step, subject)),
    }));
  }, [steps, stride, subject]);

  function scrub(event: PointerEvent) {
    if (event.buttons !== 1) return;
    const { left, width } = event.currentTarget.getBoundingClientRect();
    selectStep(
      clamp(Math.floor(((event.clientX - left) / width) * steps.length), 0, steps.length - 1),
    );
  }
  return (
    <div
      className="step-track"
      role="slider"
      aria-label="Step"
      tabIndex={0}
      aria-valuemin={0}
      aria-valuemax={steps.length}
      aria-valuenow={current ? current.index + 1 : 0}
      aria-valuetext={current ? undefined : "The whole run"}
      onPointerDown={scrub}
      onPointerMove={scrub}
      onKeyDown={({ key }) => {
        if (key === "Home" || key === "End") selectStep(key === "Home" ? 0 : steps.length - 1);
        const by = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[key];
        if (by) moveStep(by);
      }}
    >
      {marks.map(({ first, shown: { kind, name }, related }) => (
        <i
          key={first}
          data-kind={kind}
          data-related={related || undefined}
          data-current={
            (current && first === current.index - (current.index % stride)) || undefined
          }
          title={`${STEP_KINDS[kind].label}: ${name}`}
        />
      ))}
    </div>
  );
}

function Summary({ steps }: { steps: Step[] }) {
  const subject = useSubject();
  if (steps.length === 0) return null;
  const related = subject ? steps.filter((step) => concerns(step, subject)).length : 0;
  const relation = subject?.kind === "op" ? "of" : "with";
  const marked =
    related > 0 ? `, ${formatCount(related)} ${relation} ${subject?.name} (underlined)` : "";
  return `${plural(steps.length, "step")}${marked}. Choose one to see what each tile does in it.`;
}

export function StepBar() {
  const { steps = [], profile } = useCompiled() ?? {};
  const hasIpus = profile !== undefined && profile.target.ipus > 1;
  const step = useStep();
  const [playing, setPlaying] = useState(false);
  const last = steps.length - 1;
  const index = step?.index;

  useEffect(() => {
    if (!playing) return;
    if (index === undefined || index >= last) return setPlaying(false);
    const timer = setTimeout(moveStep, PLAY_MS, 1);
    return () => clearTimeout(timer);
  }, [playing, index, last]);

  function togglePlaying() {
    if (!playing && (index === undefined || index === last)) selectStep(0);
    setPlaying(!playing);
  }

  return (
    <footer className="step-bar result">
      <fieldset className="button-group" disabled={steps.length === 0}>
        <IconButton
          icon="first"
          label="First step"
          isDisabled={index === 0}
          onPress={() => selectStep(0)}
        />
        <IconButton
          icon="previous"
          label="Previous step"
          isDisabled={index === 0}
          onPress={() => moveStep(-1)}
        />
        <IconButton
          icon={playing ? "pause" : "play"}
          label={playing ? "Pause" : "Play"}
          onPress={togglePlaying}
        />
        <IconButton
          icon="next"
          label="Next step"
          isDisabled={index === last}
          onPress={() => moveStep(1)}
        />
        <IconButton
          icon="last"
          label="Last step"
          isDisabled={index === last}
          onPress={() => selectStep(last)}
        />
      </fieldset>
      {steps.length > 0 && <Track steps={steps} current={step} />}
      <span className="grow readout" role="status" aria-label="Step readout" title={step?.sentence}>
        {step ? (
          <>
            <b>
              Step {formatCount(step.index + 1)} of {formatCount(steps.length)},{" "}
              {STEP_KINDS[step.kind].label.toLowerCase()}
              {hasIpus && step.ipus.length > 0 && ` on ${describeIpus(step.ipus)}`}:
            </b>{" "}
            {step.sentence}
          </>
        ) : (
          <Summary steps={steps} />
        )}
      </span>
      <span className="legend step-kinds">
        <i data-kind="compute" /> <Term of="compute" /> <i data-kind="exchange" />{" "}
        <Term of="exchange" />{" "}
        {hasIpus && (
          <>
            <i data-kind="link" /> <Term of="link" />{" "}
          </>
        )}
        <i data-kind="hostRead" /> <Term of="host" />
      </span>
    </footer>
  );
}
