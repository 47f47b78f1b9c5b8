import { Button } from "react-aria-components";
import type { Subject } from "../document/types";
import { computeInFloat32 } from "../state/actions";
import { useFloat32Label } from "../state/document";
import { useResults } from "../state/results";
import { useView } from "../state/view";
import { Icon } from "../ui/Icon";

interface PrecisionNoteProps {
  subject: Subject;
  /** The tensor from which float32 can be asked for, whether or not a fault begins here. */
  from?: string;
}

/** The faults of precision that begin at an op or tensor, and the way to mend them. */
export function PrecisionNote({ subject: { kind, name }, from }: PrecisionNoteProps) {
  const all = useResults(({ finished, outOfDate }) =>
    outOfDate ? undefined : finished?.precision?.origins,
  );
  // The Precision report has this button beside each origin.
  const isOfferedThere = useView(({ report }) => report === "precision") && all !== undefined;
  const label = useFloat32Label();
  const origins = (all ?? []).filter((origin) => origin[kind] === name);
  const advised = origins.flatMap(({ float32From }) => float32From);
  const tensors = advised.length > 0 || from === undefined ? advised : [from];
  return (
    <>
      {origins.map(({ summary }) => (
        <p key={summary} className="problem boxed origin">
          <Icon name="warning" />
          {summary}
        </p>
      ))}
      {tensors.length > 0 && !isOfferedThere && (
        <Button className="button wide" onPress={() => computeInFloat32(tensors)}>
          {label}
        </Button>
      )}
    </>
  );
}
