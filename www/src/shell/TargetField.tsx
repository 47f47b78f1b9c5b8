import { useState } from "react";
import type { SessionOptions, Target } from "tilescope";
import { setOptions } from "../document/edits";
import { sentenceCase } from "../lib/format";
import { reportUnfetched } from "../state/alerts";
import { edit, useDocument } from "../state/document";
import { DEFAULT_TARGET } from "../state/machine";
import { useResults } from "../state/results";
import { FetchedDialog } from "../ui/FetchedDialog";
import { SelectField } from "../ui/fields";
import { showDialog, useDialog } from "./dialogs";

const fetchDialog = () => import("../machine/MachineDialog");
const close = () => showDialog(undefined);

/** The options that are not built-in targets. */
const [OWN, EDIT] = ["own", "edit"];

export function TargetField() {
  const target = useDocument(({ graph }) => graph.session?.target) ?? DEFAULT_TARGET;
  const names = useResults((results) => results.targets).map(({ name }) => name);
  const isEditing = useDialog(({ open }) => open === "machine");
  // The user's machine stays on offer, to compare it with a built-in and come back.
  const [own, setOwn] = useState<Partial<Target>>();
  const isOwn = typeof target === "object";
  if (isOwn && target !== own) setOwn(target);
  const ownName = String(own?.name ?? "custom");
  const ownLabel = names.includes(ownName) ? `${sentenceCase(ownName)}, edited` : ownName;

  function choose(key: string) {
    if (key === EDIT) return showDialog("machine");
    const chosen = key === OWN ? own : (key as SessionOptions["target"]);
    edit((graph) => setOptions(graph, { target: chosen }));
  }

  return (
    <span className="target-field">
      <SelectField
        label="Target"
        value={isOwn ? OWN : target}
        options={[
          ...names.map((name) => [name, sentenceCase(name)] as const),
          ...(own ? [[OWN, ownLabel] as const] : []),
          [EDIT, isOwn ? "Edit…" : "Your own…"],
        ]}
        onChange={choose}
      />
      {isEditing && (
        <FetchedDialog fetch={fetchDialog} onClose={close} onFailure={reportUnfetched}>
          {({ MachineDialog }) => <MachineDialog onClose={close} />}
        </FetchedDialog>
      )}
    </span>
  );
}
