// Corners of ONNX's specification that its own tests do not reach.

import { describeModel, init, load } from "tilescope";
import { expect, test } from "vitest";
import { encodeModel, encodeTensor, float32, int64, node } from "../../scripts/lib/onnx.mjs";
import { expectRefusal, valuesOf } from "./support/api.js";
import { tilescope } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import { model, run } from "./support/onnx.js";

await init();

/** Protobuf appends to a repeated field that comes again: here `opset_import`, with one version. */
const withOpset = (bytes, version) => Buffer.concat([bytes, Buffer.of(0x42, 2, 0x10, version)]);

test.each([
  [11, 13],
  [13, 11],
])("of the opsets %i and %i, the highest holds", (first, second) => {
  const softmax = model(first, { x: float32([1, 2, 2], [0, 0, 0, 0]) }, [
    node("Softmax", ["x"], "y", { ints: { axis: 1 } }),
  ]);
  expect(valuesOf(run(withOpset(softmax, second)).y)).toEqual([0.5, 0.5, 0.5, 0.5]);
});

test("a model of IR version 2 needs to name no opset", () => {
  const relu = model(1, { x: float32([2], [-1, 1]) }, [node("Relu", ["x"], "y")], ["y"], {
    header: { irVersion: 2, opsetImport: [] },
  });
  expect(valuesOf(run(relu).y)).toEqual([0, 1]);
});

test.each([
  [9, [0, 0, 0, 1]],
  [11, [0, 1, 0, 1]],
])("OneHot of opset %i has its own rule for a negative index", (opset, expected) => {
  const weights = { at: int64([2], [-1, 1]), depth: int64([], [2]), values: float32([2], [0, 1]) };
  expect(
    valuesOf(run(model(opset, weights, [node("OneHot", Object.keys(weights), "y")])).y),
  ).toEqual(expected);
});

test("PRelu's slope never meets a positive element", () => {
  const weights = { x: float32([3], [1, -1, -2]), slope: float32([3], [Infinity, Infinity, 0.5]) };
  expect(valuesOf(run(model(16, weights, [node("PRelu", ["x", "slope"], "y")])).y)).toEqual([
    1,
    -Infinity,
    -1,
  ]);
});

test("Pow knows whether a large integer exponent is odd, and needs no float64 for a small one", () => {
  const raised = (exponent) =>
    model(15, { x: float32([1], [-1]), e: int64([], [exponent]) }, [node("Pow", ["x", "e"], "y")]);
  expect(valuesOf(run(raised(2 ** 24 + 1)).y)).toEqual([-1]);
  expect(load(raised(2)).tensors.map(({ dtype }) => dtype)).not.toContain("float64");
});

test("training by is_test = 0 is refused, not run as inference", () => {
  const dropout = (is_test) =>
    model(6, { x: float32([1], [3]) }, [node("Dropout", ["x"], "y", { ints: { is_test } })]);
  expect(valuesOf(run(dropout(1)).y)).toEqual([3]);
  expectRefusal(() => run(dropout(0)), "unsupported", /is_test/);
});

test("Clip keeps a scalar's shape", () => {
  const { y } = run(
    model(13, { x: float32([], [5]), max: float32([1], [2]) }, [
      node("Clip", ["x", "", "max"], "y"),
    ]),
  );
  expect([y.shape, valuesOf(y)]).toEqual([[], [2]]);
});

test("BatchNormalization of opset 6 has a parameter for each channel, spatial or not", () => {
  const [one, zero] = [float32([1], [1]), float32([1], [0])];
  const weights = {
    x: float32([1, 1, 2], [3, 5]),
    scale: one,
    bias: zero,
    mean: one,
    variance: one,
  };
  const options = { ints: { spatial: 0, is_test: 1 }, floats: { epsilon: 3 } };
  expect(
    valuesOf(
      run(model(6, weights, [node("BatchNormalization", Object.keys(weights), "y", options)])).y,
    ),
  ).toEqual([1, 2]);
});

test("sizes called * or None are unnamed, and need not be equal", () => {
  const x = float32(["*", "*", "None"]);
  const bytes = encodeModel({
    inputs: { x },
    nodes: [node("Relu", ["x"], "y")],
    outputs: { y: x },
  });
  expect(describeModel(bytes).inputs[0].shape).toEqual(["?", "?", "?"]);
  expect(load(bytes, { shapes: { x: [1, 2, 3] } }).outputs[0].shape).toEqual([1, 2, 3]);
});

test("a function's other opset gets a notice, and a graph given to a function is refused", () => {
  const calling = (body, options, rest) =>
    model(
      13,
      { x: float32([1], [1]) },
      [node("F", ["x"], "y", { domain: "own", ...options })],
      ["y"],
      {
        functions: [
          { name: "F", domain: "own", input: ["x"], output: ["y"], node: [body], ...rest },
        ],
      },
    );
  const older = calling(
    node("Relu", ["x"], "y"),
    {},
    { opsetImport: [{ domain: "", version: 11 }] },
  );
  expect(load(older).notices).toEqual([expect.stringContaining("opset is 11")]);
  const branch = { nodes: [node("Neg", ["x"], "n")], outputs: { n: float32([1]) } };
  const body = {
    ...node("If", ["x"], "y"),
    attribute: [{ name: "then_branch", type: 5, refAttrName: "g" }],
  };
  expectRefusal(
    () => load(calling(body, { graphs: { g: branch } })),
    "unsupported",
    /given a graph/,
  );
});

test("check pairs an output that is listed twice with two files", async () => {
  const y = float32([1], [1]);
  // A second graph is merged into the first, and adds the output once more.
  const again = encodeModel({ nodes: [], outputs: { y } });
  const cwd = folderWith({
    "model.onnx": Buffer.concat([model(17, { x: y }, [node("Relu", ["x"], "y")]), again]),
    "test_data_set_0/output_0.pb": encodeTensor(y),
    "test_data_set_0/output_1.pb": encodeTensor(y),
  });
  expect((await tilescope(["check", "."], { cwd })).stdout).toContain("1 passed, 0 failed");
});
