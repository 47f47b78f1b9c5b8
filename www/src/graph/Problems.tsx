import { copyingFor } from "../state/placing";
import { focusPart } from "./cursor";
import "./problems.css";
import { useState } from "react";
import { Button } from "react-aria-components";
import { formatCount, plural } from "../lib/format";
import { subjectOf } from "../state/actions";
import { useGraph, useWholeGraph } from "../state/document";
import { useCompiled, useResults } from "../state/results";
import { select, useView } from "../state/view";
import { Icon } from "../ui/Icon";

const MOST_LISTED = 100;

/** Each press goes on to another of these ops. */
function selectNext(ops: { name: string }[]) {
  const at = ops.findIndex(({ name }) => name === useView.getState().subject?.name);
  const next = ops[(at + 1) % ops.length];
  if (next) select({ kind: "op", name: next.name });
}

export function Problems() {
  const graph = useWholeGraph();
  const editable = useGraph();
  const found = useResults((results) => results.problems);
  const runProblem = useResults((results) => results.runProblem);
  const { notices = [], unsupported = [] } = useCompiled()?.profile ?? {};
  const [showsNotices, setShowsNotices] = useState(false);
  const lacking = [
    ...Map.groupBy(unsupported, ({ op, reason }) => (reason ? `${op}: ${reason}` : op)),
  ];
  const count = found.length + Number(runProblem !== undefined) + lacking.length;
  const problems = runProblem ? [...found, runProblem] : found;

  return (
    <section className="problems" aria-label="Problems">
      <header>
        <h3>
          Problems <span data-some={count > 0 || undefined}>{formatCount(count)}</span>
        </h3>
        {notices.length > 0 && (
          <Button
            className="button quiet small"
            aria-expanded={showsNotices}
            onPress={() => setShowsNotices(!showsNotices)}
          >
            {plural(notices.length, "note")}
            <Icon name={showsNotices ? "down" : "up"} />
          </Button>
        )}
      </header>
      <ul aria-live="polite">
        {problems.slice(0, MOST_LISTED).map((problem) => {
          const subject = subjectOf(problem, graph);
          const copying = copyingFor(problem, editable);
          const body = (
            <>
              <Icon name="warning" />
              {problem.message}
            </>
          );
          return (
            <li key={JSON.stringify(problem)}>
              {subject ? (
                <button type="button" className="problem" onClick={() => select(subject)}>
                  {body}
                </button>
              ) : (
                <p className="problem">{body}</p>
              )}
              {copying && (
                <Button
                  className="button small mend"
                  onPress={() => {
                    copying.perform();
                    focusPart(subject);
                  }}
                >
                  {copying.label}
                </Button>
              )}
            </li>
          );
        })}
        {lacking.map(([what, uses]) => (
          <li key={what}>
            <button type="button" className="problem" onClick={() => selectNext(uses)}>
              <Icon name="warning" />
              Unsupported, in {plural(uses.length, "place")}: {what}
            </button>
          </li>
        ))}
      </ul>
      {problems.length > MOST_LISTED && (
        <p className="notice">And {formatCount(problems.length - MOST_LISTED)} more.</p>
      )}
      {showsNotices &&
        notices.map((notice) => (
          <p key={notice} className="notice">
            {notice}
          </p>
        ))}
    </section>
  );
}
