// float16 that crosses as its raw bits.

import { init, input, ops, output, variable } from "tilescope";
import { expect, test } from "vitest";
import { build, expectRefusal, open } from "./support/api.js";

await init();

const half = (bits) => ({ dtype: "float16", shape: [bits.length], bits });
const echo = (length) => build(() => output(input([length], "float16", { name: "x" })));

test.each([1, 7, 1472])("every pattern comes back as it went in, on %i tiles", (tiles) => {
  const bits = new Uint16Array(2 ** 16).map((_, i) => i);
  const { x } = open(echo(bits.length), { tiles }).run({ x: half(bits) }, { float16: "bits" });
  expect(x).toEqual(half(bits));
});

test("bits and values are two forms of one tensor, and other types keep their data", () => {
  const ir = build(() => {
    const x = input([3], "float16", { name: "x" });
    output(ops.mul(x, x, { outputs: ["square"] }));
    output(ops.cast(x, { dataType: "float32", outputs: ["wide"] }));
  });
  const session = open(ir);
  // A view that starts within its buffer: 1.5, −2 and 2⁻¹².
  const x = half(Uint16Array.of(0xffff, 0x3e00, 0xc000, 0x0c00).subarray(1));
  expect(session.run({ x }).square.data).toEqual(Float32Array.of(2.25, 4, 2 ** -24));

  const values = { dtype: "float16", shape: [3], data: [1.5, -2, 2 ** -12] };
  const { square, wide } = session.run({ x: values }, { float16: "bits" });
  expect(square).toEqual(half(Uint16Array.of(0x4080, 0x4400, 0x0001)));
  expect(wide.data).toEqual(Float32Array.from(values.data));

  session.run({ x }, { precision: true, watch: "all" });
  const window = { rowAxes: [], columnAxes: [0], maxHeight: 1, maxWidth: 3 };
  const { data } = session.inspect({ kind: "values", tensor: "wide", of: "reference", window });
  expect([...data]).toEqual(values.data);
});

test("a variable takes bits", () => {
  const session = open(build(() => output(variable([0, 0], { name: "w", dtype: "float16" }))));
  session.writeVariableData("w", half(Uint16Array.of(0x3c00, 0xfbff)));
  expect(session.value("w").data).toEqual(Float32Array.of(1, -65504));
});

test.each([
  [{ dtype: "float32" }, "only float16 can be given as bits"],
  [{ bits: [1, 2] }, "bits must be a Uint16Array"],
  [{ data: [1, 2] }, "data or bits, not both"],
  [{ bits: new Uint16Array(3) }, "takes 2 values, found 3"],
])("bits with %j are refused", (change, message) => {
  const x = { ...half(new Uint16Array(2)), ...change };
  expectRefusal(() => open(echo(2)).run({ x }), "invalid_input", message);
});

test("the option is checked", () => {
  const run = () => open(echo(1)).run({ x: half(new Uint16Array(1)) }, { float16: true });
  expectRefusal(run, "invalid_option", '"values" or "bits"');
});
