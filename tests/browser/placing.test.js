// The editor's placement edits, held to the engine's rules. No browser takes part.

import { init, Session } from "tilescope";
import { beforeAll, expect, test } from "vitest";
import { allOps } from "../../www/src/document/bodies.ts";
import { isCopy, isPlacedByHand } from "../../www/src/document/placement.ts";
import {
  addMissingCopies,
  keepSplit,
  setIpus,
  setLocation,
} from "../../www/src/document/placing.ts";
import { irOf } from "../../www/src/engine/data.ts";
import { copiesOf } from "../../www/src/engine/running.ts";
import { exampleDocuments } from "./support/documents.js";
import { seeded } from "./support/seeded.js";

beforeAll(() => init());

function compiled(graph) {
  const ir = irOf(graph);
  const session = new Session(ir, { allowOutOfMemory: true });
  const result = { ir, profile: session.profile(), steps: session.inspect({ kind: "steps" }) };
  session.dispose();
  return result;
}

/** The examples of several ops, without the mappings that tie tensors to the first IPU's tiles. */
const movable = () =>
  exampleDocuments()
    .filter((graph) => allOps(graph).length > 2 && !isPlacedByHand(graph))
    .map((graph) => ({
      ...graph,
      mappings: undefined,
      tensors: graph.tensors.map((entry) => ({ ...entry, mapping: undefined })),
    }));

const ipusByOp = ({ ops }) => new Map(ops.flatMap((op) => (isCopy(op) ? [] : [[op.name, op.ipu]])));

test("the page finds each copy of an automatic split, and keeping the split moves no op", () => {
  let copies = 0;
  for (const graph of movable().map((example) => setIpus(example, 3))) {
    const { ir, profile, steps } = compiled(graph);
    const found = copiesOf({ ir }, profile, steps).map(({ entry }) => entry.name);
    expect(found, graph.ui.title).toEqual(profile.ops.filter(isCopy).map(({ name }) => name));
    copies += found.length;
    const kept = compiled(keepSplit(graph, profile.ops)).profile;
    expect(ipusByOp(kept), graph.ui.title).toEqual(ipusByOp(profile));
  }
  expect(copies).toBeGreaterThan(5);
});

test("wherever ops are put, adding the missing copies gives a graph that compiles", () => {
  const below = seeded(7);
  const plain = movable().filter(
    ({ graphs, ops }) => !graphs && ops.every(({ op }) => !op.endsWith("_")),
  );
  expect(plain.length).toBeGreaterThan(3);
  for (const example of plain) {
    const wanted = example.ops.map(({ name }) => [name, { ipu: below(3), isIo: below(4) === 0 }]);
    const placed = wanted.reduce((graph, [name, to]) => setLocation(graph, name, to), example);
    const mended = wanted.reduce((graph, [name]) => addMissingCopies(graph, name), placed);
    expect(ipusByOp(compiled(mended).profile), example.ui.title).toEqual(
      new Map(wanted.map(([name, { ipu }]) => [name, ipu])),
    );
  }
});

test.each([
  ["float16", { float16: { keep: ["second_a"] } }],
  ["gradients", { gradients: { of: "yb" } }],
])("the switches leave a graph that is placed by hand where it is: %s", (_, switches) => {
  const graph = exampleDocuments().find(isPlacedByHand);
  const before = [...ipusByOp(compiled(graph).profile)];
  const after = compiled({ ...graph, ui: { ...graph.ui, ...switches } }).profile;
  expect([...ipusByOp(after)]).toEqual(expect.arrayContaining(before));
  expect(after.ops.length).toBeGreaterThan(graph.ops.length);
});
