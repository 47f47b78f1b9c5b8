import { useEffect, useState } from "react";
import { plural } from "../lib/format";
import { type Results, useResults } from "../state/results";

function outcome({ problems, runProblem, compiled, finished }: Results): string {
  if (problems.length > 0) return `The graph has ${plural(problems.length, "problem")}.`;
  if (!compiled) return "";
  const values =
    runProblem?.message ?? (finished ? (finished.precision?.summary ?? "") : "It has not run.");
  return `${finished ? `Run ${finished.count}` : "Compiled"}: ${compiled.profile.summary} ${values}`;
}

/** Reads the verdict out when the work has ended, and not as each part of it arrives. */
export function Announcer() {
  const [text, setText] = useState("");
  useEffect(
    () =>
      useResults.subscribe((results, previous) => {
        if (previous.work && !results.work) setText(outcome(results));
      }),
    [],
  );
  return (
    <p className="visually-hidden" aria-live="polite" aria-atomic="true">
      {text}
    </p>
  );
}
