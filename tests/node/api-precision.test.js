// precision and report, against runs that are made here and values that are worked out here.

import { readFileSync } from "node:fs";
import path from "node:path";
import { init, load, precision, report, transforms } from "tilescope";
import { beforeAll, expect, test } from "vitest";
import { readInputSets } from "../../bench/inputs.mjs";
import { inputFilesOf } from "../../bench/networks/files.mjs";
import { pretrained } from "../../scripts/lib/pretrained.mjs";
import { open } from "./support/api.js";
import { graphFile, input } from "./support/graphs.js";
import { faultyInputs, faultyModel } from "./support/unfit.js";

beforeAll(() => init());

const model = faultyModel();
const options = { dims: { batch: 8 }, session: { tiles: 4 }, tolerance: 0.01 };
const EXPECTED = {
  "root.out": (x) => 400 * x,
  "sub.out": (x) => x,
  "log.out": (x) => Math.log(x * 1e-10),
  "harmless.out": (x) => Math.tanh(x) + x,
};

function errorOf(session, inputs) {
  const outputs = session.run(inputs);
  const errors = Object.entries(EXPECTED).map(([name, formula]) => {
    const expected = Array.from(inputs.x.data, formula);
    const differences = expected.map((value, at) => Math.abs(outputs[name].data[at] - value));
    return Math.max(...differences) / Math.max(...expected.map(Math.abs));
  });
  return Math.max(...errors);
}

test.each([1, 2, 3])(
  "three faults are mended, and no kept op can be dropped: seed %i",
  async (seed) => {
    const inputs = faultyInputs(8, seed);
    const { reference, numerics, float16, mixed } = await precision(model, inputs, options);
    expect([reference, numerics, mixed.met]).toEqual(["float64", "popart", true]);
    expect(new Set(float16.report.origins.map(({ cause }) => cause)).size).toBeGreaterThanOrEqual(
      3,
    );
    expect(mixed.kept).toEqual(
      expect.arrayContaining(["square", "root", "add", "sub", "vanish", "log"]),
    );
    expect(mixed.kept).not.toContain("harmless");

    const error = errorOf(open(mixed.apply()), inputs);
    expect(error).toBeLessThanOrEqual(0.01);
    expect(mixed.error).toBeCloseTo(error, 6);
    for (const dropped of mixed.keepFloat32) {
      const keepFloat32 = mixed.keepFloat32.filter((other) => other !== dropped);
      const ir = transforms.toFloat16(load(model, { dims: options.dims }), { keepFloat32 });
      expect(errorOf(open(ir, { numerics: "popart" }), inputs), dropped).not.toBeLessThanOrEqual(
        0.01,
      );
    }
  },
);

test("a model that is written in float16 is mended too", async () => {
  const half = transforms.toFloat16(load(model, { dims: options.dims }));
  const { mixed } = await precision(half, faultyInputs(8, 1), { ...options, dims: undefined });
  expect(mixed).toMatchObject({
    met: true,
    kept: expect.arrayContaining(["square", "sub", "log"]),
  });
});

test("a tolerance that float32 misses is not met, and none means no search", async () => {
  const inputs = faultyInputs(8, 1);
  const strict = await precision(model, inputs, { ...options, tolerance: 1e-9 });
  expect([strict.mixed.met, strict.mixed.error > 1e-9]).toEqual([false, true]);
  const { mixed, float16 } = await precision(model, inputs, { ...options, tolerance: undefined });
  expect([mixed, float16.error > 0.01]).toEqual([undefined, true]);
  await expect(precision(model, inputs, { ...options, tolerance: -1 })).rejects.toThrow(
    /tolerance/,
  );
  await expect(precision(model, {}, options)).rejects.toThrow(/input "x" is missing/);
});

test("a report's largest batch fits and the next does not, in each precision", async () => {
  const found = await report(model, faultyInputs(8, 1), options);
  expect(found.rows.map(({ precision, error }) => [precision, error <= 0.01])).toEqual([
    ["float32", true],
    ["float16", false],
    ["mixed", true],
  ]);
  for (const { precision, kept, largestBatch, marginBytes, ipusNeeded } of found.rows) {
    const profile = (batch) => {
      const ir = load(model, { dims: { batch } });
      const keepFloat32 = kept.map((name) => `op:${name}`);
      const converted = precision === "float32" ? ir : transforms.toFloat16(ir, { keepFloat32 });
      return open(converted, { numerics: "popart" }).profile();
    };
    expect([profile(largestBatch).fits, profile(largestBatch + 1).fits]).toEqual([true, false]);
    expect([marginBytes, ipusNeeded]).toEqual([profile(8).memory.marginBytes, 1]);
  }
  const page = found.toHtml('<img src="x">');
  expect(page.match(/<svg /g)).toHaveLength(3);
  expect(page).not.toMatch(/<img|<script|https?:|="[^"]*(NaN|Infinity)/);
});

test("the report of a model that is written in float16 has a float32 row all the same", async () => {
  const ir = load(model, { dims: { batch: 64 } });
  const rowsOf = async (written) =>
    (await report(written, faultyInputs(64, 1), { session: { tiles: 4 } })).rows;
  const [[wide], [widened, narrow]] = [await rowsOf(ir), await rowsOf(transforms.toFloat16(ir))];
  expect(widened.error).toBeLessThan(0.01);
  expect(Math.abs(widened.marginBytes - wide.marginBytes)).toBeLessThan(
    (narrow.marginBytes - wide.marginBytes) / 4,
  );
});

test("weights that are kept in float16 give the values of widened ones", () => {
  // Through a file, or widening would bring back the digits that the weights had before.
  const half = load(JSON.stringify(transforms.toFloat16(load(model, { dims: options.dims }))));
  const from = half.tensors.flatMap(({ name, producer }) => (producer ? name : []));
  const [kept, wide] = [true, false].map((keepWeights) =>
    transforms.toFloat32(half, { from, keepWeights }),
  );
  const typeOf = (ir) => ir.tensors.find(({ name }) => name === "big").dtype;
  expect([kept, wide].map(typeOf)).toEqual(["float16", "float32"]);
  expect(open(kept).run(faultyInputs(8, 1))).toEqual(open(wide).run(faultyInputs(8, 1)));
});

test("classes are compared with a float32 run, and the result says so", async () => {
  const graph = graphFile({
    tensors: [input("x", "float32", [2, 2])],
    ops: [{ op: "argmax", name: "pick", inputs: { t: "x" }, attrs: { dim: 1 }, outputs: ["y"] }],
    outputs: ["y"],
  });
  // In float16 the first row is a tie.
  const x = { dtype: "float32", shape: [2, 2], data: [1, 1.0001, 1, 2] };
  const found = await precision(graph, { x }, { session: { tiles: 2 }, tolerance: 0 });
  expect(found).toMatchObject({
    reference: "float32",
    float16: { error: 0.5 },
    mixed: { kept: ["pick"], error: 0 },
  });
});

const minilm = pretrained("minilm");

test.skipIf(!minilm)("MiniLM is repaired by its mask's product", { timeout: 300_000 }, async () => {
  const ir = load(readFileSync(path.join(minilm, "model.onnx")));
  const strict = { session: { overflow: "infinity" }, tolerance: 0.01 };
  const [inputs] = readInputSets(ir.inputs, inputFilesOf(minilm));
  const { float16, mixed } = await precision(ir, inputs, strict);
  expect([float16.error <= 0.01, mixed.error <= 0.01, mixed.kept]).toEqual([false, true, ["/Mul"]]);
});
