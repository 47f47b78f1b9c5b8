import "./fix.css";
import type { ReactNode } from "react";
import { Button } from "react-aria-components";
import { computesTheSame } from "../document/queries";
import type { Reply } from "../engine/client";
import { sentenceCase } from "../lib/format";
import { useGraph } from "../state/document";
import { useResults } from "../state/results";
import { SelectField } from "../ui/fields";
import { Icon } from "../ui/Icon";
import { TabContent } from "../ui/Pane";
import { KeptOps, Precisions, Suggestions } from "./Findings";
import { type Outcome, runSearch, type Search, useSearches } from "./searching";

const TOLERANCES = [0.1, 0.03, 0.01, 0.003, 0.001];

interface SectionProps<Name extends Search> {
  search: Name;
  title: string;
  /** Shown until there is a result. */
  purpose: string;
  action: string;
  tools?: ReactNode;
  children: (found: Reply<Name>) => ReactNode;
}

function Section<Name extends Search>(props: SectionProps<Name>) {
  const { search, title, purpose, action, tools, children } = props;
  const running = useSearches((state) => (state.running?.search === search ? state.running : null));
  const latest = useSearches((state) => state[search]) as Outcome<Name> | undefined;
  const graph = useGraph();
  const outcome = latest && computesTheSame(latest.graph, graph) ? latest : undefined;
  const isFaulty = useResults(
    ({ validation }) => !validation?.tensors.length || validation.problems.length > 0,
  );
  return (
    <section aria-label={title}>
      <div className="toolbar fix-head">
        <h3>{title}</h3>
        {tools}
        <Button
          className="button"
          isDisabled={!running && isFaulty}
          onPress={running?.cancel ?? (() => runSearch(search))}
        >
          <Icon name={running ? "stop" : "play"} />
          {running ? "Cancel" : action}
        </Button>
      </div>
      {running && (
        <p className="fix-progress">
          <progress aria-label={title} />
          {running.trial ? `Trial ${running.trial.number}: ${running.trial.text}` : "Starting"}
        </p>
      )}
      <div aria-live="polite">
        {outcome?.found && children(outcome.found)}
        {outcome?.problem && (
          <p className="field-error">{sentenceCase(outcome.problem.message)}.</p>
        )}
      </div>
      {!running && !outcome && <p className="muted">{purpose}</p>}
    </section>
  );
}

export function FixReport() {
  const tolerance = useSearches((state) => state.tolerance);
  return (
    <TabContent title="Fix">
      <div className="fix">
        <Section
          search="searchFit"
          title="Make it fit"
          purpose="Tries other mappings, plans, types, sizes and IPUs, and compiles each."
          action="Find fixes"
        >
          {(found) => <Suggestions {...found} />}
        </Section>
        <Section
          search="searchPrecision"
          title="Make float16 safe"
          purpose="Runs your inputs in float16, and finds few ops to keep in float32."
          action="Find ops"
          tools={
            <SelectField
              label="Tolerance"
              value={String(tolerance)}
              options={TOLERANCES.map((share) => [String(share), `${100 * share}%`] as const)}
              onChange={(share) => useSearches.setState({ tolerance: Number(share) })}
            />
          }
        >
          {(found) => <KeptOps found={found} />}
        </Section>
        <Section
          search="searchReport"
          title="Choose a precision"
          purpose="Sets float32, float16 and mixed side by side, in a table that you can save."
          action="Make report"
        >
          {(found) => <Precisions {...found} />}
        </Section>
      </div>
    </TabContent>
  );
}
