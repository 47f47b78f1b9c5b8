// ONNX import: what ONNX's own test cases leave out, against the specification's formulas.

import { describeModel, init, load } from "tilescope";
import { describe, expect, test } from "vitest";
import { encodeModel, float32, int64, node } from "../../scripts/lib/onnx.mjs";
import { expectRefusal, open, valuesOf } from "./support/api.js";
import { expectClose } from "./support/close.js";
import { batchModel, externalWeight, reshapeModel } from "./support/graphs.js";
import { model, random, run } from "./support/onnx.js";

await init();

const FLOAT32_ROUNDING = { rtol: 1e-5, atol: 1e-5 };

/** Normalises each run of `size` values. */
function standardise({ data }, size) {
  const groups = Array.from({ length: data.length / size }, (_, i) => [
    ...data.slice(i * size, (i + 1) * size),
  ]);
  const mean = (values) => values.reduce((sum, value) => sum + value) / size;
  const means = groups.map(mean);
  const inverses = groups.map(
    (group, i) => (mean(group.map((v) => (v - means[i]) ** 2)) + 1e-5) ** -0.5,
  );
  return {
    means,
    inverses,
    values: groups.flatMap((group, i) => group.map((v) => (v - means[i]) * inverses[i])),
  };
}

/** The element of `operand` that broadcasts to a flat index of `shape`. */
function broadcastAt(operand, shape, flat) {
  let [rest, offset, stride] = [flat, 0, 1];
  for (let back = 1; back <= operand.shape.length; back++) {
    offset += ((rest % shape.at(-back)) % operand.shape.at(-back)) * stride;
    stride *= operand.shape.at(-back);
    rest = Math.floor(rest / shape.at(-back));
  }
  return operand.data[offset];
}

describe("LayerNormalization", () => {
  const shape = [3, 3, 4];
  const x = random(shape, 0);

  test.each([
    [-1, [4], undefined],
    [-1, [1, 1, 4], [4]],
    [1, [4], [3, 1]],
    [1, [3, 1, 4], [3, 4]],
    [2, [3, 3, 4], []],
    [0, [3, 4], [3, 3, 4]],
  ])("from axis %i with scale %j and bias %j", (axis, scaleShape, biasShape) => {
    const weights = {
      x,
      scale: random(scaleShape, 1),
      ...(biasShape && { bias: random(biasShape, 2) }),
    };
    const norm = node("LayerNormalization", Object.keys(weights), "y", { ints: { axis } });
    const { y, inverse } = run(
      model(17, weights, [{ ...norm, output: ["y", "", "inverse"] }], ["y", "inverse"]),
    );

    const { values, inverses } = standardise(
      x,
      shape.slice(axis).reduce((a, b) => a * b),
    );
    const at = (operand, i) => (operand ? broadcastAt(operand, shape, i) : 0);
    const expected = values.map((value, i) => value * at(weights.scale, i) + at(weights.bias, i));
    expectClose(y, float32(shape, expected), FLOAT32_ROUNDING, "y");
    const kept = [...shape.slice(0, axis), ...shape.slice(axis).fill(1)];
    expectClose(inverse, float32(kept, inverses), FLOAT32_ROUNDING, "InvStdDev");
  });

  test("of float16 gives float32 statistics that were never rounded to float16", () => {
    const weights = {
      wide: float32([1, 4], [1000, 1000.5, 1001, 1001]),
      one: float32([4], [1, 1, 1, 1]),
    };
    const toHalf = (from, to) => node("Cast", [from], to, { ints: { to: 10 } });
    const norm = { ...node("LayerNormalization", ["x", "s", "s"]), output: ["y", "mean"] };
    const { y, mean } = run(
      model(17, weights, [toHalf("wide", "x"), toHalf("one", "s"), norm], ["y", "mean"]),
    );
    expect([y.dtype, mean]).toEqual(["float16", float32([1, 1], Float32Array.of(1000.625))]);
  });
});

test.each([
  [18, 2, 6],
  [21, 4, 3],
])("GroupNormalization of opset %i has %i scales", (opset, count, sharing) => {
  const weights = { x: random([2, 4, 3], 0), scale: random([count], 1), bias: random([count], 2) };
  const nodes = [
    node("GroupNormalization", Object.keys(weights), "y", { ints: { num_groups: 2 } }),
  ];
  const at = ({ data }, i) => data[Math.floor(i / sharing) % count];
  const expected = standardise(weights.x, 6).values.map(
    (v, i) => v * at(weights.scale, i) + at(weights.bias, i),
  );
  expectClose(
    run(model(opset, weights, nodes)).y,
    float32([2, 4, 3], expected),
    FLOAT32_ROUNDING,
    "y",
  );
  expectRefusal(() => load(model(39 - opset, weights, nodes)), "shape_mismatch", /a value per/);
});

test("before opset 7, an operand broadcasts from its axis", () => {
  const weights = { a: float32([2, 2], [1, 2, 3, 4]), b: float32([2], [10, 20]) };
  const nodes = [node("Add", ["a", "b"], "y", { ints: { broadcast: 1, axis: 0 } })];
  expect(valuesOf(run(model(6, weights, nodes)).y)).toEqual([11, 12, 23, 24]);
  expectRefusal(() => load(model(7, weights, nodes)), "unsupported", /attribute broadcast/);
});

test("a Constant's listed values serve as data and, through Identity, as a shape", () => {
  const nodes = [
    node("Constant", [], "sizes", { ints: { value_ints: [-1, 1] } }),
    node("Constant", [], "two", { floats: { value_float: 2 } }),
    node("Identity", ["sizes"], "shape"),
    node("Reshape", ["x", "shape"], "column"),
    node("Mul", ["column", "two"], "y"),
  ];
  const { y } = run(model(17, { x: float32([2], [3, 4]) }, nodes));
  expect(y).toEqual(float32([2, 1], Float32Array.of(6, 8)));
});

test("random nodes add no input, follow their seeds, and differ without one", () => {
  const draw = (name, floats) =>
    node("RandomUniform", [], name, {
      ints: { shape: [64] },
      floats: { low: 2, high: 3, ...floats },
    });
  const nodes = [
    draw("first"),
    draw("second"),
    draw("zero", { seed: 0 }),
    draw("half", { seed: 0.5 }),
  ];
  const { first, second, zero, half } = run(
    model(17, {}, nodes, ["first", "second", "zero", "half"]),
  );
  expect(first).toEqual(zero);
  expect(new Set([first, second, half].flatMap(valuesOf)).size).toBe(3 * 64);
  expect(first.data.every((value) => value >= 2 && value <= 3)).toBe(true);
});

describe("shapes", () => {
  const twoInputs = encodeModel({
    inputs: { a: float32(["batch", 3]), b: float32(["batch", 1]) },
    nodes: [node("Add", ["a", "b"], "y")],
    outputs: { y: float32(["batch", 3]) },
  });

  test.each([{ dims: { batch: 5 } }, { shapes: { b: [5, 1] } }])("are fixed by %j", (options) => {
    expect(load(twoInputs, options).inputs.map(({ shape }) => shape)).toEqual([
      [5, 3],
      [5, 1],
    ]);
  });

  test.each([
    [{}, "invalid_option", /"a" is float32\[batch, 3\], "b" is/],
    [{ dims: { bach: 5 } }, "invalid_option", /"bach" \(did you mean "batch"\?\); it has batch/],
    [{ shapes: { a: [5, 4] } }, "shape_mismatch", /\[batch, 3\].*\[5, 4\]/],
    [{ shapes: { a: [5, 3], b: [1, 1] } }, "shape_mismatch", /batch = 5/],
  ])("are not fixed by %j", (options, code, message) => {
    expectRefusal(() => load(twoInputs, options), code, message);
  });

  test("may be computed from an input that is bound as a constant", () => {
    const nodes = [node("Mul", ["shape", "by"], "scaled"), node("Reshape", ["x", "scaled"], "y")];
    const bytes = encodeModel({ ...reshapeModel, weights: { by: int64([2], [3, -1]) }, nodes });
    expect(describeModel(bytes).inputs.map(({ decidesShape }) => decidesShape)).toEqual([
      false,
      true,
    ]);
    expectRefusal(() => load(bytes), "invalid_option", /"shape" decide a shape/);
    const ir = load(bytes, { constants: { shape: int64([2], [1, 1]) } });
    expect(ir.tensors.map(({ name, shape }) => [name, shape])).toEqual([
      ["x", [6]],
      ["y", [3, 2]],
    ]);
  });

  test("that differ from the declared ones are noticed", () => {
    const bytes = encodeModel({ ...batchModel(), outputs: { y: float32([1, 4]) } });
    expect(load(bytes, { dims: { batch: 1 } }).notices).toEqual([
      expect.stringMatching(/\[1, 3\].*\[1, 4\]/),
    ]);
  });
});

test("external weights are needed only to run, and a saved graph holds them", () => {
  const bytes = encodeModel(batchModel(externalWeight("w.bin")));
  const [dims, x] = [{ batch: 1 }, float32([1, 3], [1, 1, 2])];
  const bare = open(load(bytes, { dims }));
  expect(bare.profile().fits).toBe(true);
  expectRefusal(() => bare.run({ x }), "missing_data", /"w"/);
  const saved = JSON.stringify(
    load(bytes, { dims, externalData: { "w.bin": Float32Array.of(1, 2, 3) } }),
  );
  expect(valuesOf(open(load(saved)).run({ x }).y)).toEqual([1, 2, 6]);
});

test.each([
  [
    "an unknown attribute",
    [node("Transpose", ["x"], "y", { ints: { flip: 1 } })],
    "unsupported",
    /Transpose node 0: attribute flip/,
  ],
  [
    "an attribute of the wrong type",
    [node("LRN", ["x"], "y", { floats: { size: 1 } })],
    "invalid_attribute",
    /size/,
  ],
  ["complex numbers", [node("Cast", ["x"], "y", { ints: { to: 14 } })], "unsupported", /COMPLEX64/],
  ["a missing value", [node("Add", ["x", "q"], "y")], "unknown_tensor", /"q"/],
  ["a third operand", [node("Add", ["x", "x", "x"], "y")], "invalid_graph", /at most 2/],
  [
    "operands that do not fit",
    [node("MatMul", ["x", "x"], "y")],
    "shape_mismatch",
    /MatMul node 0/,
  ],
])("import names %s", (_, nodes, code, message) => {
  expectRefusal(() => load(model(17, { x: random([2, 3], 0) }, nodes)), code, message);
});
