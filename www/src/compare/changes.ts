// What differs between the documents of two runs, in words.

import type { Mapping, SessionOptions } from "tilescope";
import { mappingOf, tensorNames } from "../document/queries";
import { recipeOf } from "../document/recipes";
import type { GraphDocument, OpEntry, Recipe, SourceEntry } from "../document/types";
import { formatList, plural } from "../lib/format";

export interface Difference {
  what: string;
  a: string;
  b: string;
}

/** Something that a document says. Its text is made only if it differs. */
type Fact = { what: string; value: unknown; text?: () => string };
/** An op or tensor, or the settings: what to call it if only one document has it, and its facts. */
type Part = { what: string; text: string; facts: Fact[] };

function same(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (isList(a) || isList(b)) {
    return isList(a) && isList(b) && a.length === b.length && a.every((v, at) => same(v, b[at]));
  }
  const [left, right] = [new Map(Object.entries(a)), new Map(Object.entries(b))];
  return [...left.keys(), ...right.keys()].every((key) => same(left.get(key), right.get(key)));
}

const isList = (value: object): value is unknown[] =>
  Array.isArray(value) || ArrayBuffer.isView(value);

function plain(value: unknown): string {
  if (Array.isArray(value)) return formatList(value.map(plain));
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

function describeMapping(mapping: Mapping | undefined): string {
  switch (mapping?.kind) {
    case "linear":
      return mapping.offset ? `linear from tile ${mapping.offset}` : "linear";
    case "tile":
      return `all on tile ${mapping.tile}`;
    case "grid":
      return `grid ${formatList(mapping.splits)}`;
    case "intervals":
      return `intervals on ${plural(mapping.tiles.filter(({ length }) => length).length, "tile")}`;
    default:
      return "automatic";
  }
}

function describeRecipe({ kind, ...parameters }: Recipe): string {
  const short = Object.entries(parameters).filter(
    ([, value]) => typeof value !== "object" && String(value).length < 80,
  );
  return [kind, ...short.map(([name, value]) => `${name} ${value}`)].join(", ");
}

function sourcePart(graph: GraphDocument, tensor: SourceEntry): Part {
  const { name, kind, dtype, shape, data } = tensor;
  const recipe = recipeOf(graph, tensor);
  const given = data === undefined ? "none" : "values";
  return {
    what: `Tensor ${name}`,
    text: `${kind}, ${dtype} ${formatList(shape)}`,
    facts: [
      { what: `Kind of ${name}`, value: kind },
      { what: `Type of ${name}`, value: dtype },
      { what: `Shape of ${name}`, value: shape },
      {
        what: `Data of ${name}`,
        value: recipe ?? data,
        text: () => (recipe ? describeRecipe(recipe) : given),
      },
    ],
  };
}

const opPart = ({
  name,
  op,
  inputs,
  attrs = {},
  outputs,
  after,
  ipu,
  tile_set,
}: OpEntry): Part => ({
  what: `Op ${name}`,
  text: `${op}(${Object.values(inputs).flat().join(", ")})`,
  facts: [
    { what: `Kind of op ${name}`, value: op },
    ...Object.entries(inputs).map(([key, value]) => ({ what: `Operand ${key} of ${name}`, value })),
    ...Object.entries(attrs).map(([key, value]) => ({ what: `${key} of ${name}`, value })),
    { what: `Results of ${name}`, value: outputs },
    { what: `Ops before ${name}`, value: after },
    { what: `IPU of ${name}`, value: ipu ?? 0 },
    { what: `Tile set of ${name}`, value: tile_set ?? "compute" },
  ],
});

function settingsPart({ session = {}, outputs, ui }: GraphDocument): Part {
  const { target = "mk2", numerics = "accurate", partials = "float32" } = session;
  const implied = numerics === "popart" ? "saturate" : "infinity";
  const settings: Partial<Record<keyof SessionOptions, Fact>> = {
    target: { what: "Target", value: target },
    tiles: { what: "Tiles", value: session.tiles ?? "the whole chip" },
    numerics: { what: "Arithmetic", value: numerics },
    // What the arithmetic implies is no change of its own.
    overflow: {
      what: "Overflow",
      value: session.overflow,
      text: () => session.overflow ?? implied,
    },
    partials: { what: "Partials", value: partials },
  };
  const others = Object.entries(session).filter(([key]) => !Object.hasOwn(settings, key));
  const facts = [
    ...Object.values(settings),
    ...others.map(([what, value]) => ({ what, value })),
    { what: "Outputs", value: outputs },
    {
      what: "Gradients",
      value: ui.gradients,
      text: () => (ui.gradients ? plain(ui.gradients) : "off"),
    },
  ];
  return { what: "Settings", text: "", facts };
}

const mappingsPart = (graph: GraphDocument, names: string[]): Part => ({
  what: "Mappings",
  text: "",
  facts: names.map((name) => {
    const mapping = mappingOf(graph, name);
    const value = mapping?.kind === "linear" ? { offset: mapping.offset ?? 0 } : mapping;
    return { what: `Mapping of ${name}`, value, text: () => describeMapping(mapping) };
  }),
});

/** The entries of both lists side by side, matched by `what`. */
function pairs<T extends { what: string }>(a: T[], b: T[]) {
  const index = (list: T[]) => new Map(list.map((entry) => [entry.what, entry]));
  const [left, right] = [index(a), index(b)];
  const all = new Set([...left.keys(), ...right.keys()]);
  return Array.from(all, (what) => [what, left.get(what), right.get(what)] as const);
}

const textOf = (fact?: Fact) =>
  fact?.text?.() ?? (fact?.value === undefined ? "not set" : plain(fact.value));

export function changesBetween(a: GraphDocument, b: GraphDocument): Difference[] {
  const [inA, inB] = [new Set(tensorNames(a)), new Set(tensorNames(b))];
  const mapped = [a, b].flatMap(({ tensors, mappings = {} }) => [
    ...tensors.flatMap(({ name, mapping }) => (mapping ? [name] : [])),
    ...Object.keys(mappings),
  ]);
  const shared = mapped.filter((name) => inA.has(name) && inB.has(name));
  const partsOf = (graph: GraphDocument) => [
    settingsPart(graph),
    mappingsPart(graph, shared),
    ...graph.tensors.map((tensor) => sourcePart(graph, tensor)),
    ...graph.ops.map(opPart),
  ];
  return pairs(partsOf(a), partsOf(b)).flatMap(([what, left, right]) => {
    if (!left || !right) return [{ what, a: left?.text ?? "absent", b: right?.text ?? "absent" }];
    return pairs(left.facts, right.facts)
      .filter(([, before, after]) => !same(before?.value, after?.value))
      .map(([what, before, after]) => {
        const [a, b] = [textOf(before), textOf(after)];
        return { what, a, b: a === b ? `${b} (changed)` : b };
      });
  });
}
