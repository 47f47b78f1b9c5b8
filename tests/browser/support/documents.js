// The page's documents, made in Node: the examples, and seeded random graphs.

import { readdirSync } from "node:fs";
import { validate } from "tilescope";
import { fromRoot } from "../../../scripts/lib/process.mjs";
import { checkGraph } from "../../../www/src/engine/data.ts";
import { openFile } from "../../../www/src/engine/files.ts";
import { graphFile, readExample } from "./reference.js";
import { seeded } from "./seeded.js";

export const documentOf = (file) => openFile(Buffer.from(JSON.stringify(file)), {}).graph;

export const exampleDocuments = () =>
  [
    ...readdirSync(fromRoot("examples")).filter((name) => name.endsWith(".json")),
    "onnx/norm_block/model.onnx",
  ].map((name) => openFile(readExample(name), {}).graph);

const NAMES = [
  ...["x", "mul", "mul_1", "mul_out", "ir", "ops", "output", "class", "backward", "1st", "a/b"],
  ...["__proto__", "constructor", "<b>", "=1+1", "a b", "a_b", "名前", "x".repeat(200)],
  ...[
    '"); throw 1; ("',
    "line\nbreak",
    "back\\",
    "\u2028",
    "`$",
    "*/",
    'from "tilescope"',
    "../up",
    "`\u0024{process.exit(1)}`",
    "\u202eright\u200f",
  ],
];
const SHAPES = [[], [4], [4, 8], [40, 32]];
const ODD_VALUES = ["NaN", "Infinity", "-Infinity", "-0", 0.1];

/** Awkward names, every form of data and mapping, labels, order, and ops out of order. */
export function randomDocument(seed) {
  const below = seeded(seed * 7919);
  const pick = (choices) => choices[below(choices.length)];
  const maybe = (value) => (below(3) === 0 ? value : undefined);
  const namer = (left) => () => left.splice(below(left.length), 1)[0];
  const [tensorName, opName] = [namer([...NAMES]), namer([...NAMES])];
  const shape = pick(SHAPES);
  const dtype = pick(["float16", "float32", "float32", "int64"]);
  const count = shape.reduce((product, size) => product * size, 1);
  const value = () =>
    dtype === "int64"
      ? pick([1, -7, "9007199254740993"])
      : (maybe(pick(ODD_VALUES)) ?? below(99) / 8);
  const labels = { ipu: maybe(1), tile_set: maybe("io") };
  const tiles = 4 + below(4);
  // A mapping numbers tiles through all IPUs, and must stay on its tensor's own.
  const first = (labels.ipu ?? 0) * tiles;
  const mapping = () =>
    pick([
      undefined,
      { kind: "linear", offset: first + 1 },
      { kind: "tile", tile: first + below(4) },
      { kind: "intervals", tiles: [...Array(first + 1).fill([]), [[0, count]]] },
    ]);

  const data = [];
  const tensors = Array.from({ length: 1 + below(3) }, (_, at) => {
    const kind = at === 0 ? "input" : pick(["input", "variable", "constant"]);
    const entry = { name: tensorName(), kind, dtype, shape, mapping: mapping() };
    const list = Array.from({ length: count }, value);
    const bytes = Buffer.alloc(count * { float16: 2, float32: 4, int64: 8 }[dtype], below(60));
    const recipe = pick([
      { kind: "uniform", low: 1, high: 5, seed },
      { kind: "values", values: list },
    ]);
    if (kind === "input" || below(3) === 0) data.push([entry.name, recipe]);
    else entry.data = pick([list, list.map(() => 3), { base64: bytes.toString("base64") }]);
    return entry;
  });

  const made = tensors.map(({ name }) => name);
  const file = graphFile({ tensors, ops: [], outputs: [], session: { tiles } });
  const bare = tensors.map(({ name }) => ({ name, kind: "variable", dtype, shape }));
  for (let tries = 0; tries < 6; tries++) {
    const [a, b] = [pick(made), pick(made)];
    const scope = maybe(pick(NAMES));
    const name = maybe(opName());
    const op = {
      ...pick([
        { op: pick(["add", "mul"]), inputs: { lhs: a, rhs: b } },
        { op: "scaled_add", inputs: { X: a, Y: b }, attrs: { a: -2 } },
        { op: "scaled_add", inputs: { X: a, Y: a, b } },
        { op: "slice", inputs: { t: a }, attrs: { start: [null], step: [-1] } },
        { op: "group_norm", inputs: { t: a, weight: b, bias: b }, attrs: { num_groups: 1 } },
      ]),
      ...labels,
      scope,
      name: name && scope ? `${scope}/${name}` : name,
      outputs: maybe([tensorName()]),
      after: maybe(file.ops.map((earlier) => earlier.name).filter(() => below(2))),
    };
    const { problems, ops } = validate({ ...file, tensors: bare, ops: [...file.ops, op] });
    if (problems.length > 0) continue;
    const added = ops.at(-1);
    file.ops.splice(below(file.ops.length + 1), 0, {
      ...op,
      name: added.name,
      outputs: added.outputs,
    });
    made.push(added.outputs[0]);
  }

  const last = made.at(-1);
  const results = made.slice(tensors.length);
  const mappings = Object.fromEntries(
    results.flatMap((name) => maybe([[name, { kind: "linear" }]]) ?? []),
  );
  const ui = { title: pick(NAMES), data: Object.fromEntries(data) };
  const graph = { ...file, outputs: [...new Set([last, pick(made)])], mappings, ui };
  const backward = {
    ...graph,
    mappings: { ...mappings, [`${last}.grad`]: { kind: "tile", tile: first + 2 } },
    ui: { ...ui, gradients: { of: last } },
  };
  return below(2) && checkGraph(backward).problems.length === 0 ? backward : graph;
}
