// Norms that are spelt out. Each is held to the same nodes with every intermediate as an output,
// which rules the pattern out.

import { init, load, withGradients } from "tilescope";
import { describe, expect, test } from "vitest";
import { float32, node } from "../../scripts/lib/onnx.mjs";
import { open } from "./support/api.js";
import { expectClose } from "./support/close.js";
import { kindsOf, list, model, random } from "./support/onnx.js";

await init();

const scalar = (value) => float32([], [value]);

/** The ops of the imported nodes, after checking their result and gradients. */
function importedKinds(weights, nodes, outputs = ["y"]) {
  const everything = nodes.flatMap(({ output }) => output);
  const [fused, spelt] = [outputs, everything].map((names) =>
    load(model(11, weights, nodes, names)),
  );
  const wrt = ["x", "w", "b"];
  const dy = random(fused.outputs[0].shape, 9);
  const [got, expected] = [fused, spelt].map((ir) =>
    open(withGradients(ir, { of: "y", wrt })).run({ "y.grad": dy }),
  );
  for (const name of ["y", ...wrt.map((name) => `${name}.grad`)]) {
    expectClose(got[name], expected[name], { rtol: 1e-4, atol: 1e-4 }, name);
  }
  return kindsOf(fused).filter((kind) => kind !== "reshape");
}

/** The nodes, with those that make these values replaced. */
const changed = (nodes, changes) => nodes.flatMap((each) => changes[each.output[0]] ?? each);

describe("layer norm", () => {
  const mean = (from, to, axes = [-1], keepdims = 1) =>
    node("ReduceMean", [from], to, { ints: { axes, keepdims } });
  const over = (...axes) => ({
    mean: mean("x", "mean", axes),
    variance: mean("squares", "variance", axes),
  });
  const nodes = [
    mean("x", "mean"),
    node("Sub", ["x", "mean"], "centred"),
    node("Pow", ["centred", "two"], "squares"),
    mean("squares", "variance"),
    node("Add", ["variance", "eps"], "sum"),
    node("Sqrt", ["sum"], "root"),
    node("Div", ["centred", "root"], "standard"),
    node("Mul", ["standard", "w"], "scaled"),
    node("Add", ["scaled", "b"], "y"),
  ];
  const weights = {
    x: random([4, 4, 4], 0),
    w: random([4], 1),
    b: random([4], 2),
    two: scalar(2),
    eps: scalar(0.25),
  };

  test.each([
    ["as PyTorch writes it", {}, {}],
    [
      "with a product for the square",
      { squares: node("Mul", ["centred", "centred"], "squares") },
      {},
    ],
    [
      "with operands the other way round",
      {
        sum: node("Add", ["eps", "variance"], "sum"),
        scaled: node("Mul", ["w", "standard"], "scaled"),
      },
      {},
    ],
    [
      "with the mean taken off twice",
      {
        standard: [node("Sub", ["x", "mean"], "again"), node("Div", ["again", "root"], "standard")],
      },
      {},
    ],
    ["over two axes", over(-2, -1), { w: random([4, 4], 1), b: random([1, 4, 4], 2) }],
  ])("%s becomes one op", (_, changes, others) => {
    expect(importedKinds({ ...weights, ...others }, changed(nodes, changes))).toEqual([
      "layer_norm",
    ]);
  });

  test.each([[[4, 1]], [[4, 4]], [[1]], [[1, 1, 1, 4]]])(
    "leaves out a weight of shape %j",
    (shape) => {
      expect(importedKinds({ ...weights, w: random(shape, 1) }, nodes)).toEqual([
        "layer_norm",
        "mul",
        "add",
      ]);
    },
  );

  test.each([
    ["a fourth power", {}, { two: scalar(4) }],
    ["an eps for each row", {}, { eps: float32([4, 1], [1, 2, 3, 4]) }],
    ["an inner axis", over(1), {}],
    ["a variance over other axes", { variance: over(1, 2).variance }, {}],
    ["a mean that drops its axis", { mean: mean("x", "mean", [-1], 0) }, {}],
    ["the mean of another tensor", { mean: mean("z", "mean") }, { z: random([4, 4, 4], 3) }],
    ["the mean less the tensor", { centred: node("Sub", ["mean", "x"], "centred") }, {}],
    ["a second reader", { y: node("Sum", ["scaled", "b", "centred"], "y") }, {}],
  ])("is not seen in %s", (_, changes, others) => {
    expect(importedKinds({ ...weights, ...others }, changed(nodes, changes))).not.toContain(
      "layer_norm",
    );
  });

  test("stays spelt out where an intermediate is an output or is mapped", () => {
    expect(importedKinds(weights, nodes, ["y", "variance"])).not.toContain("layer_norm");
    const mappings = { root: { kind: "tile", tile: 1 } };
    expect(kindsOf(load(model(11, weights, nodes), { mappings }))).not.toContain("layer_norm");
  });
});

describe("group norm", () => {
  const nodes = [
    node("Reshape", ["x", "grouped"], "groups"),
    node("InstanceNormalization", ["groups", "ones", "zeros"], "normal", {
      floats: { epsilon: 0.25 },
    }),
    node("Shape", ["x"], "shape"),
    node("Reshape", ["normal", "shape"], "standard"),
    node("Mul", ["standard", "w"], "scaled"),
    node("Add", ["scaled", "b"], "y"),
  ];
  const weights = {
    x: random([2, 6, 6, 6], 0),
    w: random([6, 1, 1], 1),
    b: random([6, 1, 1], 2),
    grouped: list(0, 2, -1),
    ones: float32([2], [1, 1]),
    zeros: float32([2], [0, 0]),
  };

  test("becomes one op, with or without a weight that is unsqueezed", () => {
    expect(kindsOf(load(model(11, weights, nodes)))).toEqual(["group_norm"]);
    expect(importedKinds(weights, nodes)).toEqual(["group_norm"]);
    const scaled = [
      node("Unsqueeze", ["w"], "column", { ints: { axes: [1, 2] } }),
      node("Mul", ["standard", "column"], "scaled"),
    ];
    expect(importedKinds({ ...weights, w: random([6], 1) }, changed(nodes, { scaled }))).toEqual([
      "group_norm",
    ]);
  });

  test.each([
    ["scales of its own", { ones: float32([2], [1, 2]) }],
    ["offsets of its own", { zeros: float32([2], [0, 1]) }],
    ["a weight along another axis", { w: random([6], 1) }],
    ["groups that span samples", { grouped: list(1, 2, -1) }],
    [
      "groups that split channels",
      { x: random([2, 3, 4, 4], 0), w: random([3, 1, 1], 1), b: random([3, 1, 1], 2) },
    ],
  ])("with %s stays as it is", (_, others) => {
    expect(importedKinds({ ...weights, ...others }, nodes)).toEqual(["group_norm", "mul", "add"]);
  });
});
