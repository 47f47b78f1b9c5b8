// What the verdict bar says of work that is under way.

import { Button } from "react-aria-components";
import { formatCount } from "../lib/format";
import { type Results, useResults } from "../state/results";
import { start } from "../state/startup";
import { Icon } from "../ui/Icon";

export const progressOf = ({ work }: Results) =>
  work?.length
    ? `step ${formatCount((work.position ?? 0) + 1)} of ${formatCount(work.length)}`
    : undefined;

/** What the engine is doing, or why the results are not those of the graph on screen. */
export function Status() {
  const work = useResults((results) => results.work);
  const outOfDate = useResults((results) => results.outOfDate);
  const progress = useResults(progressOf);
  const opening = useResults((results) => results.opening);
  const doing = opening?.slow
    ? `Opening ${opening.name}`
    : work?.slow &&
      (work.phase === "running" ? ["Running", progress].filter(Boolean).join(", ") : "Compiling");
  // While it has no values to speak of, the last verdict tells of the run.
  const isTold = useResults(({ finished }) => !finished) && work?.phase === "running" && !opening;
  const badge = isTold ? undefined : doing || (outOfDate && "Out of date");
  const done = !opening && work?.length ? (work.position ?? 0) / work.length : undefined;
  return (
    <>
      {badge && <span className="badge">{badge}</span>}
      {doing && (
        <i
          className="progress-line"
          role="progressbar"
          aria-label="Progress"
          aria-valuetext={doing}
          aria-valuenow={done && Math.round(100 * done)}
          style={done === undefined ? undefined : { width: `${100 * done}%` }}
        />
      )}
    </>
  );
}

/** Stands in for the verdict until the engine has loaded. */
export function LoadingBar() {
  const failure = useResults((results) => results.loadFailure);
  return (
    <section className="verdict-bar loading" aria-label="Simulator" aria-live="polite">
      {failure === undefined ? (
        <>
          <p className="muted">Loading the simulator…</p>
          <i className="progress-line" />
        </>
      ) : (
        <>
          <p className="problem">
            <Icon name="warning" />
            The simulator did not load: {failure}
          </p>
          <Button className="button primary" onPress={start}>
            Retry
          </Button>
        </>
      )}
    </section>
  );
}
