// An op's operands and attributes, as its schema lays them out.

import type { OpSchema } from "tilescope";
import { GRAPH_ATTRIBUTES, streamsOf } from "../document/bodies";
import { setAttribute } from "../document/edits";
import { bodyOf, downstreamOf, tensorsOf } from "../document/queries";
import { slotsOf } from "../document/slots";
import { DTYPES, type GraphDocument, type OpEntry } from "../document/types";
import { own } from "../lib/collections";
import {
  fieldText,
  optional,
  parseInteger,
  parseIntegers,
  parseNumber,
  parseNumbers,
} from "../lib/parse";
import { addFor, wire, wireNewWeight } from "../state/actions";
import { editGraph, useGraph } from "../state/document";
import { useSchema } from "../state/results";
import { Facts } from "../ui/data";
import { CheckField, SelectField, TextField } from "../ui/fields";
import { Group, Links, NameField } from "./parts";

/** A longer name would be cut off beside its field, and so stands above it. */
const LONGEST_BESIDE = 13;

type Attribute = OpSchema["attributes"][number];

const PARSERS: Record<string, (text: string) => unknown> = {
  int: parseInteger,
  float: parseNumber,
  ints: parseIntegers,
  floats: parseNumbers,
};

/** No tensor, stream or graph has this name, as names are trimmed. */
const NEW = "\n";

/** The streams or subgraphs that an attribute can name, if it names one. */
function namedBy(graph: GraphDocument, op: OpEntry, attribute: string) {
  if (attribute === "stream") {
    const streams = streamsOf(graph, op.op === "host_load" ? "h2d" : "d2h");
    return { noun: "stream", names: streams.map(({ name }) => name) };
  }
  if (!GRAPH_ATTRIBUTES.includes(attribute)) return undefined;
  const others = graph.graphs?.filter(({ ops }) => !ops.includes(op)) ?? [];
  return { noun: "subgraph", names: others.flatMap(({ name }) => name ?? []) };
}

function AttributeField({ op, attribute }: { op: OpEntry; attribute: Attribute }) {
  const schema = useSchema(op.op);
  const graph = useGraph();
  const { name, type, help, required, choices } = attribute;
  const value = own(op.attrs, name);
  const unset = required ? "required" : fieldText(attribute.default) || "not set";
  const set = (to: unknown) => editGraph((graph) => setAttribute(graph, op.name, schema, name, to));
  const labelled = { label: name, help };

  if (type === "bool") {
    return <CheckField {...labelled} value={Boolean(value ?? attribute.default)} onChange={set} />;
  }
  const named = type === "text" ? namedBy(graph, op, name) : undefined;
  const offered = type === "dtype" ? DTYPES : (named?.names ?? choices);
  if (named || offered.length > 0) {
    const options = [
      ["", required ? "choose" : `default (${unset})`] as const,
      ...offered,
      ...(named ? [[NEW, `New ${named.noun}`] as const] : []),
    ];
    return (
      <SelectField
        {...labelled}
        value={fieldText(value)}
        options={options}
        onChange={(to) => (to === NEW ? addFor(op, name, schema) : set(to || undefined))}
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

function Operands({ op, operands }: { op: OpEntry; operands: OpSchema["operands"] }) {
  const graph = useGraph();
  const later = downstreamOf(graph, op.name);
  const body = bodyOf(graph, { kind: "op", name: op.name }) ?? graph;
  const choices = tensorsOf(body).filter((name) => !later.has(name));
  const weight = body === graph ? "New variable" : "New constant";
  return slotsOf(op, operands).map(({ operand, at, tensor, state }) => {
    const { optional: mayBeLeft, help } = operands.find(({ name }) => name === operand) ?? {};
    const usual = mayBeLeft ? "none" : "not wired";
    const blank =
      at === undefined ? usual : { wired: "remove", optional: "add one", missing: usual }[state];
    return (
      <SelectField
        key={`${operand} ${at}`}
        label={at === undefined ? operand : `${operand} ${at}`}
        help={at !== undefined && state === "wired" ? undefined : help}
        value={fieldText(tensor)}
        options={[["", blank], ...choices, [NEW, weight]]}
        onChange={(to) =>
          to === NEW
            ? wireNewWeight(op.name, operand, at)
            : wire(op.name, operand, to || undefined, at)
        }
      />
    );
  });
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

export function Form({ op }: { op: OpEntry }) {
  const schema = useSchema(op.op);
  const help = `${op.op} does not take this.`;
  const operands = withStrays(schema?.operands ?? [], op.inputs, {
    optional: true,
    variadic: false,
    help,
  });
  const attributes = withStrays(schema?.attributes ?? [], op.attrs, {
    type: "float",
    required: false,
    default: null,
    choices: [],
    help,
  });
  return (
    <>
      <NameField subject={{ kind: "op", name: op.name }} />
      {operands.length > 0 && (
        <Group title="Operands">
          <Operands op={op} operands={operands} />
        </Group>
      )}
      {attributes.length > 0 && (
        <Group title="Attributes">
          {attributes.map((attribute) => (
            <div
              key={attribute.name}
              className="attribute"
              data-long={attribute.name.length > LONGEST_BESIDE || undefined}
            >
              <AttributeField op={op} attribute={attribute} />
            </div>
          ))}
        </Group>
      )}
    </>
  );
}

/** What `Form` shows, for an op that cannot be edited. */
export function ReadOnlyForm({ op }: { op: OpEntry }) {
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
