// Precision, comparisons and CSV through the library. The Rust tests cover the reports' sums.

import {
  compareProfiles,
  compareTensors,
  constant,
  init,
  input,
  ops,
  output,
  readTensor,
  transforms,
  variable,
} from "tilescope";
import { beforeAll, describe, expect, test } from "vitest";
import { build, expectRefusal, open, tensor, valuesOf } from "./support/api.js";

beforeAll(() => init());

const filled = (value) => constant(Array(64).fill(value), { dtype: "float16" });
const squareAndNormalise = () =>
  build(() => {
    const x = input([4, 64], "float16", { name: "x" });
    const sq = ops.mul(x, x, { outputs: ["sq"] });
    output(ops.layerNorm(sq, filled(1), filled(0), { outputs: ["y"] }));
  });
const ramp = Array.from({ length: 256 }, (_, index) => 2 * ((index % 64) + 1));
const x = tensor("float16", [4, 64], ramp.with(3 * 64 + 40, 300));
const precisely = { precision: true, watch: "all" };
const whole = { rowAxes: [0], columnAxes: [1], maxWidth: 1, maxHeight: 4 };

describe("precision", () => {
  test.each([
    ["infinity", "layer_norm then makes NaN of the ∞. y has 64 NaN."],
    ["saturate", "y is off by 7.9%."],
  ])("names the origin when overflow is %s", (overflow, effect) => {
    const session = open(squareAndNormalise(), { overflow });
    session.run({ x }, precisely);
    const { summary, origins, tensors } = session.inspect({ kind: "precision" });
    expect(summary).toBe(
      `mul overflows float16 in 1 element: sq[3, 40] should be 90,000, and the limit is 65,504. ${effect}`,
    );
    const element = session.inspect({ kind: "element", tensor: "sq", index: [3, 40] });
    expect(origins).toMatchObject([{ op: "mul", count: 1, index: 232, tile: element.tile }]);
    expect(tensors.find(({ name }) => name === "y")).toMatchObject({
      status: "inherits",
      origin: "sq",
    });
    expect(element).toMatchObject({ reference: 90000, operands: [{ value: 300 }, { value: 300 }] });
    expect(session.inspect({ kind: "overflowsByTile" }).counts[element.tile]).toBe(1);
    const errors = session.inspect({ kind: "statistics", tensor: "sq", of: "ulps" });
    expect(errors.largestIndex).toBe(232);
    const beyond = { kind: "matches", tensor: "sq", window: whole, low: 65504, high: Infinity };
    expect(valuesOf(session.inspect(beyond))).toEqual([0, 0, 0, 1]);
  });

  test("toFloat32 repairs it, with NumPy's figure", () => {
    const session = open(transforms.toFloat32(squareAndNormalise(), { from: ["sq"] }));
    const { y } = session.run({ x }, { precision: true });
    expect(y.data[232]).toBeCloseTo(7.175, 2);
    expect(session.inspect({ kind: "precision" }).origins).toEqual([]);
  });

  test.each([
    [[1, 70000], "overflow", "x[1] should be 70,000"],
    [[1e-9, 3e-9], "underflow", "x[1] should be 3e-9"],
    [[1, Number.NaN], "nonFinite", "x already holds 1 NaN"],
  ])("the input %j is itself an origin", (values, cause, words) => {
    const session = open(
      build(() => output(ops.cast(input([2], "float16", { name: "x" }), { dataType: "float32" }))),
    );
    for (const data of [values, Float32Array.from(values)]) {
      session.run({ x: tensor("float16", [2], data) }, { precision: true });
      expect(session.inspect({ kind: "precision" }).origins).toMatchObject([
        { tensor: "x", cause, summary: expect.stringContaining(words) },
      ]);
    }
  });

  test("digits that an input lost on conversion are missed where they matter", () => {
    const ir = build(() => {
      output(
        ops.layerNorm(input([1, 64], "float16", { name: "x" }), filled(1), filled(0), {
          outputs: ["y"],
        }),
      );
    });
    const data = Float32Array.from({ length: 64 }, (_, at) => 1000 + at / 200);
    const originsOf = (graph) => {
      const session = open(graph);
      session.run({ x: { ...graph.inputs[0], data } }, { precision: true });
      return session.inspect({ kind: "precision" }).origins;
    };
    expect(originsOf(ir)).toMatchObject([
      {
        op: "layer_norm",
        cause: "digits",
        summary: expect.stringContaining("float32 must begin at x."),
      },
    ]);
    expect(originsOf(transforms.toFloat32(ir, { from: originsOf(ir)[0].float32From }))).toEqual([]);
  });

  test("widening converts weights, and takes away a cast that it has made idle", () => {
    const opsOf = (ir) => ir.toJSON().ops.map(({ outputs }) => outputs[0]);
    const once = transforms.toFloat32(squareAndNormalise(), { from: ["y"] });
    expect(opsOf(once)).toEqual(["sq", "sq.float32", "y"]);
    expect(opsOf(transforms.toFloat32(once, { from: ["sq"] }))).toEqual(["x.float32", "sq", "y"]);
  });

  test("every tensor gets figures, and only watched ones keep their values", () => {
    const session = open(squareAndNormalise());
    const errorsOf = (name) => () =>
      session.inspect({ kind: "statistics", tensor: name, of: "absolute" });
    session.run({ x }, { precision: true });
    expect(
      session.inspect({ kind: "precision" }).tensors.find(({ name }) => name === "sq").infinities,
    ).toBe(1);
    expect(errorsOf("y")().infinities).toBe(64);
    expectRefusal(errorsOf("sq"), "invalid_state", /not kept/);
    session.run({ x });
    expectRefusal(errorsOf("y"), "invalid_state", /option precision/);
    expectRefusal(
      () => session.inspect({ kind: "precision" }),
      "invalid_state",
      /option precision/,
    );
  });

  test("a cancelled run leaves the variables, and the next float64 run, as they were", () => {
    const session = open(
      build(() => output(ops.scaledAdd_(variable([1]), constant([2]), { outputs: ["sum"] }))),
    );
    const run = session.start({}, precisely);
    run.advance({ steps: run.length - 1 });
    run.cancel();
    session.run({}, precisely);
    expect(session.inspect({ kind: "element", tensor: "sum", index: [0] })).toMatchObject({
      value: 3,
      reference: 3,
    });
  });

  test("a graph too large for float64 still has its overflows traced", () => {
    const ir = build(() => {
      const row = constant(Array(16384).fill(1).with(5, 300), {
        dtype: "float16",
        shape: [1, 16384],
      });
      const column = constant(Array(8192).fill(1).with(7, 300), {
        dtype: "float16",
        shape: [8192, 1],
      });
      output(ops.sum(ops.mul(column, row, { outputs: ["outer"] }), { axis: [1] }));
    });
    const session = open(ir, { tiles: 1472 });
    session.run({}, { precision: true });
    expect(session.inspect({ kind: "precision" })).toMatchObject({
      compared: false,
      notice: expect.stringMatching(/no float64 run/),
      origins: [{ tensor: "outer", count: 1, index: 7 * 16384 + 5 }],
    });
  });
});

describe("comparisons", () => {
  const profileOf = (ir, tiles) => open(ir, { tiles }).profile();

  test("profiles are matched by op name, as objects or as files", () => {
    const a = profileOf(transforms.toFloat32(squareAndNormalise(), { from: ["y"] }), 4);
    const b = profileOf(squareAndNormalise(), 4);
    const found = compareProfiles(Buffer.from(`\ufeff${JSON.stringify(a)}`), b);
    expect(found.totals.cycles).toEqual({
      a: a.cycles.total,
      b: b.cycles.total,
      difference: b.cycles.total - a.cycles.total,
    });
    expect(found.ops.map((op) => op.in)).toEqual(["both", "both", "a"]);
    expect(found.bytesByTile).toEqual(
      b.memory.bytesByTile.map((bytes, tile) => bytes - a.memory.bytesByTile[tile]),
    );
    expect(compareProfiles(a, profileOf(squareAndNormalise(), 5))).not.toHaveProperty(
      "bytesByTile",
    );
  });

  test.each([
    [{ format: "tilescope-graph" }, "invalid_file", /not a profile/],
    [{ version: 2 }, "unsupported", /newer Tilescope/],
    [{ cycles: { total: "many" } }, "invalid_file", /cycles\.total/],
    [{ target: { tiles: 9 } }, "invalid_file", /4 entries for 9 tiles/],
  ])("a profile with %j is refused", (change, code, message) => {
    const profile = profileOf(squareAndNormalise(), 4);
    expectRefusal(() => compareProfiles({ ...profile, ...change }, profile), code, message);
  });

  test("tensors are identical only in type and bits", () => {
    const a = tensor("float16", [3], [1, Number.NaN, 3]);
    expect(compareTensors(a, a)).toEqual({ identical: true, differing: 0, largestDifference: 0 });
    expect(compareTensors(a, { ...a, dtype: "float32" })).toMatchObject({
      identical: false,
      differing: 0,
    });
    expect(compareTensors(a, { ...a, data: [1.5, Number.NaN, 5] })).toMatchObject({
      differing: 2,
      largestDifference: 2,
      index: 2,
    });
    expectRefusal(
      () => compareTensors(a, { ...a, shape: [1, 3] }),
      "shape_mismatch",
      /\[3\] and \[1, 3\]/,
    );
  });
});

describe("CSV", () => {
  test.each([
    ["commas", "1.5,-2\n3,4e0\n"],
    ["a title, a header and CRLF", "Run 3, final\r\n\r\na,b\r\n1.5,-2\r\n3,4\r\n\r\n"],
    ["semicolons and decimal commas", "\ufeffa;b\n1,5;−2\n3;4"],
    ["tabs, in UTF-16", Buffer.from("\ufeff1.5\t-2\n3\t4\n", "utf16le")],
    ["numpy.savetxt", "# x y\n1.500e+00 -2.000e+00\n3.000e+00  4.000e+00\n"],
    ["pandas, with its index", ",0,1\n0,1.5,-2\n1,3,4\n"],
    ["a title with a number, and a comment at the end", "Run 3, final, 2024\n1.5,-2\n3,4\n#end"],
    ["a title above the second column", ",,Results\n1.5,-2\n3,4"],
    ["pandas, with labels as its index", ",a,b\nfirst,1.5,-2\nsecond,3,4\n"],
    ["quotes and trailing commas", '"1.5", -2,\n"3",4,\n'],
  ])("reads %s", (_, text) => {
    expect(readTensor(Buffer.from(text))).toEqual(
      tensor("float64", [2, 2], Float64Array.of(1.5, -2, 3, 4)),
    );
  });

  test.each([
    ["a,b\n,2\n3,4", /line 2, column 1: expected a number, found ""/],
    ["a,b\n#DIV/0!,2\n3,4", /line 2, column 1: .*#DIV/],
    ["1,2\n\n# note\n3,4,5", /line 4 has 3 values, and earlier lines have 2/],
    ['1,"1,234"', /line 1, column 2/],
    ["1,5;2\n3;6.000", /line 2, column 2: "6.000" has another decimal mark/],
    ["1.5\t6,000", /line 1, column 2: "6,000" has another decimal mark/],
    [",Results\n1,2\n3,4", /line 3: the first column has no name/],
    ["a,b\n1,\n3,\n", /line 2, column 2: expected a number, found ""/],
    ["#N/A,#N/A\n1,2", /line 1, column 1: .*#N\/A/],
    ["NA\n1\n2", /line 1, column 1: .*NA/],
    ["1.O\n1\n2", /line 1, column 1: .*1\.O/],
    ["1;2\n3;4\nTotal", /line 3, column 1: .*Total/],
    ["1 234;2 500", /line 1, column 1: .*"1 234"/],
    ["no numbers\nhere", /found text that starts "no numbers"/],
  ])("refuses %j", (text, message) => {
    expectRefusal(() => readTensor(Buffer.from(text)), "invalid_file", message);
  });
});
