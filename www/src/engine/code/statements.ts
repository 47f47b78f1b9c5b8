// A graph's tensors and ops as calls of the public API.

import { type OpSchema, opSchemas, validate } from "tilescope";
import { mappingOf, Names, operandsOf } from "../../document/queries";
import type { Body as BodyEntry, GraphDocument, OpEntry, SourceEntry } from "../../document/types";
import { braces, camelCase, literal, propertiesOf, property, quote } from "../../lib/javascript";
import type { Values } from "./values";
import type { Writer } from "./writer";

/** The other functions of `ops` return their first result alone. */
const RETURNS_ALL = ["split_random_seed", "split", "topk", "lstm", "gru", "rnn", "batch_norm"];

const publicSchemas = () =>
  new Map(opSchemas().flatMap((schema) => (schema.internal ? [] : [[schema.name, schema]])));

/** Internal ops have no function in `ops`, and a file says more exactly what a subgraph holds. */
export function hasFunctions(graph: GraphDocument): boolean {
  const schemas = publicSchemas();
  const isPlain = !graph.graphs?.length && !graph.streams?.length;
  return isPlain && graph.ops.every(({ op }) => schemas.has(op));
}

/** In the order that the engine adds them, which decides the program. Faulty ones come last. */
function inOrder({ format, version, tensors, ops }: GraphDocument): OpEntry[] {
  const bare = tensors.map(({ name, dtype, shape }) => ({ name, kind: "variable", dtype, shape }));
  const made = validate({ format, version, tensors: bare, ops, outputs: [] }).tensors;
  const places = new Map(made.map(({ producer }, at) => [producer, at]));
  const place = ({ name }: OpEntry) => places.get(name) ?? made.length;
  return ops.toSorted((a, b) => place(a) - place(b));
}

const scoped = (scope: string | undefined, name: string) => (scope ? `${scope}/${name}` : name);

/** Without the trailing ones that the op would choose itself. */
function namedResults(op: OpEntry, schema: OpSchema, scope: string | undefined): string[] {
  const written = op.inputs[schema.operands[0]?.name ?? ""];
  const usual = schema.inPlace ? [`${op.op}_${written}`] : schema.outputs.map(({ name }) => name);
  const isUsual = (name: string, at: number) =>
    name === scoped(scope, usual[at] ?? usual.at(-1) ?? "");
  return op.outputs.slice(0, op.outputs.findLastIndex((name, at) => !isUsual(name, at)) + 1);
}

class Body {
  readonly #identifiers = new Map<string, string>();
  readonly #opNames = new Names();
  readonly #used: Set<string>;

  constructor(
    readonly graph: GraphDocument,
    readonly writer: Writer,
    readonly values: Values,
  ) {
    const mapped = Object.keys(graph.mappings ?? {});
    this.#used = new Set([...graph.ops.flatMap(operandsOf), ...graph.outputs, ...mapped]);
  }

  #declare(tensor: string): string {
    const identifier = this.writer.identifier(tensor);
    this.#identifiers.set(tensor, identifier);
    return identifier;
  }

  refer = (tensor: unknown): string =>
    Array.isArray(tensor)
      ? `[${tensor.map(this.refer).join(", ")}]`
      : (this.#identifiers.get(tensor as string) ?? "undefined");

  addSource(entry: SourceEntry) {
    const { name, kind, dtype, shape } = entry;
    const values = kind === "input" ? undefined : this.values.ofWeight(entry);
    const operands = values?.code ?? `${literal(shape)}, ${quote(dtype)}`;
    const spec = values && !values.hasSpec && { dtype, shape };
    const options = propertiesOf({ name, ...spec, mapping: mappingOf(this.graph, name) });
    const opening = `const ${this.#declare(name)} = ${this.writer.api(values?.code === "null" ? "variable" : kind)}(${operands}`;
    this.writer.call(opening, options, ")", { kind: "tensor", name });
  }

  #optionsOf(op: OpEntry, schema: OpSchema, scope: string | undefined): string[] {
    const tensors = schema.operands
      .filter(({ name, optional }) => optional && op.inputs[name] !== undefined)
      .map(({ name }) => [name, this.refer(op.inputs[name])] as const);
    const attributes = Object.entries(op.attrs ?? {})
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, literal(value)] as const);
    const isUsualName = op.name === this.#opNames.fresh(scoped(scope, op.op));
    const outputs = namedResults(op, schema, scope);
    return [
      ...[...new Map([...attributes, ...tensors])].map(([key, code]) =>
        property(camelCase(key), code),
      ),
      ...propertiesOf({
        name: isUsualName ? undefined : op.name.slice(scoped(scope, "").length),
        outputs: outputs.length > 0 ? outputs : undefined,
        after: op.after?.length ? op.after : undefined,
      }),
    ];
  }

  addOp(op: OpEntry, schema: OpSchema) {
    const { writer } = this;
    // A scope only makes names. One that the op's name has lost cannot be said in code.
    const isInScope = op.name.startsWith(`${op.scope}/`) && op.name !== `${op.scope}/`;
    const scope = isInScope ? op.scope : undefined;
    const blocks = [
      op.ipu && `${writer.api("ipu")}(${literal(op.ipu)}, () => `,
      op.tile_set === "io" && `${writer.api("ioTiles")}(() => `,
      scope && `${writer.api("nameScope")}(${quote(scope)}, () => `,
    ].filter(Boolean);
    const operands = schema.operands
      .filter(({ optional }) => !optional)
      .map(({ name }) => this.refer(op.inputs[name]));
    const options = this.#optionsOf(op, schema, scope);
    this.#opNames.add(op.name);

    const returned = RETURNS_ALL.includes(op.op) ? op.outputs : op.outputs.slice(0, 1);
    const names = returned.map((name) => this.#declare(name)).join(", ");
    const target = RETURNS_ALL.includes(op.op) ? `[${names}]` : names;
    const callee = `${blocks.join("")}${writer.api("ops")}.${camelCase(op.op)}`;
    const opening = `const ${target} = ${callee}(${operands.join(", ")}`;
    writer.call(opening, options, ")".repeat(blocks.length + 1), { kind: "op", name: op.name });

    for (const [at, name] of op.outputs.entries()) {
      if (at >= returned.length && this.#used.has(name)) {
        writer.line(`  const ${this.#declare(name)} = ir.mainGraph.getTensor(${quote(name)});`);
      }
      const mapping = mappingOf(this.graph, name);
      if (mapping) writer.line(`  ${this.refer(name)}.setMapping(${literal(mapping)});`);
    }
  }
}

export function writeCalls(graph: GraphDocument, writer: Writer, values: Values) {
  const body = new Body(graph, writer, values);
  const schemas = publicSchemas();
  writer.line(`const ir = new ${writer.api("Ir")}();`);
  writer.line();
  writer.line("ir.mainGraph.with(() => {");
  for (const entry of graph.tensors) body.addSource(entry);
  if (graph.ops.length > 0) writer.line();
  for (const op of inOrder(graph)) body.addOp(op, schemas.get(op.op) as OpSchema);
  for (const name of graph.outputs) writer.line(`  ${writer.api("output")}(${body.refer(name)});`);
  if (graph.tensors.length === 0) {
    const [input, output, ops] = [writer.api("input"), writer.api("output"), writer.api("ops")];
    writer.line(`  // const x = ${input}([16, 64], "float32", { name: "x" });`);
    writer.line(`  // ${output}(${ops}.mul(x, x));`);
  }
  writer.line("});");
}

function writeBody(body: BodyEntry, indent: string, writer: Writer, values: Values) {
  writer.line(`${indent}tensors: [`);
  for (const entry of body.tensors) {
    const data = entry.kind === "input" ? undefined : values.listOfWeight(entry);
    const kind = entry.kind === "constant" && !data ? "variable" : entry.kind;
    const parts = [
      ...propertiesOf({ ...entry, kind, data: undefined }),
      ...(data ? [`data: ${data}`] : []),
    ];
    writer.line(`${indent}  ${braces(parts)},`, { kind: "tensor", name: entry.name });
  }
  writer.line(`${indent}],`);
  writer.line(`${indent}ops: [`);
  for (const op of body.ops) {
    writer.line(`${indent}  ${literal({ ...op, source: undefined })},`, {
      kind: "op",
      name: op.name,
    });
  }
  writer.line(`${indent}],`);
  writer.line(`${indent}outputs: ${literal(body.outputs)},`);
}

/** For a graph that `ops` cannot build: its file, entry by entry. */
export function writeFile(graph: GraphDocument, writer: Writer, values: Values) {
  const { format, version, streams, num_host_transfers, graphs = [], mappings } = graph;
  if (graphs.length === 0 && !streams?.length) {
    writer.line("// Some of these ops are internal, and have no function in `ops`.");
  }
  writer.line(`const ir = ${writer.api("load")}({`);
  for (const part of propertiesOf({ format, version, streams, num_host_transfers }))
    writer.line(`  ${part},`);
  if (graphs.length > 0) {
    writer.line("  graphs: [");
    for (const body of graphs) {
      writer.line("    {");
      writer.line(`      name: ${literal(body.name)},`);
      writeBody(body, "      ", writer, values);
      writer.line("    },");
    }
    writer.line("  ],");
  }
  writeBody(graph, "  ", writer, values);
  for (const part of propertiesOf({ mappings })) writer.line(`  ${part},`);
  writer.line("});");
}
