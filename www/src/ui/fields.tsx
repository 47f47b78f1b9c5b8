import {
  type ChangeEvent,
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useId,
  useState,
} from "react";

/** A pause in typing this long applies what was typed, as Enter does. */
const PAUSE_MS = 700;
/** A longer list is slow to lay out, and so is filled only once the user comes near it. */
const MOST_EAGER_OPTIONS = 200;

interface Labelled {
  label: string;
  help?: string;
}

interface RowProps extends Labelled {
  id: string;
  error?: string;
  children: ReactNode;
}

const Row = ({ id, label, help, error, children }: RowProps) => (
  <div className="field">
    <label htmlFor={id} title={label.length > 12 ? label : undefined}>
      {label}
    </label>
    {children}
    {(error || help) && (
      <p id={`${id}-note`} className={error ? "field-error" : "field-help"} aria-live="polite">
        {error ?? help}
      </p>
    )}
  </div>
);

interface TextFieldProps<T> extends Labelled {
  value: string;
  placeholder?: string;
  multiline?: boolean;
  /** Waits for Enter or for the focus to leave, where half-typed text would do harm. */
  patient?: boolean;
  /** Throws an Error whose message tells the user what to type. */
  parse: (text: string) => T;
  onCommit: (value: T) => void;
}

export function TextField<T>(props: TextFieldProps<T>) {
  const { value, placeholder, multiline, patient, parse, onCommit, ...labelled } = props;
  const id = useId();
  const [draft, setDraft] = useState<{ text: string; applied?: boolean; error?: string }>();
  const [lastValue, setLastValue] = useState(value);
  if (value !== lastValue) {
    // What the user is typing outlives the change that it caused, but no other, such as an undo.
    setLastValue(value);
    setDraft(draft?.applied ? { text: draft.text } : undefined);
  }

  function commit(finished: boolean) {
    if (!draft) return;
    let parsed: T;
    try {
      parsed = parse(draft.text);
    } catch (error) {
      if (finished) setDraft({ text: draft.text, error: (error as Error).message });
      return;
    }
    setDraft(finished ? undefined : { text: draft.text, applied: true });
    if (draft.text !== value) onCommit(parsed);
  }

  const typed = draft?.text;
  const paused = useEffectEvent(() => commit(false));
  useEffect(() => {
    if (typed === undefined || patient) return;
    const timer = setTimeout(paused, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, patient]);

  const Control = multiline ? "textarea" : "input";
  return (
    <Row id={id} error={draft?.error} {...labelled}>
      <Control
        id={id}
        value={typed ?? value}
        placeholder={placeholder}
        spellCheck={false}
        autoComplete="off"
        autoCapitalize="off"
        aria-invalid={draft?.error !== undefined}
        aria-describedby={draft?.error || labelled.help ? `${id}-note` : undefined}
        data-typing={draft ? "" : undefined}
        onChange={(event: ChangeEvent<{ value: string } & Element>) =>
          setDraft({ text: event.target.value })
        }
        onBlur={() => commit(true)}
        onKeyDown={(event: KeyboardEvent) => {
          if (event.key === "Enter" && !multiline) commit(true);
          if (event.key === "Escape") setDraft(undefined);
        }}
      />
    </Row>
  );
}

interface SelectFieldProps<Key extends string> extends Labelled {
  value: Key;
  options: readonly (Key | readonly [key: Key, text: string])[];
  onChange: (value: Key) => void;
}

export function SelectField<Key extends string>(props: SelectFieldProps<Key>) {
  const { value, options, onChange, ...labelled } = props;
  const id = useId();
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  // A file may hold a value that is not on offer. Show it, not the first option in its place.
  if (!pairs.some(([key]) => key === value)) pairs.unshift([value, value]);
  const [approached, setApproached] = useState(false);
  const listed =
    approached || pairs.length <= MOST_EAGER_OPTIONS
      ? pairs
      : pairs.filter(([key]) => key === value);
  return (
    <Row id={id} {...labelled}>
      <select
        id={id}
        value={value}
        aria-describedby={labelled.help ? `${id}-note` : undefined}
        onChange={(event) => onChange(event.target.value as Key)}
        onFocus={() => setApproached(true)}
        onPointerEnter={() => setApproached(true)}
      >
        {listed.map(([key, text]) => (
          <option key={key} value={key}>
            {text}
          </option>
        ))}
      </select>
    </Row>
  );
}

interface CheckFieldProps extends Labelled {
  value: boolean;
  onChange: (value: boolean) => void;
}

export function CheckField({ value, onChange, ...labelled }: CheckFieldProps) {
  const id = useId();
  return (
    <Row id={id} {...labelled}>
      <input
        id={id}
        type="checkbox"
        checked={value}
        onChange={(event) => onChange(event.target.checked)}
      />
    </Row>
  );
}
