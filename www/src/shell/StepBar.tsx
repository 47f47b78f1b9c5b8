import { type PointerEvent, useEffect, useState } from "react";
import { clamp } from "../lib/collections";
import { formatCount, plural } from "../lib/format";
import { type Step, useCompiled, useResults, useStep } from "../state/results";
import { describeStep, STEP_KINDS } from "../state/steps";
import { selectStep, useView } from "../state/view";
import { IconButton } from "../ui/buttons";

const PLAY_MS = 900;
/** A longer program is drawn with several steps to a mark. */
const MOST_MARKS = 120;

export function moveStep(by: number) {
  const count = useResults.getState().compiled?.steps.length ?? 0;
  const from = useView.getState().step ?? (by > 0 ? -1 : count);
  if (count > 0) selectStep(clamp(from + by, 0, count - 1));
}

/** A mark for each step, coloured by its kind. */
function Track({ steps, current }: { steps: Step[]; current?: Step }) {
  const stride = Math.ceil(steps.length / MOST_MARKS);
  const marks = steps.filter(({ index }) => index % stride === 0);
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
        const by = { ArrowLeft: -1, ArrowRight: 1, Home: -steps.length, End: steps.length }[key];
        if (by) moveStep(by);
      }}
    >
      {marks.map(({ index, kind, name }) => (
        <i
          key={index}
          data-kind={kind}
          data-current={
            current && index === current.index - (current.index % stride) ? "" : undefined
          }
          title={`${STEP_KINDS[kind].label}: ${name}`}
        />
      ))}
    </div>
  );
}

export function StepBar() {
  const steps = useCompiled()?.steps ?? [];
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

  if (steps.length === 0) return null;
  return (
    <footer className="step-bar result">
      <div className="button-group">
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
          label={playing ? "Pause" : "Play the steps"}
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
      </div>
      <Track steps={steps} current={step} />
      <span className="grow readout" role="status" aria-label="Step readout">
        {step ? (
          <>
            <b>
              Step {formatCount(step.index + 1)} of {formatCount(steps.length)},{" "}
              {STEP_KINDS[step.kind].label.toLowerCase()}:
            </b>{" "}
            {describeStep(step)}
          </>
        ) : (
          `${plural(steps.length, "step")}. Choose a step to see what each tile does in it.`
        )}
      </span>
      <span className="legend step-kinds">
        <i data-kind="compute" /> compute <i data-kind="exchange" /> exchange{" "}
        <i data-kind="hostRead" /> host
      </span>
    </footer>
  );
}
