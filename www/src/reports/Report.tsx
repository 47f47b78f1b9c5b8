import type { ComponentType, ReactNode } from "react";
import type { Problem } from "tilescope";
import { type Compiled, useCompiled } from "../state/results";
import { REPORTS, type ReportName, useView } from "../state/view";
import { Placeholder, TabContent } from "../ui/Pane";
import "./reports.css";

interface ReportProps {
  name: ReportName;
  /** What the report will show, for when there is no program yet. */
  promise: string;
  body: ComponentType<{ compiled: Compiled }>;
}

/** The region of a report that needs only a compile. Another document starts it afresh. */
export function Report({ name, promise, body: Body }: ReportProps) {
  const compiled = useCompiled();
  const opened = useView((view) => view.opened);
  return (
    <TabContent title={REPORTS[name]}>
      {compiled ? (
        <div className="result report" data-report={name}>
          <Body key={opened} compiled={compiled} />
        </div>
      ) : (
        <Placeholder text={`Once the graph compiles, this shows ${promise}.`} />
      )}
    </TabContent>
  );
}

/** Stands in for an answer that has not come: why it failed, or in a while that it is on its way. */
export const Unanswered = ({ problem }: { problem?: Problem }) => (
  <Placeholder text={problem?.message ?? <span className="pending">Adding up…</span>} />
);

export const TextLink = (props: { onPress: () => void; children: ReactNode }) => (
  <button type="button" className="link" onClick={props.onPress}>
    {props.children}
  </button>
);
