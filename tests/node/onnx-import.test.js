// What exporters write around the ops: shape arithmetic, branches, functions, types and metadata.

import { describeModel, init, load, readTensor, Session } from "tilescope";
import { describe, expect, test } from "vitest";
import { encodeModel, encodeTensor, float32, int64, node } from "../../scripts/lib/onnx.mjs";
import { expectRefusal, open, tensor, valuesOf } from "./support/api.js";
import { constant, kindsOf, list, model, opsOf, random, run } from "./support/onnx.js";

await init();

const x = float32([2, 2], [1, -2, 3, -4]);

describe("shape arithmetic", () => {
  const heads = {
    inputs: { x: float32(["batch", 8]) },
    weights: { first: int64([], [0]), axis: list(0), rest: list(2, -1) },
    nodes: [
      node("Shape", ["x"], "shape"),
      node("Gather", ["shape", "first"], "batch"),
      node("Unsqueeze", ["batch", "axis"], "batches"),
      node("Concat", ["batches", "rest"], "split", { ints: { axis: 0 } }),
      node("Reshape", ["x", "split"], "y"),
    ],
    outputs: { y: float32(["batch", 2, 4]) },
  };

  test("leaves nothing in the graph, and does not need its tensor's values", () => {
    const bytes = encodeModel(heads);
    expect(describeModel(bytes).inputs[0].decidesShape).toBe(false);
    const { tensors } = load(bytes, { dims: { batch: 3 } });
    expect(tensors.map(({ name, shape }) => [name, shape])).toEqual([
      ["x", [3, 8]],
      ["y", [3, 2, 4]],
    ]);
  });

  test("that is used as data becomes one constant, while weights are left alone", () => {
    const nodes = [
      node("Size", ["x"], "size"),
      node("Cast", ["size"], "count", { ints: { to: 1 } }),
      node("Sqrt", ["count"], "root"),
      node("Neg", ["x"], "negated"),
      node("Div", ["negated", "root"], "y"),
    ];
    const ir = load(model(17, { x }, nodes));
    expect(kindsOf(ir)).toEqual(["negate", "div"]);
    expect(valuesOf(open(ir).run().y)).toEqual([-0.5, 1, -1.5, 2]);
  });

  test("may depend on shapes that were computed, to any depth", () => {
    const nodes = Array.from({ length: 500 }, (_, i) => [
      node("Shape", [`t${i}`], `shape${i}`),
      node("Sub", ["sum", `shape${i}`], `turned${i}`),
      node("Reshape", [`t${i}`, `turned${i}`], `t${i + 1}`),
    ]).flat();
    const ir = load(model(17, { t0: random([2, 3], 0), sum: list(5, 5) }, nodes, ["t499", "t500"]));
    expect(ir.outputs.map(({ shape }) => shape)).toEqual([
      [3, 2],
      [2, 3],
    ]);
  });

  test("never draws random numbers", () => {
    const nodes = [
      node("RandomUniform", [], "drawn", { ints: { shape: [1] }, floats: { low: 4, high: 4.5 } }),
      node("Cast", ["drawn"], "shape", { ints: { to: 7 } }),
      node("Reshape", ["x", "shape"], "y"),
    ];
    expectRefusal(() => load(model(17, { x }, nodes)), "unsupported", /random values/);
  });

  test("says which weight it lacks", () => {
    const weights = { x, shape: { ...int64([1]), external: "data.bin" } };
    const bytes = model(17, weights, [node("Reshape", ["x", "shape"], "y")]);
    expectRefusal(() => load(bytes), "missing_data", /"shape" decides a shape/);
  });
});

test("nodes that change nothing add no op, unless their result is an output or is mapped", () => {
  const nodes = [
    node("Identity", ["x"], "same"),
    node("Cast", ["same"], "cast", { ints: { to: 1 } }),
    node("Sum", ["cast", "x"], "y", { name: "twice" }),
  ];
  const bytes = model(17, { x }, nodes);
  expect(opsOf(load(bytes))).toMatchObject([{ op: "add", name: "twice", outputs: ["y"] }]);
  const mapped = open(load(bytes, { mappings: { same: { kind: "tile", tile: 2 } } }));
  expect(mapped.mapping("same")).toEqual([[], [], [[0, 4]], []]);
  const { cast, same, y } = run(model(17, { x }, nodes, ["cast", "y", "same"]));
  expect([cast, same, y].map(valuesOf)).toEqual([x.data, x.data, [2, -4, 6, -8]]);
});

describe("If", () => {
  const branch = (...nodes) => ({ nodes, outputs: { result: float32([2, 2]) } });
  const choice = (condition, output, otherwise = "Neg") =>
    node("If", [condition], output, {
      graphs: {
        then_branch: {
          ...branch(node("Mul", ["x", "ten"], "result")),
          weights: { ten: float32([], [10]) },
        },
        else_branch: branch(node(otherwise, ["x"], "result")),
      },
    });
  const sizeIs = (name) => node("Equal", ["size", name], `is_${name}`);
  const weights = { x, four: int64([], [4]), five: int64([], [5]) };

  test("takes the branch that a shape chooses, though branches reuse names", () => {
    const nodes = [
      node("Size", ["x"], "size"),
      sizeIs("four"),
      sizeIs("five"),
      choice("is_four", "a", "Unheard"),
      choice("is_five", "b"),
      choice("is_four", "c"),
      node("Sum", ["a", "b", "c"], "y"),
    ];
    expect(valuesOf(run(model(17, weights, nodes)).y)).toEqual([19, -38, 57, -76]);
  });

  test("needs an input that is its condition as a constant", () => {
    const inputs = { flag: tensor("bool", []) };
    const bytes = model(17, { x }, [choice("flag", "y")], ["y"], { inputs });
    expect(describeModel(bytes).inputs[0].decidesShape).toBe(true);
    const { y } = run(bytes, { constants: { flag: tensor("bool", [], [0]) } });
    expect(valuesOf(y)).toEqual([-1, 2, -3, 4]);
  });
});

describe("a model's own functions", () => {
  const domain = "local";
  const define = (name, nodes, rest) => ({
    name,
    domain,
    input: ["a"],
    output: ["b"],
    node: nodes,
    ...rest,
  });
  const leak = define(
    "Leak",
    [
      {
        ...node("LeakyRelu", ["a"], "b"),
        attribute: [{ name: "alpha", type: 1, refAttrName: "slope" }],
      },
    ],
    { attributeProto: [{ name: "slope", type: 1, f: 0.5 }] },
  );

  test("are written out, with their attributes and defaults, under the call's scope", () => {
    const twice = define("Twice", [
      node("Leak", ["a"], "x", { domain, floats: { slope: 3 }, name: "steep" }),
      node("Leak", ["x"], "b", { domain, name: "usual" }),
    ]);
    const nodes = [node("Twice", ["x"], "y", { domain, name: "/block" })];
    const ir = load(model(17, { x }, nodes, ["y"], { functions: [leak, twice] }));
    expect(valuesOf(open(ir).run().y)).toEqual([1, -3, 3, -6]);
    expect(opsOf(ir).map(({ op, scope }) => [op, scope])).toEqual([
      ["leaky_relu", "block/steep"],
      ["leaky_relu", "block/usual"],
    ]);
  });

  test("may not call themselves", () => {
    const functions = [define("Again", [node("Again", ["a"], "b", { domain })])];
    const bytes = model(17, { x }, [node("Again", ["x"], "y", { domain })], ["y"], { functions });
    expectRefusal(() => load(bytes), "invalid_graph", /nest more than/);
  });
});

test("sequences are split, indexed, extended and stacked while importing", () => {
  const weights = { t: float32([5], [1, 2, 3, 4, 5]), two: int64([], [2]), last: int64([], [-1]) };
  const nodes = [
    node("SplitToSequence", ["t", "two"], "pairs"),
    node("SequenceAt", ["pairs", "last"], "rest"),
    node("SequenceLength", ["pairs"], "count"),
    node("SplitToSequence", ["x"], "columns", { ints: { axis: 1, keepdims: 0 } }),
    node("Concat", ["rest", "rest"], "fives", { ints: { axis: 0 } }),
    node("SequenceInsert", ["columns", "fives", "last"], "three"),
    node("ConcatFromSequence", ["three"], "y", { ints: { axis: -1, new_axis: 1 } }),
  ];
  const { y, count } = run(model(17, { ...weights, x }, nodes, ["y", "count"]));
  expect(y).toEqual(float32([2, 3], Float32Array.of(1, 5, -2, 3, 5, -4)));
  expect(valuesOf(count)).toEqual([3n]);
  const beyond = model(17, { ...weights, x, last: int64([], [3]) }, nodes);
  expectRefusal(() => load(beyond), "invalid_graph", /of 3 has no position 3/);
});

test("a damaged model with branches, functions and placeholders is refused or compiles", () => {
  const domain = "f";
  const branch = { nodes: [node("F", ["x"], "r", { domain })], outputs: { r: x } };
  const bytes = encodeModel({
    weights: { x, n: int64([], [4]) },
    functions: [
      { name: "F", domain, input: ["x"], output: ["r"], node: [node("Neg", ["x"], "r")] },
    ],
    nodes: [
      node("Size", ["x"], "s"),
      node("Equal", ["s", "n"], "c"),
      node("If", ["c"], "a", { graphs: { then_branch: branch, else_branch: branch } }),
      node("Shape", ["a"], "h"),
      node("Reshape", ["a", "h"], "b"),
      node("Det", ["b"], "y"),
    ],
    outputs: { y: float32([]) },
  });
  const outcomes = new Set();
  for (const at of bytes.keys()) {
    for (const value of [0, 1, 0x7f, ...Buffer.from("xrya")]) {
      try {
        new Session(load(Uint8Array.from(bytes).with(at, value)), { tiles: 2 }).dispose();
        outcomes.add("compiled");
      } catch (error) {
        expect(error.code, error.message).not.toBe("internal");
        outcomes.add(error.name);
      }
    }
  }
  expect([...outcomes].sort()).toEqual(["TilescopeError", "compiled"]);
});

test("an initializer that is listed as an input is a default, which a constant replaces", () => {
  const bytes = model(9, { x }, [node("Neg", ["x"], "y")], ["y"], { inputs: { x } });
  expect([describeModel(bytes).inputs, load(bytes).inputs]).toEqual([[], []]);
  expect(valuesOf(run(bytes).y)).toEqual([-1, 2, -3, 4]);
  const { y } = run(bytes, { constants: { x: float32([2, 2], [5, 6, 7, 8]) } });
  expect(valuesOf(y)).toEqual([-5, -6, -7, -8]);
  expectRefusal(() => load(bytes, { constants: { x: float32([1], [5]) } }), "invalid_input", /"x"/);
});

test("bfloat16 becomes float32, with a notice", () => {
  const w = tensor("bfloat16", [2], [1.5, -(2 ** 100)]);
  const nodes = [
    constant("half", float32([], [0.5])),
    node("Cast", ["half"], "narrow", { ints: { to: 16 } }),
    node("Sum", ["x", "w", "narrow"], "y"),
  ];
  const ir = load(encodeModel({ inputs: { x: w }, weights: { w }, nodes, outputs: { y: w } }));
  expect(ir.notices).toEqual([expect.stringMatching(/bfloat16.*float32/)]);
  const { y } = open(ir).run({ x: readTensor(encodeTensor(w)) });
  expect(y).toEqual(float32([2], Float32Array.of(3.5, -(2 ** 101))));
});

test("Random…Like takes its input's shape and type, and not its values", () => {
  const nodes = [
    node("RandomNormalLike", ["x"], "like", { floats: { seed: 3, mean: 2 } }),
    node("RandomNormal", [], "plain", { floats: { seed: 3, mean: 2 }, ints: { shape: [2, 2] } }),
    node("RandomUniformLike", ["x"], "wide", { ints: { dtype: 11 } }),
  ];
  const { like, plain, wide } = run(model(17, { x }, nodes, ["like", "plain", "wide"]));
  expect(like).toEqual(plain);
  expect(wide).toMatchObject({ dtype: "float64", shape: [2, 2] });
});

test("weights that are missing cost nothing, however large", () => {
  const layers = Array.from({ length: 8 }, (_, i) => i);
  const weight = { ...float32([8192, 8192]), external: "weights.bin" };
  const bytes = encodeModel({
    inputs: { t0: float32([1, 8192]) },
    weights: Object.fromEntries(layers.map((i) => [`w${i}`, weight])),
    nodes: layers.map((i) => node("MatMul", [`t${i}`, `w${i}`], `t${i + 1}`)),
    outputs: { t8: float32([1, 8192]) },
  });
  const { fits, memory } = open(load(bytes), { tiles: 1472 }).profile();
  expect([fits, memory.certain, memory.totalBytes > 2 ** 31]).toEqual([false, true, true]);
});

describe("scopes and sources", () => {
  const metadata = {
    "pkg.torch.onnx.name_scopes":
      "['', 'encoder', 'encoder.layers.0', 'encoder.layers.0.fc', 'linear']",
    "pkg.torch.onnx.stack_trace": [
      'File "/project/net.py", line 30, in forward\n    return self.encoder(x)',
      'File "/project/blocks.py", line 12, in forward\n    return self.fc(x)',
      'File "/env/site-packages/torch/nn/modules/linear.py", line 134, in forward\n    return F.linear(x)',
    ].join("\n  "),
  };
  const place = { scope: "encoder/layers.0/fc", source: "/project/blocks.py:12" };

  test("come from PyTorch's metadata or from node names, and reach the profile", () => {
    const nodes = [
      node("Gemm", ["x", "x", "x"], "z", { name: "node_linear", metadata }),
      node("Relu", ["z"], "y", { name: "/head/act/Relu" }),
    ];
    const ir = load(model(17, { x }, nodes));
    const expected = [{ name: "node_linear", ...place }, place, { scope: "head/act" }];
    expect(opsOf(ir)).toMatchObject(expected);
    expect(open(ir).profile().ops).toMatchObject(expected);
  });

  test("of a node without metadata are what its neighbours share", () => {
    const next = { "pkg.torch.onnx.name_scopes": "['', 'encoder', 'encoder.norm', 'abs']" };
    const nodes = [
      node("Relu", ["x"], "a", { metadata }),
      node("Neg", ["a"], "b"),
      node("Abs", ["b"], "y", { metadata: next }),
    ];
    const scopes = opsOf(load(model(17, { x }, nodes))).map(({ scope }) => scope);
    expect(scopes).toEqual([place.scope, "encoder", "encoder/norm"]);
  });

  test("are in a refusal", () => {
    const nodes = [node("Concat", ["x", "z"], "y", { ints: { axis: 0 }, metadata })];
    const bytes = model(17, { x, z: random([1, 3], 0) }, nodes);
    const error = expectRefusal(() => load(bytes), "shape_mismatch", /blocks\.py:12/);
    expect(error.place.source).toBe(place.source);
  });
});

describe("what is not supported", () => {
  const nodes = [
    node("Det", ["x"], "a", { name: "det" }),
    node("Relu", ["a"], "b", { name: "odd", ints: { leak: 1, flip: 1 } }),
    node("Fancy", ["b", "w"], "c", { domain: "acme" }),
    node("Det", ["c"], "d"),
    node("Unheard", ["x"], "unused"),
    node("Neg", ["d"], "y"),
  ];
  const column = float32(["batch"]);
  const graph = {
    inputs: { x: float32(["batch", 2, 2]) },
    weights: { w: random([1000], 0) },
    nodes,
    outputs: { y: column },
    declared: { a: column, b: column, c: float32(["batch", 3, 3]), d: column },
  };
  const dims = { batch: 5 };

  test("is listed at once", () => {
    const bytes = encodeModel({ ...graph, declared: { a: column } });
    const listing =
      /: Det \(2 nodes\), acme\.Fancy; Relu node "odd": attribute leak .* flip.* "b"$/;
    expectRefusal(() => load(bytes, { dims }), "unsupported", listing);
  });

  test("compiles to a lower bound where shapes are declared, and never runs", () => {
    const imported = load(encodeModel(graph), { dims });
    for (const ir of [imported, load(JSON.stringify(imported))]) {
      const session = open(ir);
      const { lowerBound, summary, unsupported, memory } = session.profile();
      expect([lowerBound, summary]).toEqual([
        true,
        expect.stringMatching(/lower bound.*Det, Relu/),
      ]);
      expect(unsupported).toMatchObject([
        { name: "det", op: "Det" },
        { name: "odd", op: "Relu", reason: expect.stringContaining("leak") },
        { op: "acme.Fancy" },
        { op: "Det" },
      ]);
      expect(memory.alwaysLiveBytesByTile.reduce((a, b) => a + b)).toBeGreaterThanOrEqual(4000);
      expectRefusal(() => session.run({ x: random([5, 2, 2], 0) }), "unsupported", /acme\.Fancy/);
    }
  });

  test("does not matter if only its shape is used", () => {
    const shaped = [nodes[0], node("Shape", ["a"], "y")];
    const bytes = encodeModel({ ...graph, nodes: shaped, outputs: { y: int64([1]) } });
    const session = open(load(bytes, { dims }));
    expect(session.profile().lowerBound).toBe(false);
    expect(valuesOf(session.run({ x: random([5, 2, 2], 0) }).y)).toEqual([5n]);
  });
});
