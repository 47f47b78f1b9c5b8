// Stochastic rounding to float16.

import { generateTensor, init, load, Session } from "tilescope";
import { beforeAll, expect, test } from "vitest";
import { tilescope } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import { graphFile, input } from "./support/graphs.js";

beforeAll(() => init());

const COUNT = 20_000;
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const filled = (dtype, value) => ({ dtype, shape: [COUNT], data: Array(COUNT).fill(value) });

const casting = graphFile({
  tensors: [input("x", "float32", [COUNT])],
  ops: [{ op: "cast", inputs: { t: "x" }, attrs: { data_type: "float16" }, outputs: ["y"] }],
  outputs: ["y"],
});

function using(graph, options, body) {
  const session = new Session(load(graph), { tiles: 7, stochasticRounding: true, ...options });
  try {
    return body(session);
  } finally {
    session.dispose();
  }
}

const cast = (value, options) =>
  using(casting, options, (session) => [...session.run({ x: filled("float32", value) }).y.data]);

test.each([
  [1, 2 ** -10, 0.25],
  [-2048, -2, 0.125],
  [2 - 2 ** -10, 2 ** -10, 0.75],
  [0, 2 ** -24, 0.5],
  [65_472, 32, 0.875],
])("from %f the next half, %f on, is chosen with probability %f", (low, spacing, share) => {
  const steps = cast(low + share * spacing).map((value) => (value - low) / spacing + 0);
  expect(new Set(steps)).toEqual(new Set([0, 1]));
  expect(Math.abs(mean(steps) - share)).toBeLessThan(4 * Math.sqrt(0.25 / COUNT));
});

test.each([0.5, -0, 65_504, Number.POSITIVE_INFINITY, Number.NaN])("%f stays", (value) => {
  expect(cast(value).filter((result) => !Object.is(result, value))).toEqual([]);
});

test("an overflow follows its own option", () => {
  expect(new Set(cast(1e5, { overflow: "saturate" }))).toEqual(new Set([65_504]));
});

test("the seed decides the bits, and does nothing alone", () => {
  expect(cast(0.1, { roundingSeed: 5 })).toEqual(cast(0.1, { roundingSeed: 5 }));
  expect(cast(0.1, { roundingSeed: 5 })).not.toEqual(cast(0.1, { roundingSeed: 6 }));
  expect(new Set(cast(0.1, { roundingSeed: 5, stochasticRounding: false })).size).toBe(1);
});

test("updates below half a spacing add up over runs, where rounding to nearest loses them", () => {
  const ones = filled("float16", 1);
  const graph = graphFile({
    tensors: [{ name: "w", kind: "variable", ...ones }, input("g", "float16", [COUNT])],
    ops: [{ op: "scaled_add_", inputs: { X: "w", Y: "g" }, outputs: ["next"] }],
    outputs: ["next"],
  });
  const g = filled("float16", 2 ** -13);
  const trained = (options) =>
    using(graph, options, (session) =>
      Array.from({ length: 64 }, () => session.run({ g }).next.data).at(-1),
    );
  expect(mean(trained({ stochasticRounding: false }))).toBe(1);
  const weights = trained({});
  expect(mean(weights)).toBeCloseTo(1 + 64 * 2 ** -13, 3);
  // Each run draws afresh, so hardly a weight stays behind.
  expect(weights.filter((weight) => weight === 1).length).toBeLessThan(COUNT / 100);
});

test("a probe sees the fused value that the next op used, however the run is sliced", () => {
  const graph = graphFile({
    tensors: [input("x", "float16", [40, 50])],
    ops: [
      { op: "mul", inputs: { lhs: "x", rhs: "x" }, outputs: ["square"] },
      { op: "negate", inputs: { t: "square" }, outputs: ["y"] },
    ],
    outputs: ["y"],
  });
  const inputs = { x: generateTensor({ dtype: "float16", shape: [40, 50] }, { kind: "normal" }) };
  const whole = (options) => using(graph, options, (session) => session.run(inputs).y.data);
  expect(whole({})).not.toEqual(whole({ stochasticRounding: false }));
  using(graph, {}, (session) => {
    const run = session.start(inputs, { watch: "all" });
    while (!run.advance({ steps: 1 }));
    expect(run.outputs().y.data).toEqual(whole({}));
    expect(session.value("square").data.map((value) => -value)).toEqual(whole({}));
  });
});

test("the CLI takes the seed", async () => {
  const cwd = folderWith({ "g.json": casting });
  const first = async (...flags) =>
    JSON.parse((await tilescope(["run", "g.json", "--json", ...flags], { cwd })).stdout).outputs;
  const seeded = await first("--rounding-seed", "0");
  expect(await first("--stochastic-rounding")).toEqual(seeded);
  expect(await first()).not.toEqual(seeded);
});
