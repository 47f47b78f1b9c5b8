import { type ReactNode, useState } from "react";
import { Button } from "react-aria-components";
import { nodeId } from "../document/queries";
import type { Subject } from "../document/types";
import { isInserted, isSplitCopy, parseName, remove, rename, subjectOf } from "../state/actions";
import { useGraph, useWholeGraph } from "../state/document";
import { copyingFor } from "../state/placing";
import { useResults } from "../state/results";
import { hoverSubject, select } from "../state/view";
import { IconButton } from "../ui/buttons";
import { Name } from "../ui/data";
import { TextField } from "../ui/fields";
import { Icon } from "../ui/Icon";

interface SectionProps {
  kind: string;
  name: string;
  action?: ReactNode;
  children: ReactNode;
}

/** A name with a scope, which breaks after the scope before it breaks anywhere else. */
function Path({ name }: { name: string }) {
  const cut = name.lastIndexOf("/") + 1;
  return (
    <>
      {name.slice(0, cut)}
      <wbr />
      {name.slice(cut)}
    </>
  );
}

/** What the inspector says about one part of the selection. */
export const Section = ({ kind, name, action, children }: SectionProps) => (
  <section className="inspected" aria-label={`${kind} ${name}`}>
    <div className="row">
      <h3 className="grow">
        <span>{kind}</span> <Path name={name} />
      </h3>
      {action}
    </div>
    {children}
  </section>
);

interface GroupProps {
  title: string;
  action?: ReactNode;
  children: ReactNode;
}

export const Group = ({ title, action, children }: GroupProps) => (
  <fieldset className="group" aria-label={title}>
    <h4>{title}</h4>
    {action && <div className="group-action">{action}</div>}
    {children}
  </fieldset>
);

/** A link that changes the selection. */
export const Action = ({ onPress, children }: { onPress: () => void; children: ReactNode }) => (
  <button type="button" className="link" onClick={onPress}>
    {children}
  </button>
);

/** A button that is gone once it has done its work, and so hands the focus to a field nearby. */
export const PassingButton = (props: { onPress: () => void; children: ReactNode }) => (
  <Button
    className="button small mend"
    onPress={({ target }) => {
      target.closest("fieldset, section")?.querySelector("select")?.focus({ preventScroll: true });
      props.onPress();
    }}
  >
    {props.children}
  </Button>
);

export function Link({ to, children }: { to: Subject; children?: ReactNode }) {
  function follow() {
    hoverSubject(undefined);
    select(to);
  }
  return (
    <button
      type="button"
      className="link"
      title={to.name}
      onClick={follow}
      onPointerEnter={() => hoverSubject(to)}
      onPointerLeave={() => hoverSubject(undefined)}
    >
      {children ?? <Name text={to.name} />}
    </button>
  );
}

const MOST_LINKS = 8;

export function Links({ kind, names }: { kind: Subject["kind"]; names: string[] }) {
  const [all, setAll] = useState(false);
  const shown = all ? names : names.slice(0, MOST_LINKS);
  return (
    <span className="links">
      {shown.map((name) => (
        <Link key={name} to={{ kind, name }} />
      ))}
      {shown.length < names.length && (
        <Action onPress={() => setAll(true)}>and {names.length - shown.length} more</Action>
      )}
    </span>
  );
}

export const RemoveButton = ({ subject }: { subject: Subject }) => (
  <IconButton icon="trash" label={`Remove ${subject.name}`} onPress={() => remove(subject)} />
);

export const NameField = ({ subject }: { subject: Subject }) => (
  <TextField
    label="Name"
    patient
    value={subject.name}
    parse={(text) => parseName(subject, text)}
    onCommit={(name) => rename(subject, name)}
  />
);

export const DerivedNote = ({ subject }: { subject: Subject }) => (
  <p className="muted">
    {isSplitCopy(subject)
      ? "Added by the automatic split, where a tensor passes to another IPU."
      : isInserted(subject)
        ? "Added by the float16 switch, where float32 meets float16."
        : "Derived by the Gradients switch. It follows the forward graph."}
  </p>
);

export function ProblemsOf({ subject }: { subject: Subject }) {
  const graph = useWholeGraph();
  const editable = useGraph();
  const problems = useResults((results) => results.problems);
  const runProblem = useResults((results) => results.runProblem);
  return [...problems, ...(runProblem ? [runProblem] : [])]
    .filter((problem) => {
      const at = subjectOf(problem, graph);
      return at && nodeId(at) === nodeId(subject);
    })
    .map((problem) => {
      const copying = copyingFor(problem, editable);
      return (
        <p key={problem.message} className="problem boxed">
          <Icon name="warning" />
          <span>
            {problem.message}
            {copying && <PassingButton onPress={copying.perform}>{copying.label}</PassingButton>}
          </span>
        </p>
      );
    });
}
