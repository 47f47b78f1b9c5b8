import type { OpSchema } from "tilescope";
import { setAttribute } from "../document/edits";
import { downstreamOf, tensorNames } from "../document/queries";
import { DTYPES, type OpEntry } from "../document/types";
import { own } from "../lib/collections";
import { formatCycles, formatShare, plural } from "../lib/format";
import { fieldText, optional, parseInteger, parseIntegers, parseNumber } from "../lib/parse";
import { isDerived, wire, wireNewWeight } from "../state/actions";
import { editGraph, useGraph } from "../state/document";
import { useCompiled, useResults, useSchema } from "../state/results";
import { useInspect } from "../state/useAnswer";
import { selectStep, setView } from "../state/view";
import { Bytes, Facts } from "../ui/data";
import { CheckField, SelectField, TextField } from "../ui/fields";
import { PrecisionNote } from "./PrecisionNote";
import {
  Action,
  DerivedNote,
  Group,
  Links,
  NameField,
  ProblemsOf,
  RemoveButton,
  Section,
} from "./parts";

type Attribute = OpSchema["attributes"][number];

const PARSERS: Record<string, (text: string) => unknown> = {
  int: parseInteger,
  float: parseNumber,
  ints: parseIntegers,
};

function AttributeField({ op, attribute }: { op: OpEntry; attribute: Attribute }) {
  const schema = useSchema(op.op);
  const { name, type, help, required } = attribute;
  const value = own(op.attrs, name);
  const unset = required ? "required" : fieldText(attribute.default) || "not set";
  const set = (to: unknown) => editGraph((graph) => setAttribute(graph, op.name, schema, name, to));
  const labelled = { label: name, help };

  if (type === "bool") {
    return <CheckField {...labelled} value={Boolean(value ?? attribute.default)} onChange={set} />;
  }
  if (type === "dtype") {
    const options = [["", required ? "choose" : `default (${unset})`] as const, ...DTYPES];
    return (
      <SelectField
        {...labelled}
        value={fieldText(value)}
        options={options}
        onChange={(to) => set(to || undefined)}
      />
    );
  }
  const parse = optional(PARSERS[type] ?? String);
  return (
    <TextField
      {...labelled}
      value={fieldText(value)}
      placeholder={unset}
      parse={parse}
      onCommit={set}
    />
  );
}

/** No tensor has this name, as names are trimmed. */
const NEW_WEIGHT = "\n";

function Operands({ op, operands }: { op: OpEntry; operands: OpSchema["operands"] }) {
  const graph = useGraph();
  const later = downstreamOf(graph, op.name);
  const choices = tensorNames(graph).filter((name) => !later.has(name));
  return operands.map(({ name, optional: mayBeLeft, help }) => (
    <SelectField
      key={name}
      label={name}
      help={help}
      value={fieldText(own(op.inputs, name))}
      options={[["", mayBeLeft ? "none" : "not wired"], ...choices, [NEW_WEIGHT, "New variable"]]}
      onChange={(tensor) =>
        tensor === NEW_WEIGHT
          ? wireNewWeight(op.name, name)
          : wire(op.name, name, tensor || undefined)
      }
    />
  ));
}

/** Names in the file that the schema lacks get a field too, or they could never be removed. */
function withStrays<T extends { name: string }>(
  declared: T[],
  given: object | undefined,
  stray: Omit<T, "name">,
) {
  const strays = Object.keys(given ?? {}).filter(
    (key) => !declared.some(({ name }) => name === key),
  );
  return [...declared, ...strays.map((name) => ({ ...stray, name }) as T)];
}

function Form({ op }: { op: OpEntry }) {
  const schema = useSchema(op.op);
  const help = `${op.op} does not take this.`;
  const operands = withStrays(schema?.operands ?? [], op.inputs, { optional: true, help });
  const attributes = withStrays(schema?.attributes ?? [], op.attrs, {
    type: "float",
    required: false,
    default: null,
    help,
  });
  return (
    <>
      <NameField subject={{ kind: "op", name: op.name }} />
      <Group title="Operands">
        <Operands op={op} operands={operands} />
      </Group>
      {attributes.length > 0 && (
        <Group title="Attributes">
          {attributes.map((attribute) => (
            <AttributeField key={attribute.name} op={op} attribute={attribute} />
          ))}
        </Group>
      )}
    </>
  );
}

/** What `Form` shows, for an op that cannot be edited. */
function ReadOnlyForm({ op }: { op: OpEntry }) {
  const operands = Object.entries(op.inputs).map(([operand, tensors]) => [
    operand,
    <Links key={operand} kind="tensor" names={[tensors].flat()} />,
  ]);
  const attributes = Object.entries(op.attrs ?? {}).map(([name, value]) => [
    name,
    fieldText(value),
  ]);
  return (
    <>
      <Group title="Operands">
        <Facts of={Object.fromEntries(operands)} />
      </Group>
      {attributes.length > 0 && (
        <Group title="Attributes">
          <Facts of={Object.fromEntries(attributes)} />
        </Group>
      )}
    </>
  );
}

function Figures({ name }: { name: string }) {
  const profile = useCompiled()?.profile;
  const cost = useInspect({ kind: "ops" }).answer?.find((op) => op.name === name);
  if (!profile || !cost) return null;
  const plan = profile.ops.find((op) => op.name === name)?.plan;
  const [begin = 0, end = 0] = cost.steps ?? [];
  return (
    <Group title="What it costs">
      <Facts
        of={{
          Takes: `${formatCycles(cost.cycles)} (${formatShare(cost.share, 1)})`,
          Steps: end > begin && (
            <Action onPress={() => selectStep(begin)}>
              {end - begin > 1 ? `${begin + 1} to ${end}` : `step ${end}`}
            </Action>
          ),
          "Works on": plural(cost.tiles, "tile"),
          Balance: cost.balance !== undefined && formatShare(cost.balance, 1),
          Exchanges: <Bytes count={cost.exchangeBytes} />,
          Temporaries: <Bytes count={cost.temporaryBytes} />,
          "Fullest tile": <Bytes count={cost.fullestTileBytes} />,
          Plan: plan ? describePlan(plan) : undefined,
        }}
      />
    </Group>
  );
}

function Source({ source }: { source: string }) {
  const scripted = useGraph().ui.script !== undefined;
  if (!scripted) return source;
  // The script's editor puts its cursor on the line of the selected op.
  return (
    <Action onPress={() => setView({ editor: "script", pane: "graph" })}>
      line {/\d+$/.exec(source)?.[0] ?? source}
    </Action>
  );
}

export function OpSection({ op }: { op: OpEntry }) {
  const schema = useSchema(op.op);
  const subject = { kind: "op", name: op.name } as const;
  const derived = isDerived(subject);
  const [result] = op.outputs;
  const dtype = useResults(
    ({ validation }) => validation?.tensors.find((t) => t.name === result)?.dtype,
  );

  return (
    <Section kind="Op" name={op.name} action={!derived && <RemoveButton subject={subject} />}>
      {schema && <p className="muted">{schema.summary}</p>}
      {derived && <DerivedNote />}
      <ProblemsOf subject={subject} />
      <PrecisionNote subject={subject} from={dtype === "float16" ? result : undefined} />
      {derived ? <ReadOnlyForm op={op} /> : <Form op={op} />}
      <Group title="Result">
        <Facts
          of={{
            Makes: <Links kind="tensor" names={op.outputs} />,
            Source: op.source !== undefined && <Source source={op.source} />,
          }}
        />
      </Group>
      <Figures name={op.name} />
    </Section>
  );
}

function describePlan(plan: object) {
  const cuts = Object.entries(plan).filter(([, parts]) => parts > 1);
  return cuts.map(([axis, parts]) => `${axis}\u00a0÷\u00a0${parts}`).join(", ") || "no split";
}
