import { type ChangeEvent, useId } from "react";
import type { Target } from "tilescope";
import type { TargetField } from "../engine/machineApi";
import { sentenceCase } from "../lib/format";
import { appliesTo, CHOICES, type Draft, type Faults, textOf } from "./draft";

/** The schema tells of fields that are left out, and a form leaves none out. */
const NAME_HELP = "What the top bar and profiles call it.";

interface Shared {
  /** The built-in that the form started from. */
  base: Target;
  /** The fields as far as they can be read. */
  target: Partial<Target>;
  draft: Draft;
  faults: Faults;
  onChange: (key: keyof Target, text: string) => void;
  onLeave: (field: TargetField) => void;
}

function Field({ field, base, target, draft, faults, ...on }: Shared & { field: TargetField }) {
  const { key, title, help, choices } = field;
  const id = useId();
  const fault = faults[key];
  const differs = key !== "name" && key in target && target[key] !== base[key];
  const usual = textOf(field, base[key]);
  const control = {
    id,
    name: key,
    value: draft[key],
    "aria-invalid": fault !== undefined,
    "aria-describedby": `${id}-note`,
    onChange: (event: ChangeEvent<{ value: string } & Element>) =>
      on.onChange(key, event.target.value),
  };
  return (
    <div className="field" data-differs={differs || undefined}>
      <label htmlFor={id}>{title}</label>
      {choices ? (
        <select {...control}>
          {choices.map((choice) => (
            <option key={choice} value={choice}>
              {CHOICES[choice] ?? choice}
            </option>
          ))}
        </select>
      ) : (
        <input
          {...control}
          spellCheck={false}
          autoComplete="off"
          onBlur={() => on.onLeave(field)}
        />
      )}
      <p id={`${id}-note`} className={fault ? "field-error" : "field-help"} aria-live="polite">
        {fault ?? (key === "name" ? NAME_HELP : help)}
        {!fault && differs && (
          <span className="usual">
            {" "}
            {sentenceCase(base.name)}: {CHOICES[usual] ?? usual}.
          </span>
        )}
      </p>
    </div>
  );
}

/** The fields in their groups, which come in the order of their first figures. */
export function TargetFields({ fields, ...shared }: Shared & { fields: TargetField[] }) {
  const groups = new Set([...fields.filter(({ range }) => range), ...fields].map((f) => f.group));
  const shown = fields.filter(({ key }) => appliesTo(shared.draft.exchange, key));
  return [...groups].map((group) => (
    <fieldset key={group} className="target-group" aria-label={group}>
      <h3>{group}</h3>
      <div>
        {shown
          .filter((field) => field.group === group)
          .map((field) => (
            <Field key={field.key} field={field} {...shared} />
          ))}
      </div>
    </fieldset>
  ));
}
