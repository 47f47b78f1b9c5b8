// Building graphs as PopXL does.

import { readFileSync } from "node:fs";
import {
  constant,
  createSeeds,
  Ir,
  init,
  input,
  inSequence,
  ioTiles,
  ipu,
  load,
  nameScope,
  opSchemas,
  ops,
  output,
  variable,
  withGradients,
} from "tilescope";
import { describe, expect, test } from "vitest";
import { camelCase } from "../../scripts/generate/functions.mjs";
import { build, expectRefusal, open, tensor, valuesOf } from "./support/api.js";

await init();

const names = (list) => list.map(({ name }) => name);
const vector = (name) => input([2], "float32", { name });

describe("ids", () => {
  test("group_norm adds three tensors and returns the first", () => {
    const ir = build((graph) => {
      const [x, scale] = [input([2, 4, 3], "float16", { name: "x" }), input([4], "float16")];
      const y = ops.groupNorm(x, scale, scale, { numGroups: 2 });
      expect(y).toMatchObject({ id: "group_norm_out", dtype: "float16", shape: [2, 4, 3] });
      expect(graph.getTensor("group_norm_mean").shape).toEqual([4]);
    });
    expect(names(ir.tensors)).toEqual([
      "x",
      "t",
      "group_norm_out",
      "group_norm_mean",
      "group_norm_inv_std_dev",
    ]);
  });

  test("scaled_add_ names its result after the tensor that it writes", () => {
    build(() => expect(ops.scaledAdd_(vector("X"), vector("Y")).id).toBe("scaled_add__X"));
  });

  test("clashes share one counter, and scopes nest", () => {
    const ir = build(() => {
      for (const name of ["x", "x", "y", "y"]) vector(name);
      nameScope("a", () => nameScope("b", () => ops.add(vector("x"), vector("z"))));
      vector("z");
    });
    expect(names(ir.tensors)).toEqual([
      "x",
      "x__t0",
      "y",
      "y__t1",
      "a/b/x",
      "a/b/z",
      "a/b/add_out",
      "z",
    ]);
  });
});

describe("the graph checks", () => {
  test("refuse a tensor of another graph, even one with the same id", () => {
    const foreign = new Ir().mainGraph.with(() => vector("x"));
    build(() => {
      expectRefusal(() => ops.add(vector("x"), foreign), "not_in_graph", /operand rhs/);
      expectRefusal(() => output(foreign), "not_in_graph", /output/);
    });
  });

  test.each([
    ["IPUs", (body) => ipu(1, body)],
    ["tile sets", ioTiles],
  ])("refuse operands on different %s", (words, elsewhere) => {
    build(() => {
      const here = ops.add(vector(), vector());
      const there = elsewhere(() => ops.add(vector(), vector()));
      expectRefusal(() => ops.mul(here, there), "placement_mismatch", words);
      expect(elsewhere(() => ops.mul(there, vector())).shape).toEqual([2]);
    });
  });
});

describe("an op's source", () => {
  const lineOf = (marker) =>
    readFileSync(import.meta.filename, "utf8")
      .split("\n")
      .findIndex((line) => line.endsWith(`// ${marker}`)) + 1;

  test("is cited by a layer_norm error, which leaves the graph as it was", () => {
    const ir = new Ir();
    const [x, short] = ir.mainGraph.with(() => [input([2, 4]), input([3])]);
    const before = JSON.stringify(ir);
    const add = () => ops.layerNorm(x, short, short); // the faulty call
    const source = `tests/node/api-build.test.js:${lineOf("the faulty call")}`;
    const error = expectRefusal(
      () => ir.mainGraph.with(add),
      "shape_mismatch",
      `layer_norm at ${source}`,
    );
    expect(error.place).toMatchObject({ op: "layer_norm", source });
    expect(JSON.stringify(ir)).toBe(before);
  });

  test("is cited when compiling fails, from a saved file too", () => {
    const ir = build(() => {
      const w = variable([1, 2]);
      output(ops.add(w, w));
      output(ops.scaledAdd_(w, vector())); // the unordered write
    });
    const cited = `api-build.test.js:${lineOf("the unordered write")}: Inplacing ambiguity`;
    expectRefusal(() => open(load(JSON.stringify(ir))), "ambiguous_order", cited);
  });
});

describe("inSequence", () => {
  test("orders a read before a write", () => {
    const ir = build(() => {
      const w = variable([1, 2]);
      inSequence(() => {
        output(ops.add(w, w, { outputs: ["before"] }));
        ops.scaledAdd_(w, constant([10, 10]));
        output(ops.add(w, w, { outputs: ["after"] }));
      });
    });
    const { before, after } = open(ir).run();
    expect([valuesOf(before), valuesOf(after)]).toEqual([
      [2, 4],
      [22, 24],
    ]);
  });

  test("treats an unordered block as one group, and leaves a passed one out", () => {
    const ir = build(() => {
      const x = vector();
      const step = (name) => ops.add(x, x, { name });
      inSequence(() => {
        step("a");
        inSequence(false, () => ["b", "c"].map(step));
        inSequence("pass", () => step("free"));
        step("d");
      });
      step("outside");
    });
    const order = Object.fromEntries(ir.toJSON().ops.map(({ name, after }) => [name, after]));
    expect(order).toEqual({ b: ["a"], c: ["a"], d: ["b", "c"] });
  });
});

test.each([
  ["numbers", () => ({ a: 2, b: -3 })],
  ["a tensor and a number", () => ({ a: constant(2), b: -3 })],
  ["a number and a tensor", () => ({ a: 2, b: constant([-3]) })],
  ["tensors", () => ({ a: constant(2), b: constant(-3) })],
])("scaledAdd takes %s as scales", (_, scales) => {
  const ir = build(() => output(ops.scaledAdd(constant([1, 2]), constant([10, 20]), scales())));
  expect(Object.values(open(ir).run()).map(valuesOf)).toEqual([[-28, -56]]);
});

test.each([
  [3, {}, tensor("float32", [], Float32Array.of(3))],
  [[[1], [2]], { dtype: "int64" }, tensor("int64", [2, 1], BigInt64Array.of(1n, 2n))],
  [Uint16Array.of(1, 2), { shape: [1, 2] }, tensor("uint16", [1, 2], Uint16Array.of(1, 2))],
  [tensor("bool", [2], [true, false]), {}, tensor("bool", [2], Uint8Array.of(1, 0))],
])("a constant takes its type and shape from %o and %o", (values, options, expected) => {
  const ir = build(() => output(constant(values, options)));
  expect(open(ir).run().t).toEqual(expected);
});

test("mappings reach the session, for results too", () => {
  const ir = build(() => {
    const x = input([2], "float32", { name: "x", mapping: { kind: "tile", tile: 1 } });
    output(ops.add(x, x)).setMapping({ kind: "grid", splits: [2] });
  });
  const session = open(ir, { tiles: 2 });
  expect(session.mapping("x")).toEqual([[], [[0, 2]]]);
  expect(session.mapping("add_out")).toEqual([[[0, 1]], [[1, 2]]]);
});

test("a transform takes tensors for names, and leaves its argument alone", () => {
  const ir = new Ir();
  const x = ir.mainGraph.with(() => vector("x"));
  const square = ir.mainGraph.with(() => output(ops.mul(x, x)));
  const backward = withGradients(ir, { of: square, wrt: [x] });
  const inputs = {
    [x]: tensor("float32", [2], [3, 4]),
    "mul_out.grad": tensor("float32", [2], [1, 10]),
  };
  expect(valuesOf(open(backward).run(inputs)["x.grad"])).toEqual([6, 80]);
  expect(names(ir.inputs)).toEqual(["x"]);
});

test("ops has a function for each op that users may add", () => {
  const offered = opSchemas().filter(({ internal }) => !internal);
  expect(Object.keys(ops).sort()).toEqual(
    [...names(offered).map(camelCase), "callWithInfo", "repeatWithInfo"].sort(),
  );
  build(() => expect(ops.splitRandomSeed(constant(createSeeds(1)), { n: 3 })).toHaveLength(3));
});

// NumPy: divmod(default_rng(seed).integers(2**64, dtype="uint64"), 2**32)
test.each([
  [0, 0, [2735729615, 3653403231]],
  [1980, 4, [848097428, 1064051492]],
  [2n ** 64n - 1n, 5, [1007307416, 2581272311]],
])("createSeeds(%s) with offset %i matches PopXL", (seed, offset, words) => {
  expect(valuesOf(createSeeds(seed, { offset }))).toEqual(words);
});

test.each([
  [
    "a number as an operand",
    (x) => ops.add(x, 1),
    "type_mismatch",
    /rhs must be a Tensor, found 1/,
  ],
  ["a third operand", (x) => ops.add(x, x, x), "invalid_graph", /too many operands/],
  [
    "a snake_case option",
    (x) => ops.cast(x, { data_type: "int8" }),
    "invalid_attribute",
    /dataType/,
  ],
  ["a missing attribute", (x) => ops.reshape(x), "invalid_attribute", /shape is missing/],
  ["NaN as an attribute", (x) => ops.lrn(x, { size: 1, alpha: NaN }), "invalid_attribute", /alpha/],
  ["a function as an attribute", (x) => ops.sum(x, { axis: () => 0 }), "invalid_attribute", /axis/],
  ["ragged values", () => constant([[1, 2], [3]]), "shape_mismatch", /rows differ/],
  ["a fraction as an integer", () => constant(0.5, { dtype: "int32" }), "invalid_input", /0\.5/],
  ["a negative size", () => input([-1]), "invalid_graph", /shape\[0\]/],
  ["an unknown dtype", () => input([1], "float8"), "invalid_graph", /float8/],
  [
    "a bad mapping",
    () => input([1], "bool", { mapping: { kind: "grid", splits: [2] } }),
    "invalid_mapping",
    /axis 0/,
  ],
  ["a second graph", () => new Ir().mainGraph.with(() => {}), "invalid_state", /two Irs/],
  ["an async body", () => nameScope("s", async () => {}), "invalid_state", /async/],
])("building refuses %s, and goes on", (_, mistake, code, message) => {
  const ir = build(() => {
    const x = constant([[1, 2]], { name: "x" });
    expectRefusal(() => nameScope("lost", () => mistake(x)), code, message);
    output(ops.add(x, x));
  });
  expect(names(ir.tensors)).toEqual(["x", "add_out"]);
  expect(valuesOf(open(ir).run().add_out)).toEqual([2, 4]);
});

test("building needs a current graph", () => {
  expectRefusal(() => input([1]), "invalid_state", /mainGraph\.with/);
});
