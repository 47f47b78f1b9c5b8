import { useId } from "react";
import { Button } from "react-aria-components";
import { sentenceCase } from "../lib/format";
import { useResults } from "../state/results";
import { useSweepChoices, type Varied } from "../state/sweeping";
import { Icon } from "../ui/Icon";
import { runSweep, useSweep } from "./running";
import type { Setting } from "./settings";

interface ChoiceProps {
  label: string;
  settings: Setting[];
  setting?: Setting;
  values?: string;
  /** The id of the message about these values, if they were refused. */
  fault?: string;
  isOptional?: boolean;
  onChange: (varied: Varied | undefined) => void;
}

function Choice({ label, settings, setting, values, fault, isOptional, onChange }: ChoiceProps) {
  const id = useId();
  return (
    <div className="sweep-choice" data-empty={!setting || undefined}>
      <label htmlFor={id}>{label}</label>
      <select
        id={id}
        value={setting?.name ?? ""}
        onChange={({ target }) => onChange(target.value ? { name: target.value } : undefined)}
      >
        {isOptional && <option value="">nothing else</option>}
        {[...Map.groupBy(settings, ({ group }) => group)].map(([group, members]) => (
          <optgroup key={group} label={group}>
            {members.map(({ name, title }) => (
              <option key={name} value={name}>
                {title}
              </option>
            ))}
          </optgroup>
        ))}
      </select>
      {setting && (
        <input
          aria-label={`Values of ${setting.title}`}
          title="A list, or a range such as 1..8, 0..100+25 or 16..1024*2"
          value={values}
          spellCheck={false}
          autoComplete="off"
          autoCapitalize="off"
          data-typing=""
          aria-invalid={fault !== undefined}
          aria-describedby={fault}
          onChange={({ target }) => onChange({ name: setting.name, values: target.value })}
        />
      )}
    </div>
  );
}

export function SweepForm({ settings }: { settings: Setting[] }) {
  const { first, second } = useSweepChoices();
  const cancel = useSweep((state) => state.cancel);
  const problem = useSweep((state) => state.problem);
  // A graph that only fails to compile as it is set may well compile under other settings.
  const isFaulty = useResults(
    ({ validation }) => !validation?.tensors.length || validation.problems.length > 0,
  );
  const faultId = useId();

  // A name that was kept may be that of another model's dimension.
  const along =
    settings.find(({ name }) => name === first.name) ??
    settings.find(({ name }) => name === "tiles");
  const others = settings.filter((setting) => setting !== along);
  const across = others.find(({ name }) => name === second?.name);
  const textOf = (setting: Setting) =>
    [first, second].find((varied) => varied?.name === setting.name)?.values ?? setting.suggested;
  const chosen = [along, across].filter((setting) => setting !== undefined);
  const blamed = chosen.find(({ name }) => name === problem?.place.path);
  const propsOf = (setting: Setting | undefined) => ({
    setting,
    values: setting && textOf(setting),
    fault: setting && setting === blamed ? faultId : undefined,
  });

  function choose(change: { first?: Varied; second?: Varied }) {
    useSweepChoices.setState(change);
    useSweep.setState({ problem: undefined });
  }

  function start() {
    if (cancel || isFaulty) return;
    // Suggestions follow the document, and must not move when a point is applied.
    const [one, two] = chosen.map((setting) => ({ name: setting.name, values: textOf(setting) }));
    choose({ first: one, second: two });
    void runSweep(chosen.map((setting) => [setting, textOf(setting)]));
  }

  return (
    <form
      className="sweep-form"
      onSubmit={(event) => event.preventDefault()}
      onKeyDown={({ key, target }) =>
        key === "Enter" && target instanceof HTMLInputElement && start()
      }
    >
      <Choice
        label="Vary"
        settings={settings}
        {...propsOf(along)}
        onChange={(to) => choose({ first: to })}
      />
      <Choice
        label="and"
        isOptional
        settings={others}
        {...propsOf(across)}
        onChange={(to) => choose({ second: to })}
      />
      <Button className="button" isDisabled={!cancel && isFaulty} onPress={cancel ?? start}>
        <Icon name={cancel ? "stop" : "play"} />
        {cancel ? "Cancel" : "Sweep"}
      </Button>
      {problem && (
        <p id={faultId} className="field-error" role="alert">
          {sentenceCase(
            blamed ? problem.message.replace(blamed.name, blamed.title) : problem.message,
          )}
          .
        </p>
      )}
    </form>
  );
}
