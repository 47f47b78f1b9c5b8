import "./problems.css";
import { subjectOf } from "../state/actions";
import { useWholeGraph } from "../state/document";
import { useCompiled, useResults } from "../state/results";
import { select } from "../state/view";
import { Icon } from "../ui/Icon";

export function Problems() {
  const graph = useWholeGraph();
  const found = useResults((results) => results.problems);
  const runProblem = useResults((results) => results.runProblem);
  const notices = useCompiled()?.profile.notices ?? [];
  const problems = runProblem ? [...found, runProblem] : found;

  return (
    <section className="problems" aria-label="Problems">
      <h3>
        Problems <span data-some={problems.length > 0 || undefined}>{problems.length}</span>
      </h3>
      <ul aria-live="polite">
        {problems.map((problem) => {
          const subject = subjectOf(problem, graph);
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
            </li>
          );
        })}
      </ul>
      {notices.map((notice) => (
        <p key={notice} className="notice">
          {notice}
        </p>
      ))}
    </section>
  );
}
