import "../ui/dialog.css";
import "./machine.css";
import { useRef, useState } from "react";
import { Button, Dialog, FileTrigger, Heading } from "react-aria-components";
import type { Target } from "tilescope";
import { engine } from "../engine/client";
import { asProblem } from "../engine/failure";
import type { TargetField } from "../engine/machineApi";
import { download, fileName } from "../lib/download";
import { sentenceCase } from "../lib/format";
import { currentGraph } from "../state/document";
import { applyTarget, baseOf, machineOf } from "../state/machine";
import { useResults } from "../state/results";
import { SelectField } from "../ui/fields";
import { Refusal } from "../ui/Refusal";
import { draftOf, type Faults, readDraft, textOf } from "./draft";
import { TargetFields } from "./TargetFields";

const OWN_NAME = "custom";

/** A machine that began as a built-in should not pass for it. */
function firstTarget() {
  const graph = currentGraph();
  const machine = machineOf(graph);
  const isOwn = typeof graph.session?.target === "object";
  return { base: baseOf(machine.name), target: isOwn ? machine : { ...machine, name: OWN_NAME } };
}

function saveTarget(target: Target) {
  const file = { format: "tilescope-target", version: 1, ...target };
  const text = `${JSON.stringify(file, undefined, 2)}\n`;
  download(fileName(`${target.name} target`, "json"), text, "application/json");
}

/** The form for a machine of one's own. The document changes only when it is submitted. */
export function MachineDialog({ onClose }: { onClose: () => void }) {
  const fields = useResults((results) => results.targetFields);
  const builtIn = useResults((results) => results.targets);
  const [first] = useState(firstTarget);
  const [base, setBase] = useState(first.base);
  const [draft, setDraft] = useState(() => draftOf(fields, first.target));
  /** The faults on show. Text is not called wrong while it is being typed. */
  const [faults, setFaults] = useState<Faults>({});
  const [problem, setProblem] = useState<string>();
  const form = useRef<HTMLFormElement>(null);
  const read = readDraft(fields, draft);

  function fill(target: Target, from: Target) {
    setBase(from);
    setDraft(draftOf(fields, target));
    setFaults({});
    setProblem(undefined);
  }

  function change(key: keyof Target, text: string) {
    setDraft({ ...draft, [key]: text });
    // The engine's faults are of fields together, so a change to any may mend them.
    const others = Object.entries(faults).filter(
      ([other]) => other !== key && other in read.faults,
    );
    setFaults(Object.fromEntries(others));
    setProblem(undefined);
  }

  function leave(field: TargetField) {
    const value = read.target[field.key];
    if (value === undefined) setFaults({ ...faults, [field.key]: read.faults[field.key] });
    else setDraft({ ...draft, [field.key]: textOf(field, value) });
  }

  function point(found: Faults) {
    setFaults(found);
    form.current?.querySelector<HTMLElement>(`[name=${Object.keys(found)[0]}]`)?.focus();
  }

  async function whenSound(action: (target: Target) => void) {
    if (Object.keys(read.faults).length > 0) return point(read.faults);
    try {
      action(await engine("wholeTarget", read.target));
    } catch (error) {
      const { message, place } = asProblem(error);
      const field = fields.find(({ key }) => key === place.path);
      if (field) point({ [field.key]: `${message.replace(field.key, field.title)}.` });
      else setProblem(message);
    }
  }

  async function open(file: File | undefined) {
    if (!file) return;
    try {
      const target = await engine("readTarget", file);
      fill(target, baseOf(target.name));
    } catch (error) {
      setProblem(`Could not open ${file.name}. ${sentenceCase(asProblem(error).message)}`);
    }
  }

  function apply(target: Target) {
    applyTarget(target);
    onClose();
  }

  return (
    <Dialog className="wide-dialog machine-dialog">
      <form
        ref={form}
        onSubmit={(event) => {
          event.preventDefault();
          void whenSound(apply);
        }}
      >
        <div className="dialog-head toolbar">
          <Heading slot="title">A machine of your own</Heading>
          <div className="row">
            <SelectField
              label="Start from"
              value={base.name}
              options={builtIn.map(({ name }) => [name, sentenceCase(name)] as const)}
              onChange={(name) => fill({ ...baseOf(name), name: draft.name }, baseOf(name))}
            />
            <Button className="button" onPress={() => fill({ ...base, name: draft.name }, base)}>
              Reset
            </Button>
          </div>
        </div>
        <div className="dialog-body">
          <TargetFields
            {...{ fields, base, draft, faults }}
            target={read.target}
            onChange={change}
            onLeave={leave}
          />
        </div>
        <div className="dialog-foot">
          <Refusal message={problem} />
          <FileTrigger acceptedFileTypes={[".json"]} onSelect={(files) => void open(files?.[0])}>
            <Button className="button">Open a file…</Button>
          </FileTrigger>
          <Button className="button" onPress={() => void whenSound(saveTarget)}>
            Save as a file
          </Button>
          <div className="row end">
            <Button className="button" onPress={onClose}>
              Cancel
            </Button>
            <Button className="button primary" type="submit">
              Use this machine
            </Button>
          </div>
        </div>
      </form>
    </Dialog>
  );
}
