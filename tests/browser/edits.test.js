// Whatever the editor's controls can make of a graph, the page can keep and read back.

import { init, opSchemas } from "tilescope";
import { beforeAll, expect, test } from "vitest";
import * as adding from "../../www/src/document/adding.ts";
import * as edits from "../../www/src/document/edits.ts";
import { freshName, opNames, tensorNames } from "../../www/src/document/queries.ts";
import { DTYPES, EMPTY_DOCUMENT } from "../../www/src/document/types.ts";
import { checkGraph, inputsFor } from "../../www/src/engine/data.ts";
import { openFile } from "../../www/src/engine/files.ts";
import { keepingApi } from "../../www/src/engine/keepingApi.ts";
import { accept } from "../../www/src/engine/outside.ts";
import { seeded } from "./support/seeded.js";

beforeAll(() => init());

const SQUARE = {
  ...EMPTY_DOCUMENT,
  tensors: [{ name: "x", kind: "input", dtype: "float16", shape: [4] }],
  ops: [{ op: "mul", name: "mul", inputs: { lhs: "x", rhs: "x" }, outputs: ["y"] }],
  outputs: ["y"],
  ui: { gradients: { of: "y" } },
};

const NAMES = ["__proto__", "a/b", "y.grad", "x.grad", "<b>", "add"];
const SHAPES = [[], [0], [4], [2, 4], [2, 4, 2]];
const MAPPINGS = [undefined, { kind: "tile", tile: 9 }, { kind: "grid", splits: [2, 2] }];

function anyEdit(graph, below) {
  const pick = (list) => list[below(list.length)];
  const [source, op, tensor] = [graph.tensors, graph.ops, tensorNames(graph)].map(pick);
  const schema = opSchemas().find(({ name }) => name === op?.op);
  const attribute = schema && pick(schema.attributes);
  const kind = pick(["input", "variable", "constant"]);
  const free = (names) => freshName(pick(NAMES), new Set(names));
  const choices = [
    () => adding.addSource(graph, kind, { dtype: "float16", shape: pick(SHAPES) }),
    () => adding.addOp(graph, pick(opSchemas()), tensor),
    source && (() => edits.setKind(graph, source, kind)),
    source && (() => edits.setType(graph, source.name, pick(DTYPES))),
    source && (() => edits.setShape(graph, source, pick(SHAPES))),
    source && (() => edits.remove(graph, { kind: "tensor", name: source.name })),
    tensor && (() => edits.setMapping(graph, tensor, pick(MAPPINGS))),
    tensor && (() => edits.setIsOutput(graph, tensor, below(2) > 0)),
    tensor && (() => edits.setGradients(graph, pick([tensor, undefined]))),
    tensor &&
      (() => edits.rename(graph, { kind: "tensor", name: tensor }, free(tensorNames(graph)))),
    op && (() => edits.rename(graph, { kind: "op", name: op.name }, free(opNames(graph)))),
    op && (() => edits.remove(graph, { kind: "op", name: op.name })),
    schema?.operands[0] &&
      (() => edits.wire(graph, op.name, pick(schema.operands).name, source?.name)),
    attribute && (() => edits.setAttribute(graph, op.name, schema, attribute.name, below(4) - 1)),
  ];
  return pick(choices.filter(Boolean))();
}

const structureOf = (graph) => [tensorNames(graph), opNames(graph), graph.outputs];

test("any run of edits can be checked, kept, and saved and opened again", async () => {
  for (let seed = 1; seed <= 120; seed++) {
    const below = seeded(7919 * seed);
    let graph = seed % 4 ? SQUARE : EMPTY_DOCUMENT;
    for (let count = 0; count < 8; count++) {
      graph = anyEdit(graph, below);
      const about = JSON.stringify(graph);
      expect(() => checkGraph(graph), about).not.toThrow();
      const saved = await keepingApi.savedFile(graph, "graph.json").content.arrayBuffer();
      const reopened = openFile(new Uint8Array(saved), {}).graph;
      expect(structureOf(reopened), about).toEqual(structureOf(graph));
      expect(structureOf(accept(graph)), about).toEqual(structureOf(graph));
    }
  }
});

test("inputs keep their values when tensors are renamed", () => {
  const withImage = edits.rename(SQUARE, { kind: "tensor", name: "x" }, "image");
  const renamed = edits.rename(withImage, { kind: "tensor", name: "y" }, "loss");
  const { x, "y.grad": seed } = inputsFor(SQUARE);
  expect(inputsFor(renamed)).toEqual({ image: x, "loss.grad": seed });
});

test("a new tensor never repeats the seed of one that was renamed", () => {
  let graph = EMPTY_DOCUMENT;
  for (const [at, kind] of ["variable", "variable", "input", "input"].entries()) {
    graph = adding.addSource(graph, kind);
    graph = edits.rename(graph, { kind: "tensor", name: graph.tensors.at(-1).name }, `t${at}`);
  }
  expect(new Set(Object.values(graph.ui.data).map(({ seed }) => seed)).size).toBe(4);
});
