import type { ReactNode } from "react";
import { namesOf, nodeId } from "../document/queries";
import type { Subject } from "../document/types";
import { remove, rename, subjectOf } from "../state/actions";
import { useGraph } from "../state/document";
import { useResults } from "../state/results";
import { select } from "../state/view";
import { IconButton } from "../ui/buttons";
import { TextField } from "../ui/fields";
import { Icon } from "../ui/Icon";

interface SectionProps {
  kind: string;
  name: string;
  action?: ReactNode;
  children: ReactNode;
}

/** What the inspector says about one part of the selection. */
export const Section = ({ kind, name, action, children }: SectionProps) => (
  <section className="inspected" aria-label={`${kind} ${name}`}>
    <div className="row">
      <h3 className="grow">
        <span>{kind}</span> {name}
      </h3>
      {action}
    </div>
    {children}
  </section>
);

export const Group = ({ title, children }: { title: string; children: ReactNode }) => (
  <fieldset className="group" aria-label={title}>
    <h4>{title}</h4>
    {children}
  </fieldset>
);

export const Link = ({ to, children }: { to: Subject; children?: ReactNode }) => (
  <button type="button" className="link" onClick={() => select(to)}>
    {children ?? to.name}
  </button>
);

export const Links = ({ kind, names }: { kind: Subject["kind"]; names: string[] }) => (
  <span className="links">
    {names.map((name) => (
      <Link key={name} to={{ kind, name }} />
    ))}
  </span>
);

export const RemoveButton = ({ subject }: { subject: Subject }) => (
  <IconButton icon="trash" label={`Remove ${subject.name}`} onPress={() => remove(subject)} />
);

export function NameField({ subject }: { subject: Subject }) {
  const graph = useGraph();
  function parse(text: string) {
    const name = text.trim();
    if (name === "") throw new Error("Enter a name.");
    if (name === subject.name || !namesOf(graph, subject.kind).includes(name)) return name;
    throw new Error(`Another ${subject.kind} is called ${name}.`);
  }
  return (
    <TextField
      label="Name"
      patient
      value={subject.name}
      parse={parse}
      onCommit={(name) => rename(subject, name)}
    />
  );
}

export function ProblemsOf({ subject }: { subject: Subject }) {
  const graph = useGraph();
  const problems = useResults((results) => results.problems);
  return problems
    .filter((problem) => {
      const at = subjectOf(problem, graph);
      return at && nodeId(at) === nodeId(subject);
    })
    .map(({ message }) => (
      <p key={message} className="problem boxed">
        <Icon name="warning" />
        {message}
      </p>
    ));
}
