// Graph files and tensor files, through the library.

import {
  constant,
  describeModel,
  generateTensor,
  init,
  input,
  inSequence,
  ioTiles,
  ipu,
  load,
  nameScope,
  ops,
  output,
  readTensor,
  validate,
  variable,
  writeNpy,
} from "tilescope";
import { describe, expect, test } from "vitest";
import { build, expectRefusal, open, refusalOf, tensor, valuesOf } from "./support/api.js";
import { graphFile, input as inputEntry, scaledAddGraph } from "./support/graphs.js";

await init();

const x = inputEntry("x", "float32", [2]);
const add = (lhs, rhs, result, rest) => ({
  op: "add",
  inputs: { lhs, rhs },
  outputs: [result],
  ...rest,
});
const withOps = (ops, outputs = []) => graphFile({ tensors: [x], ops, outputs });
const holding = (dtype, shape, data) =>
  graphFile({ tensors: [{ name: "w", kind: "constant", dtype, shape, data }], outputs: ["w"] });

const EDGE_VALUES = {
  float16: Float32Array.of(-0, 2 ** -24, 65504, -Infinity, NaN),
  float32: Float32Array.of(-0, 0.1, 7.038531e-26, 3.4028235e38, 1e-45, Infinity, NaN),
  float64: Float64Array.of(0.1 + 0.2, Number.MIN_VALUE, Number.MAX_VALUE, 2 ** 63, -0),
  int8: Int8Array.of(-128, 127),
  uint32: Uint32Array.of(0, 2 ** 32 - 1),
  int64: BigInt64Array.of(-(2n ** 63n), 2n ** 53n + 1n, -1n),
  uint64: BigUint64Array.of(2n ** 64n - 1n, 1n),
  bool: Uint8Array.of(0, 1),
};

describe("a round trip", () => {
  test.each(Object.entries(EDGE_VALUES))(
    "keeps every %s, listed, packed or in .npy",
    (dtype, edges) => {
      for (const length of [edges.length, 2000]) {
        const data = edges.constructor.from({ length }, (_, i) => edges[i % edges.length]);
        const values = tensor(dtype, [length], data);
        const saved = JSON.stringify(load(holding(dtype, [length], data)));
        expect(saved.includes("base64")).toBe(length === 2000);
        expect(open(load(saved)).run().w).toEqual(values);
        expect(readTensor(writeNpy(values))).toEqual(values);
      }
    },
  );

  test("keeps names, labels, order, mappings and sources", () => {
    const ir = build(() => {
      const w = variable([1, 2], { name: "w", mapping: { kind: "linear", offset: 7 } });
      const first = () => output(ops.mul(w, constant(2))).setMapping({ kind: "tile", tile: 7 });
      const second = () => ops.scaledAdd_(w, input([2]), { b: 0.5, name: "update" });
      ipu(1, () => ioTiles(() => nameScope("s", () => inSequence(() => [first(), second()]))));
    });
    const file = ir.toJSON();
    expect(file.mappings).toEqual({ "s/mul_out": { kind: "tile", tile: 7 } });
    expect(file.ops[1]).toEqual({
      op: "scaled_add_",
      name: "s/update",
      inputs: { X: "w", Y: "s/t__t0" },
      attrs: { b: 0.5 },
      outputs: ["s/scaled_add__w"],
      scope: "s",
      ipu: 1,
      tile_set: "io",
      after: ["s/mul"],
      source: expect.stringMatching(/api-files\.test\.js:\d+$/),
    });
    expect(load(file).toJSON()).toEqual(file);
    expect(open(load(file)).program()).toBe(open(ir).program());
  });

  test("keeps session and ui, from an object, text or bytes", () => {
    const extras = { session: { tiles: 3 }, ui: { data: [-1, null, { é: true }] } };
    const text = JSON.stringify(scaledAddGraph([2], extras), null, 2).replaceAll("\n", "\r\n");
    const bytes = new TextEncoder().encode(`\ufeff\n${text}`);
    for (const source of [JSON.parse(text), text, bytes, bytes.buffer]) {
      expect(load(source).toJSON()).toMatchObject(extras);
    }
  });
});

test("ops may stand in any order, and use default ids", () => {
  const twice = { op: "add", inputs: { lhs: "x", rhs: "x" } };
  const ir = load(withOps([add("b", "add_out", "c"), add("add_out", "x", "b"), twice], ["c"]));
  expect(valuesOf(open(ir).run({ x: tensor("float32", [2], [1, 2]) }).c)).toEqual([5, 10]);
  expect(ir.toJSON().ops.map(({ name }) => name)).toEqual(["add_2", "add_1", "add"]);
});

test("load's options reshape, bind and map a graph file's inputs", () => {
  const ir = load(scaledAddGraph([2]), {
    shapes: { x: [1], y: [1] },
    constants: { y: tensor("float32", [1], [5]) },
    mappings: { z: { kind: "tile", tile: 1 } },
  });
  const session = open(ir, { tiles: 2 });
  expect(valuesOf(session.run({ x: tensor("float32", [1], [4]) }).z)).toEqual([3]);
  expect(session.mapping("z")).toEqual([[], [[0, 1]]]);
  expectRefusal(
    () => load(scaledAddGraph(), { shapes: { q: [1] } }),
    "invalid_option",
    /no input "q"/,
  );
  expectRefusal(() => load(scaledAddGraph(), { shape: {} }), "invalid_option", /no option "shape"/);
});

test("external data is read if it is given, and needed only to run", () => {
  const file = holding("int16", [2], { external: "w.bin", offset: 2 });
  const given = (...values) => load(file, { externalData: { "w.bin": Int16Array.from(values) } });
  expect(describeModel(file).externalFiles).toEqual(["w.bin"]);
  expect(valuesOf(open(given(1, 2, 3)).run().w)).toEqual([2, 3]);
  expectRefusal(() => given(1, 2), "invalid_file", /bytes 2 to 6 of "w.bin", which has 4/);
  expect(load(file).notices).toEqual([expect.stringContaining("w.bin")]);
  expectRefusal(() => open(load(file)).run(), "missing_data", /"w"/);
});

test.each([
  ["cut text", '{"format": "tilesc', "invalid_file", undefined, /line 1/],
  ["a bare infinity", '{"ui": [-Infinity]}', "invalid_file", undefined, /in quotes/],
  ["other text", Buffer.from("// notes\n{}"), "invalid_file", undefined, /found "\/\/ notes/],
  ["other JSON", { name: "a package" }, "invalid_file", "format", /not a graph file/],
  ["a later version", graphFile({ version: 2, more: 1 }), "unsupported", "version", /newer/],
  [
    "an unknown key",
    withOps([add("x", "x", "y", { attr: {} })]),
    "invalid_file",
    "ops[0].attr",
    /attrs/,
  ],
  ["graphs by name", { ...withOps([]), graphs: { f: {} } }, "invalid_file", "graphs", /a list/],
  [
    "a negative size",
    holding("int8", [-1], []),
    "invalid_file",
    "tensors[0].shape[0]",
    /at least 0/,
  ],
  ["a vast shape", holding("int8", [2 ** 40], [1]), "shape_mismatch", "tensors[0].data", /found 1/],
  ["a nested list", holding("int8", [1, 1], [[1]]), "invalid_file", "tensors[0].data[0]", /flat/],
  [
    "an integer too large",
    holding("uint8", [2], [1, 256]),
    "type_mismatch",
    "tensors[0].data",
    /data\[1\] is 256/,
  ],
  [
    "a float too large",
    holding("float16", [1], [7e4]),
    "type_mismatch",
    "tensors[0].data",
    /70000/,
  ],
  [
    "bad base64",
    holding("int8", [1], { base64: "?" }),
    "invalid_file",
    "tensors[0].data",
    /base64/,
  ],
  ["a constant with no data", holding("int8", [1]), "missing_data", "tensors[0].data", /"w"/],
  ["an unknown op", withOps([{ op: "frob" }]), "unknown_op", "ops[0]", /frob/],
  ["an unknown operand", withOps([add("x", "q", "y")]), "unknown_tensor", "ops[0]", /"q"/],
  ["a name used twice", withOps([add("x", "x", "x")]), "invalid_graph", "ops[0]", /"x"/],
  [
    "a cycle",
    withOps([add("x", "b", "a"), add("a", "x", "b")]),
    "invalid_graph",
    "ops[0]",
    /add needs add_1 needs add/,
  ],
  [
    "an unknown after",
    withOps([add("x", "x", "y", { after: ["q"] })]),
    "invalid_graph",
    "ops[0]",
    /"q"/,
  ],
  ["an unknown output", withOps([], ["x", "q"]), "unknown_tensor", "outputs[1]", /"q"/],
  [
    "a bad mapping",
    { ...withOps([]), mappings: { x: { kind: "ring" } } },
    "invalid_mapping",
    "mappings.x",
    /ring/,
  ],
  [
    "a bad session",
    { ...withOps([]), session: { tiles: "4" } },
    "invalid_option",
    "session.tiles",
    /tiles/,
  ],
  ["nothing", undefined, "invalid_file", undefined, /undefined/],
])("load and validate refuse %s alike, and the engine goes on", (_, source, code, path, words) => {
  const { message, place } = expectRefusal(() => load(source), code, words);
  expect(place.path).toBe(path);
  expect(validate(source).problems).toEqual([{ code, message, place }]);
  expect(valuesOf(open(load(holding("int8", [1], [7]))).run().w)).toEqual([7]);
});

test("validate goes on past a bad op, and does not blame those that depend on it", () => {
  const file = withOps(
    [
      add("a", "x", "b"),
      add("x", "x", "a", { attrs: { k: 1 } }),
      add("x", "x", "c"),
      { op: "frob" },
    ],
    ["b", "c"],
  );
  const { tensors, ops, problems } = validate(file);
  expect(problems.map(({ code, place }) => [code, place.op, place.opIndex])).toEqual([
    ["invalid_attribute", "add_1", 1],
    ["unknown_op", "frob", 3],
  ]);
  expect(ops.map(({ name }) => name)).toEqual(["add", "add_1", "add_2", "frob"]);
  expect(tensors.at(-1)).toEqual({
    name: "c",
    kind: "result",
    dtype: "float32",
    shape: [2],
    producer: "add_2",
  });
  expect(refusalOf(() => load(file)).message).toBe(problems[0].message);
});

test("an Ir needs no disposing: more weights than the engine has room for can be loaded", () => {
  const bytes = new Uint8Array(2 ** 26);
  const file = holding("uint8", [bytes.length], { external: "w" });
  const small = generateTensor({ dtype: "float32", shape: [2 ** 15] }, { kind: "normal" });
  const first = build(() => output(constant(small)));
  for (let loaded = 0; loaded <= 2 ** 32; loaded += bytes.length) {
    load(file, { externalData: { w: bytes } });
  }
  expect(open(first).run().t).toEqual(small);
});

describe("generateTensor", () => {
  const draw = (dtype, recipe) => valuesOf(generateTensor({ dtype, shape: [20_000] }, recipe));
  const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

  test("draws normal values by its seed", () => {
    const recipe = { kind: "normal", mean: 5, std: 2, seed: 1 };
    const values = draw("float32", recipe);
    expect(mean(values)).toBeCloseTo(5, 1);
    expect(Math.sqrt(mean(values.map((value) => (value - 5) ** 2)))).toBeCloseTo(2, 1);
    expect(draw("float32", recipe)).toEqual(values);
    expect(draw("float32", { ...recipe, seed: 2 })).not.toEqual(values);
  });

  test("includes both ends for integers, and ramps across its blocks", () => {
    expect(new Set(draw("int8", { kind: "uniform", low: -1, high: 1 }))).toEqual(
      new Set([-1, 0, 1]),
    );
    expect(draw("int32", { kind: "ramp", start: 1, step: 2 }).at(-1)).toBe(39_999);
  });

  test("refuses a bad recipe, and a tensor that cannot be held", () => {
    expectRefusal(() => draw("int8", { kind: "normal", sigma: 1 }), "invalid_option", /sigma/);
    const vast = { dtype: "float32", shape: [2 ** 33] };
    expectRefusal(() => generateTensor(vast, { kind: "ramp" }), "too_large", /no room/);
  });
});
