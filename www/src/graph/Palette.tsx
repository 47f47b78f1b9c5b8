// The lists of what can be added to the graph, and of the wires that can be made.

import type { OpSchema, Validation } from "tilescope";
import { bodyOf, downstreamOf, operandsOf, tensorsOf, upstreamOf } from "../document/queries";
import { slotsOf } from "../document/slots";
import type { GraphDocument, OpEntry, Subject } from "../document/types";
import { formatList, sentenceCase } from "../lib/format";
import { addOp, addSource, wire } from "../state/actions";
import { useGraph } from "../state/document";
import { useResults } from "../state/results";
import { type Choice, Choices } from "./Choices";
import { focusPart } from "./cursor";

const SOURCES = [
  { name: "input", summary: "A tensor that the host sends for each run." },
  { name: "variable", summary: "A weight, which keeps its value between runs." },
  { name: "constant", summary: "A tensor whose values never change." },
] as const;

const COMMON = [
  ...SOURCES.map(({ name }) => name),
  ..."add mul scaled_add relu cast matmul conv max_pool softmax group_norm layer_norm lrn".split(
    " ",
  ),
  ..."reshape transpose concat random_normal".split(" "),
];

/** A new op reads `operand`, or else the selected tensor. */
export function AddPalette({ operand, opsOnly }: { operand?: string; opsOnly?: boolean }) {
  const schemas = useResults((results) => results.schemas);
  const sources = SOURCES.map((source) => ({
    ...source,
    category: "Tensors",
    perform: () => focusPart(addSource(source.name)),
  }));
  const ops = schemas
    .filter((schema) => !schema.internal)
    .map((schema) => ({
      ...schema,
      category: sentenceCase(schema.category),
      perform: () => focusPart(addOp(schema, operand)),
    }));
  return (
    <Choices
      label="Search ops"
      placeholder={operand === undefined ? "Search ops" : `An op that reads ${operand}`}
      none="No op matches."
      common={COMMON}
      choices={opsOnly ? ops : [...sources, ...ops]}
    />
  );
}

/** An op's places for wires, with how badly each needs one: 0 is the most. */
function portsOf(op: OpEntry, schemas: OpSchema[]) {
  return slotsOf(op, schemas.find(({ name }) => name === op.op)?.operands).map((slot) => ({
    ...slot,
    op: op.name,
    rank: ["missing", "optional", "wired"].indexOf(slot.state),
  }));
}

const PORT_STATES = ["Missing operands", "Optional operands", "In place of another wire"];

function wiresFor(
  graph: GraphDocument,
  subject: Subject,
  schemas: OpSchema[],
  validation?: Validation,
) {
  const specs = new Map(validation?.tensors.map((tensor) => [tensor.name, tensor]));
  const body = bodyOf(graph, subject) ?? graph;
  const newestFirst = tensorsOf(body).reverse();
  let ops: OpEntry[];
  let tensors: string[];
  if (subject.kind === "op") {
    const later = downstreamOf(graph, subject.name);
    ops = body.ops.filter(({ name }) => name === subject.name);
    tensors = [...new Set([...ops.flatMap(operandsOf), ...newestFirst])].filter(
      (name) => !later.has(name),
    );
  } else {
    const earlier = upstreamOf(graph, subject.name);
    ops = body.ops.filter(({ name }) => !earlier.has(name)).reverse();
    tensors = newestFirst.filter((name) => name === subject.name);
  }
  const ports = ops.flatMap((op) => portsOf(op, schemas)).sort((a, b) => a.rank - b.rank);
  return ports.flatMap(({ op, operand, at, tensor: wired, rank }) =>
    tensors
      .filter((tensor) => tensor !== wired)
      .map((tensor): Choice => {
        const spec = specs.get(tensor);
        const notes = [
          spec && `${spec.dtype} ${formatList(spec.shape)}`,
          wired && `in place of ${wired}`,
        ];
        return {
          name: `${tensor} to ${operand}${at === undefined ? "" : ` ${at}`} of ${op}`,
          summary: notes.filter(Boolean).join(", "),
          category: PORT_STATES[rank] ?? "",
          perform: () => {
            wire(op, operand, tensor, at);
            focusPart(subject);
          },
        };
      }),
  );
}

/** Every wire to an op or from a tensor that would make no cycle, the most likely first. */
export function WirePalette({ subject }: { subject: Subject }) {
  const graph = useGraph();
  const schemas = useResults((results) => results.schemas);
  const validation = useResults((results) => results.validation);
  return (
    <Choices
      label="Search wires"
      placeholder={`A wire ${subject.kind === "op" ? "to" : "from"} ${subject.name}`}
      startOnFirst
      none="No such wire can be made."
      choices={wiresFor(graph, subject, schemas, validation)}
    />
  );
}
