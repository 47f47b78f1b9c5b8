import type { OpSchema } from "tilescope";
import { setAttribute } from "../document/edits";
import { downstreamOf, tensorNames } from "../document/queries";
import { DTYPES, type OpEntry } from "../document/types";
import { own } from "../lib/collections";
import { formatCycles } from "../lib/format";
import { optional, parseInteger, parseIntegers, parseNumber } from "../lib/parse";
import { wire } from "../state/actions";
import { edit, useGraph } from "../state/document";
import { useCompiled, useSchema } from "../state/results";
import { Bytes, Facts } from "../ui/data";
import { CheckField, SelectField, TextField } from "../ui/fields";
import { Group, Links, NameField, ProblemsOf, RemoveButton, Section } from "./parts";

type Attribute = OpSchema["attributes"][number];

const PARSERS: Record<string, (text: string) => unknown> = {
  int: parseInteger,
  float: parseNumber,
  ints: parseIntegers,
};

const asText = (value: unknown) =>
  Array.isArray(value) ? value.join(", ") || "[]" : String(value ?? "");

function AttributeField({ op, attribute }: { op: OpEntry; attribute: Attribute }) {
  const schema = useSchema(op.op);
  const { name, type, help, required } = attribute;
  const value = own(op.attrs, name);
  const unset = required ? "required" : asText(attribute.default) || "not set";
  const set = (to: unknown) => edit((graph) => setAttribute(graph, op.name, schema, name, to));
  const labelled = { label: name, help };

  if (type === "bool") {
    return <CheckField {...labelled} value={Boolean(value ?? attribute.default)} onChange={set} />;
  }
  if (type === "dtype") {
    const options = [["", required ? "choose" : `default (${unset})`] as const, ...DTYPES];
    return (
      <SelectField
        {...labelled}
        value={asText(value)}
        options={options}
        onChange={(to) => set(to || undefined)}
      />
    );
  }
  const parse = optional(PARSERS[type] ?? String);
  return (
    <TextField
      {...labelled}
      value={asText(value)}
      placeholder={unset}
      parse={parse}
      onCommit={set}
    />
  );
}

function Operands({ op, operands }: { op: OpEntry; operands: OpSchema["operands"] }) {
  const graph = useGraph();
  const later = downstreamOf(graph, op.name);
  const choices = tensorNames(graph).filter((name) => !later.has(name));
  return operands.map(({ name, optional: mayBeLeft, help }) => (
    <SelectField
      key={name}
      label={name}
      help={help}
      value={asText(own(op.inputs, name))}
      options={[["", mayBeLeft ? "none" : "not wired"], ...choices]}
      onChange={(tensor) => wire(op.name, name, tensor || undefined)}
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

export function OpSection({ op }: { op: OpEntry }) {
  const schema = useSchema(op.op);
  const cost = useCompiled()?.profile.ops.find(({ name }) => name === op.name);
  const subject = { kind: "op", name: op.name } as const;
  const help = `${op.op} does not take this.`;
  const operands = withStrays(schema?.operands ?? [], op.inputs, { optional: true, help });
  const attributes = withStrays(schema?.attributes ?? [], op.attrs, {
    type: "float",
    required: false,
    default: null,
    help,
  });

  return (
    <Section kind="Op" name={op.name} action={<RemoveButton subject={subject} />}>
      {schema && <p className="muted">{schema.summary}</p>}
      <ProblemsOf subject={subject} />
      <NameField subject={subject} />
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
      <Group title="Result">
        <Facts
          of={{
            Makes: <Links kind="tensor" names={op.outputs} />,
            Takes: cost && formatCycles(cost.cycles),
            Exchanges: cost && <Bytes count={cost.exchangeBytes} />,
            Plan: cost?.plan ? describePlan(cost.plan) : undefined,
          }}
        />
      </Group>
    </Section>
  );
}

function describePlan(plan: object) {
  const cuts = Object.entries(plan).filter(([, parts]) => parts > 1);
  return cuts.map(([axis, parts]) => `${axis}\u00a0÷\u00a0${parts}`).join(", ") || "no split";
}
