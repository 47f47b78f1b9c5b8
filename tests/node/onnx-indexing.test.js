// The ONNX ops that choose and move elements, in the forms that ONNX's own test cases leave out.

import { init, load } from "tilescope";
import { describe, expect, test } from "vitest";
import { float32, int64, node } from "../../scripts/lib/onnx.mjs";
import { tensor, valuesOf } from "./support/api.js";
import { kindsOf, list, model, run } from "./support/onnx.js";

await init();

const floats = (...values) => float32([values.length], values);
const digits = floats(0, 1, 2, 3, 4);
const [INT64_MAX, INT64_MIN] = [2n ** 63n - 1n, -(2n ** 63n)];

/** A model of one node. An input that is `null` is left out. */
function single(opset, opType, inputs, attributes, outputs = ["y"]) {
  const names = inputs.map((input, i) => (input ? `x${i}` : ""));
  const weights = Object.fromEntries(
    names.map((name, i) => [name, inputs[i]]).filter(([name]) => name),
  );
  return model(opset, weights, [node(opType, names, outputs, attributes)], outputs);
}

const result = (...call) => valuesOf(run(single(...call)).y);

describe("Slice", () => {
  test.each([
    [1, INT64_MAX, 2, [1, 3]],
    [-1, INT64_MIN, -1, [4, 3, 2, 1, 0]],
    [INT64_MAX, 2, -1, [4, 3]],
    [-100, INT64_MIN, -2, [0]],
    [0, 5, INT64_MAX, [0]],
  ])("from %s to %s by %s", (start, end, step, expected) => {
    expect(result(13, "Slice", [digits, list(start), list(end), null, list(step)])).toEqual(
      expected,
    );
  });

  test("takes attributes before opset 10", () => {
    expect(result(9, "Slice", [digits], { ints: { starts: [-3], ends: [1000] } })).toEqual([
      2, 3, 4,
    ]);
  });
});

describe("Gather by constant indices", () => {
  test.each([
    [int64([], [-1]), [4], false],
    [list(4, 2, 0), [4, 2, 0], false],
    [int64([2, 2], [1, 2, 3, 4]), [1, 2, 3, 4], false],
    [list(3, 3), [3, 3], true],
    [list(4, 5), [4, 0], true],
  ])("%o is a view only if they are evenly spaced and in range", (indices, expected, gathers) => {
    const bytes = model(13, { indices }, [node("Gather", ["x", "indices"], "y")], ["y"], {
      inputs: { x: float32([5]) },
    });
    expect(kindsOf(load(bytes)).includes("gather")).toBe(gathers);
    const { y } = run(single(13, "Gather", [digits, indices]));
    expect([y.shape, valuesOf(y)]).toEqual([indices.shape, expected]);
  });
});

describe("Resize", () => {
  test.each([
    [7, "Upsample", [floats(1, 2)], { floats: { scales: [2.5] } }, [1, 1, 1, 2, 2]],
    [9, "Upsample", [floats(1, 2), floats(2)], { strings: { mode: "linear" } }, [1, 1.5, 2, 2]],
    [10, "Resize", [digits, floats(0.6)], {}, [0, 2, 4]],
    [11, "Resize", [floats(1, 2), floats(), floats(), list(4)], {}, [1, 1, 2, 2]],
  ])("at opset %i as %s", (opset, opType, inputs, attributes, expected) => {
    expect(result(opset, opType, inputs, attributes)).toEqual(expected);
  });

  test.each([
    [18, 4],
    [19, Math.fround(4 / 1.5)],
  ])("aligns the corners of a fractional size at opset %i", (opset, last) => {
    const strings = { mode: "linear", coordinate_transformation_mode: "align_corners" };
    const found = result(opset, "Resize", [digits, null, floats(0.5)], { strings });
    expect(found).toEqual([0, expect.closeTo(last, 5)]);
  });
});

test("Pad takes attributes before opset 11, and crops by negative amounts", () => {
  const attributes = { ints: { pads: [1, -3] }, floats: { value: 7 } };
  expect(result(7, "Pad", [digits], attributes)).toEqual([7, 0, 1]);
  const reflect = { strings: { mode: "reflect" } };
  expect(result(11, "Pad", [digits, list(-2, 2)], reflect)).toEqual([2, 3, 4, 3, 2]);
});

test.each([
  [11, { ints: { split: [1, 4] } }, [1, 2, 3, 4]],
  [18, { ints: { num_outputs: 2 } }, [3, 4]],
])("Split at opset %i", (opset, attributes, expected) => {
  expect(result(opset, "Split", [digits], attributes, ["first", "y"])).toEqual(expected);
});

test("Concat passes over an empty vector, as PyTorch does", () => {
  const { y } = run(
    single(13, "Concat", [floats(), float32([1, 2], [1, 2])], { ints: { axis: 1 } }),
  );
  expect(y.shape).toEqual([1, 2]);
});

test("TopK takes k as an attribute before opset 10, and gives int64 positions", () => {
  expect(result(9, "TopK", [digits], { ints: { k: 2 } }, ["values", "y"])).toEqual([4n, 3n]);
});

test("OneHot truncates float indices", () => {
  const inputs = [floats(1.5, -1), float32([], [3]), floats(2, 5)];
  expect(result(11, "OneHot", inputs)).toEqual([2, 5, 2, 2, 2, 5]);
});

test("ConstantOfShape and Range keep every digit of an int64", () => {
  const large = 2n ** 60n + 1n;
  const value = list(large);
  expect(result(9, "ConstantOfShape", [list(2)], { tensors: { value } })).toEqual([large, large]);
  const bounds = [large, large + 2n, 1].map((bound) => int64([], [bound]));
  expect(result(11, "Range", bounds)).toEqual([large, large + 1n]);
});

test("Dropout drops only in training, and then what its mask says", () => {
  const ones = float32([1000], Array(1000).fill(1));
  const dropout = (training) =>
    run(
      single(13, "Dropout", [ones, floats(0.75), tensor("bool", [], [training])], {}, [
        "y",
        "mask",
      ]),
    );
  const [inferring, training] = [dropout(0), dropout(1)];
  expect([valuesOf(inferring.y), valuesOf(inferring.mask)]).toEqual([ones.data, ones.data]);
  expect(valuesOf(training.y)).toEqual(valuesOf(training.mask).map((kept) => 4 * kept));
  // Four standard deviations of a binomial count.
  expect(Math.abs(valuesOf(training.mask).filter(Boolean).length - 250)).toBeLessThan(55);
});
